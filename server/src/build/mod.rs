//! From a recipe to a tool's output, with a module for each compiler.

mod alignment;
mod amdgcn;
mod backend;
mod calls;
mod choice;
mod clang;
pub(crate) mod driver;
mod nvptx;
mod program;
mod refusal;
mod staging;
#[cfg(test)]
mod tests;

pub(crate) use alignment::Alignment;
pub(crate) use backend::Backend;
pub(crate) use choice::backend;
pub(crate) use program::{Header, Program, ProgramOptions, forced_includes, normal};
