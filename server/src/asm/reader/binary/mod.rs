//! Machine code from ELF objects, libraries and programs, read one function at a time.

mod decode;
mod dwarf;
mod elf;
mod functions;
mod identity;
mod references;

pub(crate) use decode::Decoder;
pub(crate) use dwarf::{DebugSections, SourceLines};
pub(crate) use elf::{BinaryProblem, Elf, is_binary, members};
pub(crate) use functions::Function;
