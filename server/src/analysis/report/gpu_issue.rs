//! What is wrong with a file of assembly for an AMD GPU, as data.

use crate::asm::amdgpu::Bank;
use crate::source::Code;

#[derive(Clone)]
pub(crate) enum GpuIssue {
    /// No GPU has an instruction of this name.
    UnknownInstruction(String),
    /// The code names a register past the `declared` ones of its kernel's descriptor.
    UndeclaredRegister {
        bank: Bank,
        number: u32,
        declared: u32,
    },
    /// Nothing names a GPU, so the figures are for this one.
    GuessedTarget(String),
    /// The settings name the `unused` GPUs too, but assembly is for one.
    OtherTargets { target: String, unused: Vec<String> },
    /// This GPU is newer than this release.
    NoTimings(String),
}

impl GpuIssue {
    pub fn code(&self) -> Code {
        match self {
            GpuIssue::UnknownInstruction(_) => Code::UnknownInstruction,
            GpuIssue::UndeclaredRegister { .. } => Code::Compiler,
            GpuIssue::GuessedTarget(_) | GpuIssue::OtherTargets { .. } | GpuIssue::NoTimings(_) => {
                Code::Config
            }
        }
    }
}
