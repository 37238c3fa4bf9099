//! The settings' values that are one of a few names.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(test, derive(serde::Serialize))]
pub(crate) enum Isa {
    X86,
    Aarch64,
    /// AMD's GPUs, from GCN to RDNA.
    Amdgpu,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(test, derive(serde::Serialize))]
pub(crate) enum Dialect {
    /// GAS, with AT&T operands on x86.
    Gas,
    /// GAS with Intel operands.
    Intel,
    Apple,
    Nasm,
    Masm,
    Listing,
}

/// A family of compilers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(test, derive(serde::Serialize))]
pub(crate) enum Compiler {
    Clang,
    Gcc,
    Nvcc,
    /// AMD's compiler library, which its OpenCL runtime uses.
    Comgr,
}

impl Compiler {
    pub(super) fn named(name: &str) -> Option<Compiler> {
        match name {
            "clang" => Some(Compiler::Clang),
            "gcc" => Some(Compiler::Gcc),
            "nvcc" => Some(Compiler::Nvcc),
            "comgr" => Some(Compiler::Comgr),
            _ => None,
        }
    }
}

impl Isa {
    pub(crate) const OF_THIS_MACHINE: Isa = match cfg!(target_arch = "aarch64") {
        true => Isa::Aarch64,
        false => Isa::X86,
    };

    /// Gives the first part of a target triple.
    pub(crate) fn architecture(self) -> &'static str {
        match self {
            Isa::X86 => "x86_64",
            Isa::Aarch64 => "aarch64",
            Isa::Amdgpu => "amdgcn",
        }
    }

    pub(super) fn named(name: &str) -> Option<Isa> {
        match name {
            "x86" => Some(Isa::X86),
            "aarch64" => Some(Isa::Aarch64),
            "amdgpu" => Some(Isa::Amdgpu),
            _ => None,
        }
    }
}

impl Dialect {
    pub(super) fn named(name: &str) -> Option<Dialect> {
        match name {
            "gas" => Some(Dialect::Gas),
            "intel" => Some(Dialect::Intel),
            "apple" => Some(Dialect::Apple),
            "nasm" => Some(Dialect::Nasm),
            "masm" => Some(Dialect::Masm),
            "listing" => Some(Dialect::Listing),
            _ => None,
        }
    }
}
