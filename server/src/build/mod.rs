//! From a recipe to a tool's output.
//!
//! A `Request` is an `Input` on its way to one tool. Running it gives a `Built`, which knows what it
//! depends on. A document keeps those in a `Cache`, and an `Alignment` moves an older one to the
//! present text. A `Slot` keeps one on disk for later processes. Each compiler has a module, and `assembler` has the tools of assembly.

mod alignment;
mod amdgcn;
pub(crate) mod assembler;
mod backend;
pub(crate) mod binaries;
mod calls;
mod choice;
mod clang;
pub(crate) mod driver;
mod host_code;
mod includes;
mod input;
mod message;
mod mirror;
pub(crate) mod native;
mod nvptx;
mod program;
mod refusal;
mod request;
mod results;
mod sass;
mod stored;
#[cfg(test)]
mod tests;

pub(crate) use alignment::Alignment;
pub(crate) use amdgcn::comgr;
pub(crate) use amdgcn::{Metadata, compiler_of_assembly};
pub(crate) use backend::{Backend, Build};
pub(crate) use choice::backend;
pub(crate) use host_code::{Repair, compile_kernels};
pub(crate) use includes::{Dependencies, Included, Surroundings};
pub(crate) use input::Input;
pub(crate) use message::Message;
pub(crate) use program::Program;
pub(crate) use request::{Built, Failure, Outcome, Request};
pub(crate) use results::{Cache, Shown};
pub(crate) use stored::Slot;
