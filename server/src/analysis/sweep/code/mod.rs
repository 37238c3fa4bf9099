//! What a sweep reads from the source itself: the values of macros and constants, `typedef`s, and
//! the heads of kernels. A driver does not tell these, and no other compiler need be installed.

mod declarations;
mod files;
mod heads;
mod instance;

pub(crate) use declarations::{Declarations, Lookup};
pub(crate) use files::Code;
pub(crate) use instance::Instance;
