//! The report on a file of C, C++, Rust or Fortran: the cycles of its loops, by their machine code.
//!
//! A job compiles the file (`compile`) and gives each machine loop its source loop, its role and
//! its elements (`mapping`). The quick half costs those loops and moves them to the present text
//! (`units`). A second job then compiles the file with each of the `cures` that might help.

mod analyzer;
mod arithmetic;
mod assembly_alone;
mod compile;
mod cures;
mod edits;
mod elements;
mod figures;
mod inline_assembly;
mod mapping;
mod motion;
mod outline;
mod peak;
mod roles;
mod site;
mod twins;
mod units;

pub(super) use analyzer::Analyzer;
pub(crate) use compile::Compiled;
pub(crate) use cures::Trials;
pub(super) use outline::{WrittenLoop, loops_of_c};
pub(crate) use peak::{Rate, Rates};
