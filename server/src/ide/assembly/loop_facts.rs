//! What the hint, the hover, the outline and the panel say of a loop, as plain text.

use serde::Serialize;

use super::figures::{self, Doubt};
use crate::analysis::assembly::{AssemblyReport, Loop, LoopKind, Placed};
use crate::analysis::{Caveat, wording};
use crate::cpu::{Bound, Cycles};
use crate::source::Line;

#[derive(Serialize)]
pub(crate) struct NamedBound {
    pub name: String,
    pub cycles: Cycles,
    pub limits: bool,
}

/// `4.0 cy/iter, latency via ymm0 (znver3)`, marked when stale.
pub(crate) fn loop_summary(assembly: &AssemblyReport, found: &Loop) -> String {
    figures::marked_if_stale(current_summary(assembly, found), assembly.stale)
}

pub(super) fn current_summary(assembly: &AssemblyReport, found: &Loop) -> String {
    let mut summary = format!("{} cy/iter", loop_cycles(assembly, found));
    if found.kind == LoopKind::File {
        summary.push_str(" if looped");
    }
    if has_figures(found) {
        summary += &match (found.cost.bottleneck, found.cost.busiest_ports.len()) {
            // So many names would not fit a hint.
            (Bound::Ports, ports @ 5..) => format!(", {ports} ports"),
            (bound, _) => format!(", {}", bound_name(assembly, found, bound)),
        };
    }
    if found.unknown_instructions > 0 {
        summary += &format!(", {} unknown", found.unknown_instructions);
    }
    if found.caveats.contains(&Caveat::Call) {
        summary.push_str(", + call");
    }
    if found.caveats.contains(&Caveat::Branches) {
        summary.push_str(", one path");
    }
    format!("{summary} ({})", figures::target(&assembly.core))
}

pub(crate) fn has_figures(found: &Loop) -> bool {
    (found.unknown_instructions as usize) < found.body.len()
}

pub(crate) fn loop_cycles(assembly: &AssemblyReport, found: &Loop) -> String {
    let has = |caveat| found.caveats.contains(&caveat);
    let doubt = Doubt {
        lower_bound: found.unknown_instructions > 0 || has(Caveat::Call),
        estimate: assembly.core.borrowed_from.is_some()
            || is_estimate(found)
            || has(Caveat::Branches),
    };
    doubt.cycles(has_figures(found).then_some(found.cost.cycles))
}

fn is_estimate(found: &Loop) -> bool {
    found.cost.estimated || found.caveats.contains(&Caveat::Estimate)
}

pub(crate) fn bound_name(assembly: &AssemblyReport, found: &Loop, bound: Bound) -> String {
    let busiest = found.cost.busiest_ports;
    match (bound, found.cost.carried.first(), busiest.len()) {
        (Bound::Latency, Some(chain), _) => format!("latency via {}", chain.via),
        (Bound::Latency, None, _) => "latency".into(),
        (Bound::FrontEnd, ..) => "front end".into(),
        (Bound::Scheduler, ..) => "scheduler".into(),
        (Bound::Ports, _, 0) => "ports".into(),
        (Bound::Ports, _, 1) => format!("port {}", assembly.core.port_names(busiest)),
        (Bound::Ports, ..) => format!("ports {}", assembly.core.port_names(busiest)),
    }
}

/// Highest first.
pub(crate) fn bounds(assembly: &AssemblyReport, found: &Loop) -> Vec<NamedBound> {
    let cycles = found.cost.bounds;
    let all = [
        (Bound::Latency, cycles.latency),
        (Bound::Ports, cycles.ports),
        (Bound::FrontEnd, cycles.front_end),
    ];
    let scheduler = cycles.scheduler.map(|cycles| (Bound::Scheduler, cycles));
    let named = all
        .into_iter()
        .chain(scheduler)
        .map(|(bound, cycles)| NamedBound {
            name: bound_name(assembly, found, bound),
            cycles,
            limits: bound == found.cost.bottleneck,
        });
    let mut bounds: Vec<NamedBound> = named.collect();
    bounds.sort_by(|a, b| (b.limits.cmp(&a.limits)).then(b.cycles.total_cmp(&a.cycles)));
    bounds
}

pub(crate) fn kind_name(found: &Loop) -> &'static str {
    match found.kind {
        LoopKind::Loop => "Loop",
        LoopKind::Region => "Region",
        LoopKind::File => "Whole file",
    }
}

/// `Loop .L3 in dot, lines 4-9`.
pub(crate) fn loop_title(assembly: &AssemblyReport, found: &Loop) -> String {
    let mut title = kind_name(found).to_owned();
    title.extend(found.label.iter().map(|label| format!(" {label}")));
    title.extend(found.function.iter().map(|name| format!(" in {name}")));
    match written_lines(assembly, found) {
        (first, last) if first >= last => format!("{title}, line {first}"),
        (first, last) => format!("{title}, lines {first}-{last}"),
    }
}

/// As a macro's invocation is, or a loop written with `;` between its statements.
pub(super) fn is_all_on_one_line(found: &Loop) -> bool {
    found.kind == LoopKind::Loop && found.first_line == found.last_line
}

/// Where a loop is written: for one that a macro holds whole, the lines of the macro's body.
pub(crate) fn written_lines(assembly: &AssemblyReport, found: &Loop) -> (Line, Line) {
    match found.body_line.filter(|_| is_all_on_one_line(found)) {
        None => (found.first_line, found.last_line),
        Some(label) => {
            let places = 0..found.body.len();
            let lines = places.map(|place| written_line(assembly, found, place));
            (label.line, lines.max().unwrap_or(label.line))
        }
    }
}

/// The line that stands for an instruction of the body, in the text that holds the loop's label.
pub(crate) fn written_line(assembly: &AssemblyReport, found: &Loop, place: usize) -> Line {
    let placed = instruction(assembly, found, place);
    let after_label = found.body_line.and_then(|label| {
        let lines = placed.body_lines.iter().map(|body| body.line);
        lines.filter(|&line| line >= label.line).min()
    });
    after_label.unwrap_or(placed.range.start.line)
}

pub(super) fn instruction<'a>(
    assembly: &'a AssemblyReport,
    found: &Loop,
    place: usize,
) -> &'a Placed {
    &assembly.instructions[found.body[place]]
}

pub(crate) fn advice(assembly: &AssemblyReport, found: &Loop) -> Option<String> {
    let advice = found.cost.advice.as_ref()?;
    Some(format!("With {}.", wording::advice(advice, &assembly.core)))
}

/// A sentence for each reason that the figure is less than exact.
pub(crate) fn caveats(assembly: &AssemblyReport, found: &Loop) -> Vec<String> {
    let mut caveats = Vec::new();
    if found.kind == LoopKind::File {
        caveats.push("The file has no loop or marker, so it counts as one loop's body.".into());
    }
    if found.unknown_instructions > 0 {
        let unknown = figures::count(found.unknown_instructions as usize, "unknown instruction");
        caveats.push(format!("A lower bound: it leaves out {unknown}."));
    }
    if found.caveats.contains(&Caveat::Call) {
        caveats.push("A lower bound: it leaves out what its calls run.".into());
    }
    caveats.extend(found.path.as_deref().map(figures::sentence));
    caveats.extend(figures::borrowed_sentence(&assembly.core));
    if found.cost.estimated {
        caveats.push("An estimate: the model only guesses at some of its instructions.".into());
    } else if is_estimate(found) {
        let cause = "a macro, a condition or some data could not be evaluated";
        caveats.push(format!(
            "An estimate: {cause}, so instructions may be missing."
        ));
    }
    caveats
}

pub(crate) fn assumptions(found: &Loop) -> Vec<String> {
    let own = found.cost.assumptions.iter().map(wording::assumption);
    let always = "Data is taken to be in the L1 cache, and branches to be predicted";
    own.chain([format!("{always}.")]).collect()
}
