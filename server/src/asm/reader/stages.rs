//! Runs the stages of reading in their order.

use super::source::Source;
use super::statements::Unlinked;
use super::{expansion, linking, listing, markers};
use crate::asm::program::Program;
use crate::config::Dialect;

pub(crate) fn read(source: &Source) -> Program {
    if source.format.dialect != Dialect::Listing {
        return complete(expansion::expand(source));
    }
    let mut program = complete(listing::read(source));
    linking::infer_switches(&mut program);
    program
}

/// Runs the stages that follow `statements`.
pub(super) fn complete(mut unlinked: Unlinked) -> Program {
    markers::extract(&mut unlinked);
    linking::link(unlinked)
}
