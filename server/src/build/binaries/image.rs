//! What one ELF file for a GPU holds, and why one cannot be read.

use crate::gpu::{CompiledKernel, Vendor};

/// The kernels that were compiled together for one GPU.
#[derive(Debug)]
pub(crate) struct Module {
    pub vendor: Vendor,
    pub target: String,
    /// Such as `clang 22.1.0` or `ptxas 13.2.51`.
    pub compiler: String,
    pub kernels: Vec<CompiledKernel>,
    /// AMD's file itself, if it was asked for.
    pub code_object: Option<Vec<u8>>,
}

/// Why some of a binary's kernels have no figures.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Flaw {
    CutShort,
    /// The text is a library's word on the damage, or names the part that has it.
    Damaged(String),
    /// A container has a version or a kind of compression that this release does not know.
    NewerFormat,
    /// The code is PTX, LLVM's bitcode or SPIR-V, whose registers are still to be allocated.
    NoMachineCode,
    /// A code object of version 2, or for another runtime than ROCm, describes no kernel.
    NoMetadata,
}

impl Flaw {
    pub(super) fn damaged(cause: impl ToString) -> Flaw {
        Flaw::Damaged(cause.to_string())
    }
}

impl From<object::Error> for Flaw {
    fn from(error: object::Error) -> Flaw {
        Flaw::damaged(error)
    }
}
