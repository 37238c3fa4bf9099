//! Warnings on loops that one bound holds far above the others.

use super::{AssemblyReport, Loop, LoopKind, with_plain_blanks};
use crate::analysis::{Caveat, Snapshot, wording};
use crate::cpu::{Bound, Bounds, Cycles};
use crate::source::{Code, Diagnostic, Line, Note, Range, Severity};

/// A message names this many lines.
const NAMED_LINES: usize = 8;
/// A loop this fast has nothing to gain: its counter or its branch takes a cycle.
const FAST: Cycles = 1.0;

pub(in crate::analysis) fn loop_warnings(
    assembly: &AssemblyReport,
    snapshot: &Snapshot,
) -> Vec<Diagnostic> {
    let text = with_plain_blanks(&snapshot.text);
    let thresholds = &snapshot.settings.thresholds;
    let mut diagnostics = Vec::new();
    for found in assembly.loops.iter().filter(|found| is_fully_known(found)) {
        let warning = Warning {
            assembly,
            found,
            range: text.trimmed_range(found.first_line),
        };
        let Bounds {
            ports,
            latency,
            front_end,
            ..
        } = found.cost.bounds;
        let exceeds = |bound: Cycles, other: Cycles, times: f64| {
            bound > FAST && bound >= times * other.max(front_end).max(FAST) - 1e-6
        };
        diagnostics.extend(match found.cost.bounds.highest().0 {
            Bound::Ports if exceeds(ports, latency, thresholds.port_pressure) => {
                Some(warning.port_pressure())
            }
            Bound::Latency if exceeds(latency, ports, thresholds.carried_dependency) => {
                warning.carried_dependency()
            }
            _ => None,
        });
    }
    // The expansions of a macro on one line say the same.
    diagnostics.dedup();
    diagnostics
}

/// With a callee or an unknown instruction the balance is not known, and a file without a loop is
/// not run over and over.
fn is_fully_known(found: &Loop) -> bool {
    found.kind != LoopKind::File
        && !found
            .caveats
            .iter()
            .any(|caveat| matches!(caveat, Caveat::Call | Caveat::UnknownInstruction))
}

struct Warning<'a> {
    assembly: &'a AssemblyReport,
    found: &'a Loop,
    range: Range,
}

impl Warning<'_> {
    fn port_pressure(&self) -> Diagnostic {
        let (cost, core) = (&self.found.cost, &self.assembly.core);
        let ports = core.port_names(cost.busiest_ports);
        let steps = (0..)
            .zip(&cost.steps)
            .filter(|(_, step)| step.on_busiest_ports > 0.0);
        let lines = self.line_list(steps.clone().map(|(index, _)| index));
        let notes = steps.map(|(index, step)| {
            (
                index,
                format!("{} on {ports}", cycles(step.on_busiest_ports)),
            )
        });
        let (noun, verb) = if cost.busiest_ports.len() == 1 {
            ("Port", "limits")
        } else {
            ("Ports", "limit")
        };
        let message = format!(
            "{noun} {ports} {verb} this loop to {}{:.1} cycles per iteration on {} ({}); its other bounds allow {:.1}.",
            self.about(),
            cost.bounds.ports,
            core.name,
            lines,
            cost.bounds.latency.max(cost.bounds.front_end),
        );
        self.diagnostic(Code::PortPressure, message, notes)
    }

    fn carried_dependency(&self) -> Option<Diagnostic> {
        let cost = &self.found.cost;
        let chain = cost.carried.first()?;
        let lines = self.line_list(chain.links.iter().map(|link| link.index));
        let notes = chain.links.iter().map(|link| {
            (
                link.index,
                format!("{} to {}", cycles(link.latency), link.output),
            )
        });
        let message = format!(
            "A chain through {} limits this loop to {}{:.1} cycles per iteration on {} ({}); the ports allow {:.1}.{}",
            chain.via,
            self.about(),
            chain.cycles,
            self.assembly.core.name,
            lines,
            cost.bounds.ports,
            cost.advice.as_ref().map_or(String::new(), |advice| format!(
                " With {}.",
                wording::advice(advice, &self.assembly.core)
            )),
        );
        Some(self.diagnostic(Code::CarriedDependency, message, notes))
    }

    fn about(&self) -> &'static str {
        if self.found.caveats.is_empty() {
            ""
        } else {
            "about "
        }
    }

    fn range_of(&self, index: usize) -> Range {
        self.assembly.instructions[self.found.body[index]].range
    }

    /// `notes` are places in the body, each with its message.
    fn diagnostic(
        &self,
        code: Code,
        message: String,
        notes: impl Iterator<Item = (usize, String)>,
    ) -> Diagnostic {
        let note = |(index, message)| Note {
            path: None,
            range: self.range_of(index),
            message,
        };
        Diagnostic {
            notes: notes.take(NAMED_LINES).map(note).collect(),
            ..Diagnostic::new(self.range, Severity::Warning, code, message)
        }
    }

    fn line_list(&self, places: impl Iterator<Item = usize>) -> String {
        line_list(
            places
                .map(|index| self.range_of(index).start.line)
                .collect(),
        )
    }
}

fn cycles(cycles: Cycles) -> String {
    let rounded = (cycles * 100.0).round() / 100.0;
    format!(
        "{rounded} {}",
        if rounded == 1.0 { "cycle" } else { "cycles" }
    )
}

/// Such as `lines 2-9, 12`.
fn line_list(mut lines: Vec<Line>) -> String {
    lines.sort_unstable();
    lines.dedup();
    let run = |run: &[Line]| {
        if run.len() == 1 {
            run[0].to_string()
        } else {
            format!("{}-{}", run[0], run[run.len() - 1])
        }
    };
    let mut runs: Vec<String> = lines
        .chunk_by(|a, b| a.next() == *b)
        .take(NAMED_LINES + 1)
        .map(run)
        .collect();
    if let Some(last) = runs.get_mut(NAMED_LINES) {
        *last = "and more".into();
    }
    format!(
        "{} {}",
        if lines.len() == 1 { "line" } else { "lines" },
        runs.join(", ")
    )
}
