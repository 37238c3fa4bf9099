//! Tells which ISA and dialect a text is in, from the signs in its first lines.

mod detect;
mod evidence;
mod folders;
mod foreign;

pub(crate) use detect::{detect, detect_after_expansion};
pub(crate) use evidence::OTHER_ISA;
pub(crate) use folders::isa_named_by;
