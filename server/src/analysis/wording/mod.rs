//! The words for doubts, advice, assumptions and findings, which are data everywhere else. The
//! text is plain, and backticks enclose names.

mod advice;
mod doubts;

pub(crate) use advice::{advice, assumption};
pub(crate) use doubts::doubt;
