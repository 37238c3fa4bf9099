//! Which loops of GPU code a line shows.

use crate::analysis::{GpuLoop, Report};
use crate::source::Line;

/// The loops that start at a line on the first target, the one with the most instructions first.
/// Of a loop that was unrolled, that is the main part.
pub(in crate::ide) fn loops_at(report: &Report, line: Line) -> Vec<GpuLoop<'_>> {
    let mut loops = Vec::from_iter(report.gpu_loops().filter(|it| it.first_line() == line));
    if let Some(&first) = loops.first() {
        loops.retain(|it| (&it.target, &it.symbol) == (&first.target, &first.symbol));
    }
    loops.sort_by_key(|it| std::cmp::Reverse(it.body.len()));
    loops
}
