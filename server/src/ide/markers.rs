//! Code actions that insert and remove markers.

use super::Action;
use crate::analysis::assembly::markers::{self, MarkerEdit, MarkerStyle, Place};
use crate::analysis::{Report, Snapshot};
use crate::source::{Line, Range};

/// Comments come first, as they leave the program as it is.
const STYLES: [MarkerStyle; 3] = [MarkerStyle::LlvmMca, MarkerStyle::Osaca, MarkerStyle::Bytes];

pub(super) fn actions(snapshot: &Snapshot, report: &Report, range: Range) -> Vec<Action> {
    let insertions = STYLES.map(|style| insert(snapshot, report, range, style).ok());
    let removal = markers::remove(snapshot, report, Some(range.start.line));
    let action = |marked: MarkerEdit| Action {
        title: marked.title,
        edits: marked.edits,
    };
    let edits = insertions.into_iter().chain([removal]).flatten();
    edits.map(action).collect()
}

/// Marks the selected lines, or the loop at a cursor or a selection within one line.
pub(crate) fn insert(
    snapshot: &Snapshot,
    report: &Report,
    range: Range,
    style: MarkerStyle,
) -> Result<MarkerEdit, String> {
    if report.written_code().is_none() {
        return Err("Markers go into x86-64 or AArch64 assembly.".into());
    }
    let Range { start, end } = range;
    let place = if start.line == end.line {
        Place::LoopAt(start.line)
    } else {
        // A selection of whole lines ends at the start of the next.
        Place::Selection(start.line..=end.line.up(u32::from(end.column == 0)))
    };
    let marked = markers::insert(snapshot, report, &place, style)?;
    if marked.edits.is_empty() {
        return Err("These lines already have markers.".into());
    }
    Ok(marked)
}

/// Removes the markers around a line, or else all of the file's.
pub(crate) fn remove(
    snapshot: &Snapshot,
    report: &Report,
    line: Line,
) -> Result<MarkerEdit, String> {
    markers::remove(snapshot, report, Some(line))
        .or_else(|| markers::remove(snapshot, report, None))
        .ok_or_else(|| "This file has no markers.".into())
}
