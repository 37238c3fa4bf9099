//! Editor features for loops in C, C++, Rust and Fortran.

mod fixes;
mod hints;
mod hover;
mod isa;
mod lines;

pub(super) use fixes::fixes;
pub(super) use hints::hints;
pub(super) use hover::hover;
pub(super) use isa::{NO_CODE, isa};
