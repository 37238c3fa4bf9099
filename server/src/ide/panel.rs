//! The data of the report panel: the loop or the kernel nearest to the cursor.

use serde::Serialize;

use super::assembly::{PortTable, Room, loop_summary};
use super::profile::{self, ProfilePanel};
use super::{amdgpu, kernels};
use crate::analysis::wording::{self, cores, loops, spills, timeline, timing};
use crate::analysis::{Kernel, Report, Snapshot};
use crate::source::Line;

/// The panel's cells are narrower than text, so a half-width editor holds about a dozen ports.
const ROOM: Room = Room {
    rows: 400,
    ports_width: 52,
    instruction_width: 60,
};

#[derive(Serialize)]
pub(crate) struct Panel {
    #[serde(rename = "loop")]
    nearest_loop: Option<LoopPanel>,
    /// One kernel, on each of its targets.
    kernels: Vec<KernelPanel>,
    profile: Option<ProfilePanel>,
}

#[derive(Serialize)]
struct LoopPanel {
    title: String,
    summary: String,
    bounds: Vec<loops::NamedBound>,
    /// Advice, or that the loop is at its peak. It is also the first of the notes.
    lead: Option<String>,
    /// Advice, caveats and assumptions, as plain sentences.
    notes: Vec<String>,
    table: PortTable,
    /// Lines for a fixed-width font, which show where the instructions wait.
    timeline: Vec<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct KernelPanel {
    title: String,
    summary: String,
    /// Where and why the kernel spills. It is also the first of the notes.
    lead: Option<String>,
    notes: Vec<String>,
    register_name: &'static str,
    occupancy_unit: String,
    registers: Option<u32>,
    occupancy: Option<u32>,
    steps: Vec<OccupancyStep>,
}

/// The occupancy with at most this many registers, all else equal.
#[derive(Serialize)]
struct OccupancyStep {
    registers: u32,
    occupancy: u32,
}

pub(crate) fn panel(snapshot: &Snapshot, report: &Report, line: Line) -> Panel {
    let nearest = (report.kernels())
        .min_by_key(|kernel| distance(line, kernel.range.start.line, kernel.last_line));
    let is_nearest = |kernel: &Kernel| nearest.is_some_and(|it| it.name == kernel.name);
    let kernels = report.kernels().filter(is_nearest);
    Panel {
        profile: profile::panel(snapshot, report),
        nearest_loop: loop_panel(report, line).or_else(|| gpu_loop_panel(report, line)),
        kernels: kernels.map(kernel_panel).collect(),
    }
}

fn loop_panel(report: &Report, line: Line) -> Option<LoopPanel> {
    let nearest = report.loops().min_by_key(|found| {
        let (first, last) = found.written_lines();
        let away =
            distance(line, first, last).min(distance(line, found.first_line(), found.last_line));
        (away, last.lines_below(first))
    })?;
    let (summary, lead) = match nearest.source() {
        Some(source) => (
            wording::source_loops::summary(nearest, source),
            wording::source_loops::verdict(nearest, source),
        ),
        None => (loop_summary(nearest), loops::verdict(nearest)),
    };
    let mut notes = Vec::from_iter(lead.clone());
    notes.extend(timing(nearest));
    notes.extend(loops::doubts(nearest));
    notes.extend(loops::assumptions(nearest));
    notes.push(cores::accuracy(&nearest.code.core));
    Some(LoopPanel {
        timeline: timeline(nearest).unwrap_or_default(),
        title: loops::heading(nearest, str::to_owned),
        summary,
        bounds: loops::bounds(nearest),
        lead,
        notes,
        table: PortTable::of(nearest, ROOM),
    })
}

/// Outside its loops, a kernel has the panel to itself.
fn gpu_loop_panel(report: &Report, line: Line) -> Option<LoopPanel> {
    let around = report.gpu_loops().filter(|it| it.holds_line(line));
    let innermost = around.min_by_key(|it| it.last_line.lines_below(it.first_line()))?;
    let found = amdgpu::loops_at(report, innermost.first_line())[0];
    let lead = wording::amdgpu::verdict(found);
    let doubts = found.doubts.iter().map(wording::doubt);
    let notes = lead.clone().into_iter().chain(doubts);
    Some(LoopPanel {
        title: format!(
            "{} on {}",
            wording::amdgpu::title(found, str::to_owned),
            found.target
        ),
        summary: amdgpu::loop_summary(found),
        bounds: amdgpu::bounds(found),
        notes: notes.chain(wording::amdgpu::assumptions(found)).collect(),
        lead,
        table: amdgpu::unit_table(found, ROOM),
        timeline: Vec::new(),
    })
}

fn kernel_panel(kernel: Kernel) -> KernelPanel {
    let terms = kernel.terms();
    let limiter = kernel
        .limiter()
        .map(|limiter| format!("Occupancy is limited by {limiter}."));
    let next_step = kernel.advised_step().map(|step| format!("With {step}."));
    let lead = kernel.spill().map(|spill| {
        let causes = spills::causes(&spill, &terms, &|line| line.to_string());
        format!("It {}. {causes}", spills::amount(&spill, &terms))
    });
    let step = |(registers, occupancy)| OccupancyStep {
        registers,
        occupancy,
    };
    let steps = kernels::occupancy_steps(kernel).into_iter().map(step);
    let mut steps: Vec<OccupancyStep> = steps.collect();
    steps.sort_by_key(|step| step.registers);
    KernelPanel {
        title: format!(
            "{} on {}, {}",
            kernel.name, kernel.target, kernel.compilation.compiler
        ),
        summary: kernels::summary(kernel),
        notes: lead
            .clone()
            .into_iter()
            .chain(limiter)
            .chain(next_step)
            .collect(),
        lead,
        register_name: terms.registers,
        occupancy_unit: format!("{} per {}", terms.waves, terms.unit),
        registers: kernel.resources.vgprs,
        occupancy: kernel.resources.occupancy,
        steps,
    }
}

fn distance(line: Line, first: Line, last: Line) -> u32 {
    first.lines_below(line).max(line.lines_below(last))
}
