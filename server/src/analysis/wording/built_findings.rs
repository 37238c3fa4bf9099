//! The messages of the findings on kernels that are built already.

use crate::analysis::BuiltIssue;
use crate::build::binaries::Flaw;

pub(super) fn describe(issue: &BuiltIssue) -> String {
    match issue {
        BuiltIssue::OtherGpus { name, built } => {
            format!("It has no code for {name}, only for {}.", built.join(", "))
        }
        BuiltIssue::Flaw(Flaw::CutShort) => {
            "Some of its GPU code is cut short, and has no figures.".into()
        }
        BuiltIssue::Flaw(Flaw::Damaged(cause)) => {
            format!("Some of its GPU code is damaged, and has no figures: {cause}.")
        }
        BuiltIssue::Flaw(Flaw::NewerFormat) => {
            "Some of its GPU code is in a format, or for a GPU, \
            that this release of kernel-lens does not know."
                .into()
        }
        BuiltIssue::Flaw(Flaw::NoMachineCode) => "Some of its GPU code is only PTX, bitcode or \
            SPIR-V, which has no registers yet. Build it for a real GPU, as with `-arch=sm_90`, \
            or name the program that it is linked into."
            .into(),
        BuiltIssue::Flaw(Flaw::NoMetadata) => "A code object has no metadata of version 3 or \
            later, so its kernels have no figures. Build it for `amdgcn-amd-amdhsa`."
            .into(),
    }
}
