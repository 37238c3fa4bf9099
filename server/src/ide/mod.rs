//! A report as hints, hovers, actions and symbols: plain data, with no protocol type.

mod assembly;
mod items;
pub(crate) mod kernels;
pub(crate) mod markdown;
pub(crate) mod markers;
mod panel;
mod profile;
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
    hints.retain(|hint| lines.contains(&hint.line));
    hints.extend(assembly::hints(report, &snapshot.settings.hints, lines));
    profile::add_to_hints(report, lines, &mut hints);
    hints
}

pub(crate) fn hover(snapshot: &Snapshot, report: &Report, position: Position) -> Option<Hover> {
    let of_kernels = kernels::hover(snapshot, report, position);
    let hover = of_kernels.or_else(|| assembly::hover(report, &snapshot.text, position.line));
    profile::add_to_hover(report, &snapshot.text, position.line, hover)
}

/// The edits that follow the advice on the loops at a line.
pub(crate) fn fixes(snapshot: &Snapshot, report: &Report, line: Line) -> Vec<Action> {
    assembly::fixes(report, &snapshot.text, line)
}

pub(crate) fn actions(snapshot: &Snapshot, report: &Report, range: Range) -> Vec<Action> {
    match snapshot.language {
        Language::Assembly => markers::actions(snapshot, report, range),
        _ => kernels::actions(snapshot, report, range),
    }
}
