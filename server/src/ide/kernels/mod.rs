//! Editor features for GPU kernels.

mod actions;
mod build_fixes;
mod hints;
mod hover;
mod inlined;
mod isa;
mod unroll;

pub(crate) use actions::actions;
pub(crate) use build_fixes::build_fixes;
pub(crate) use hints::{hints, summary};
pub(crate) use hover::hover;
pub(crate) use isa::isa;

use crate::analysis::{Kernel, Report};

/// Occupancy by registers, all else equal, as (most VGPRs, occupancy) for each step.
pub(crate) fn occupancy_steps(kernel: Kernel) -> Vec<(u32, u32)> {
    kernel
        .usage
        .model
        .as_ref()
        .map_or(Vec::new(), |model| model.steps())
}

/// Each kernel with all its targets, the first of which is the one in hints.
fn by_kernel(report: &Report) -> Vec<Vec<Kernel<'_>>> {
    let kernels = Vec::from_iter(report.kernels());
    let groups = kernels.chunk_by(|one, next| one.name == next.name && one.range == next.range);
    groups.map(<[Kernel]>::to_vec).collect()
}
