//! The report on the machine code of AMD's GPUs: a `file` of assembly, or the code that a compiler
//! made of OpenCL or HIP (`compiled`).

mod code;
mod compiled;
mod descriptor;
mod file;
mod kernels;
mod loops;
mod resources;
mod target;
#[cfg(test)]
mod tests;
mod usage;

pub(crate) use code::{GpuCode, LineFigures};
pub(super) use compiled::CompiledLoops;
pub(super) use file::analyze;
pub(crate) use file::of_listing;
