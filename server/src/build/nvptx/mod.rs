//! CUDA, PTX and OpenCL for NVIDIA's GPUs, through nvcc, or through clang and ptxas.

mod backend;
mod flags;
mod front;
mod kernels;
pub(super) mod nvcc;
mod ptx;
pub(super) mod ptxas;
#[cfg(test)]
pub(super) mod tests;

pub(super) use backend::Nvptx;
pub(super) use ptx::{calls, is_system_call};
