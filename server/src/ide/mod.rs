//! A report as hints, hovers, actions and symbols: plain data, with no protocol type.

mod amdgpu;
mod assembly;
mod items;
pub(crate) mod kernels;
pub(crate) mod markdown;
pub(crate) mod markers;
mod panel;
mod profile;
mod source_loops;
mod symbols;
mod targets;
pub(crate) mod tuning;

use std::ops::RangeInclusive;

pub(crate) use items::{Action, Hint, Hover};
pub(crate) use panel::panel;
pub(crate) use profile::hottest;
pub(crate) use symbols::{Symbol, SymbolKind, symbols};
pub(crate) use targets::targets;

use crate::analysis::{Language, Report, Snapshot};
use crate::source::{Line, Position, Range};

pub(crate) fn hints(
    snapshot: &Snapshot,
    report: &Report,
    lines: &RangeInclusive<Line>,
) -> Vec<Hint> {
    let mut hints = kernels::hints(snapshot, report);
    hints.extend(match report.source_file {
        Some(_) => source_loops::hints(report, &snapshot.settings.hints),
        None => assembly::hints(report, &snapshot.settings.hints, lines),
    });
    hints.retain(|hint| lines.contains(&hint.line));
    amdgpu::add_hints(&mut hints, report, &snapshot.settings.hints, lines);
    profile::add_to_hints(report, lines, &mut hints);
    hints
}

pub(crate) fn hover(snapshot: &Snapshot, report: &Report, position: Position) -> Option<Hover> {
    let of_kernels = kernels::hover(snapshot, report, position);
    let hover = of_kernels.or_else(|| match report.source_file {
        Some(_) => source_loops::hover(snapshot, report, position.line),
        None => assembly::hover(report, &snapshot.text, position.line),
    });
    let hover = amdgpu::with_hover(hover, report, &snapshot.text, position.line);
    profile::add_to_hover(report, &snapshot.text, position.line, hover)
}

/// The edits that supply what a line lacks to compile, or follow the advice on its loops.
pub(crate) fn fixes(snapshot: &Snapshot, report: &Report, line: Line) -> Vec<Action> {
    let mut fixes = kernels::build_fixes(snapshot, report, line);
    fixes.extend(match report.source_file {
        Some(_) => source_loops::fixes(snapshot, report, line),
        None => assembly::fixes(report, &snapshot.text, line),
    });
    fixes
}

/// The machine code at a line, between its source lines. The error says why there is none.
pub(crate) fn isa(snapshot: &Snapshot, report: &Report, line: Line) -> Result<String, String> {
    let is_for_cpu = snapshot.language.is_for_cpu() || report.loops().any(|it| it.holds_line(line));
    match &report.source_file {
        Some(file) if is_for_cpu => source_loops::isa(snapshot, report, file, line),
        None if matches!(snapshot.language, Language::Native(_)) => {
            Err(source_loops::NO_CODE.into())
        }
        _ => kernels::isa(snapshot, report, line),
    }
}

pub(crate) fn actions(snapshot: &Snapshot, report: &Report, range: Range) -> Vec<Action> {
    match snapshot.language {
        Language::Assembly => markers::actions(snapshot, report, range),
        _ => kernels::actions(snapshot, report, range),
    }
}
