//! Runs the stages of reading in their order.

use std::path::Path;

use super::format::Format;
use super::source::Source;
use super::statements::Unlinked;
use super::{expansion, linking, listing, markers};
use crate::asm::program::Program;
use crate::config::{Dialect, Isa, Settings};
use crate::source::{Disk, Text};

pub(crate) fn read(source: &Source) -> Program {
    if source.format.dialect != Dialect::Listing {
        return complete(expansion::expand(source));
    }
    if source.format.isa() == Isa::Amdgpu {
        return complete(listing::amdgpu::read(source));
    }
    let mut program = complete(listing::read(source));
    linking::infer_switches(&mut program);
    program
}

/// Reads what a compiler or a disassembler wrote for an AMD GPU, which includes no other file.
pub(crate) fn read_amdgpu(text: &Text) -> Program {
    let is_listing = text
        .lines()
        .any(|it| listing::amdgpu::addressed(it).is_some());
    read(&Source {
        path: Path::new(""),
        text,
        format: Format::of_amdgpu(if is_listing {
            Dialect::Listing
        } else {
            Dialect::Gas
        }),
        settings: &Settings::default(),
        files: &Disk,
    })
}

/// Runs the stages that follow `statements`.
pub(super) fn complete(mut unlinked: Unlinked) -> Program {
    markers::extract(&mut unlinked);
    linking::link(unlinked, None).program
}
