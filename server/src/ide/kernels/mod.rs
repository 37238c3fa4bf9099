//! Editor features for GPU kernels.

mod actions;
mod hints;
mod hover;
mod isa;
mod unroll;

pub(crate) use actions::actions;
pub(crate) use hints::{hints, summary};
pub(crate) use hover::hover;
pub(crate) use isa::isa;

use crate::analysis::Report;
use crate::analysis::kernels::Kernel;
use crate::source::Line;

/// Occupancy by registers, all else equal, as (most VGPRs, occupancy) for each step.
pub(crate) fn occupancy_steps(kernel: &Kernel) -> Vec<(u32, u32)> {
    kernel
        .model
        .as_ref()
        .map_or(Vec::new(), |model| model.steps())
}

/// Each kernel with all its targets, the first of which is the one in hints.
fn by_kernel(report: &Report) -> impl Iterator<Item = &[Kernel]> {
    (report.kernels).chunk_by(|left, right| left.name == right.name && left.range == right.range)
}

fn holds_line(kernel: &Kernel, line: Line) -> bool {
    (kernel.range.start.line..=kernel.last_line).contains(&line)
}
