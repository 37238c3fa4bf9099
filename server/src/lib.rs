//! kernel-lens shows what a GPU kernel or an assembly loop costs. `docs/architecture.md` maps the
//! modules.
//!
//! The library exists for the project's own binary and tools. It has no stable API.

mod analysis;
mod asm;
mod build;
pub mod cli;
mod config;
mod cpu;
pub mod engine;
#[cfg(test)]
mod fuzzing;
mod gpu;
mod ide;
mod lsp;
mod measure;
mod profile;
mod project;
mod source;
mod toolchain;
