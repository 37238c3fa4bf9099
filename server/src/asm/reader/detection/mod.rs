//! Tells which ISA and dialect a text is in, from the signs in its first lines.

mod detect;
mod evidence;

pub(crate) use detect::detect;
pub(crate) use evidence::OTHER_ISA;
