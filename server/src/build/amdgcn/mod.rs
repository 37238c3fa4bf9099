//! OpenCL and HIP for AMD's GPUs, through clang and the ROCm device libraries, or through comgr.

mod assembly;
mod backend;
pub(crate) mod comgr;
mod kernels;
mod liveness;
mod metadata;
mod opencl;
mod remarks;
#[cfg(test)]
pub(super) mod tests;
mod trimming;

pub(crate) use assembly::compiler as compiler_of_assembly;
pub(super) use backend::{Amdgcn, OPENCL_WORK_ITEMS};
pub(super) use kernels::is_printf;
pub(crate) use metadata::{KernelMetadata, Metadata};
