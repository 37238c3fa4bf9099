//! Carrying counts from the text that was recorded to the text as it is now.

use std::cell::LazyCell;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::placing::{Lines, Placement};
use crate::analysis::Snapshot;
use crate::build::{Alignment, Input};
use crate::source::{Line, Text};

pub(super) fn follow(recorded: &Placement, snapshot: &Snapshot) -> Placement {
    if recorded.text == snapshot.text || recorded.lines.is_empty() {
        return Placement {
            text: snapshot.text.clone(),
            ..recorded.clone()
        };
    }
    let [old, new] = [&recorded.text, &snapshot.text]
        .map(|text| Input::new(snapshot.recipe(), text.clone(), None));
    let alignment = Alignment::new(&old, &new);
    let kept = LazyCell::new(|| {
        FxHashSet::from_iter(
            Line::FIRST
                .through(old.text.last_line())
                .filter_map(|line| alignment.line(line)),
        )
    });
    // A rewritten line keeps its counts, but those of a deleted one must not land on its neighbour.
    let rewritten = |line| {
        Some(alignment.nearest_line(line))
            .filter(|line| !kept.contains(line) && !new.text.line(*line).trim().is_empty())
    };
    let mut lines = Lines::new();
    for (&line, counts) in recorded.lines.iter() {
        if let Some(line) = alignment.line(line).or_else(|| rewritten(line)) {
            lines.entry(line).or_default().add(counts);
        }
    }
    let is_same_code = match old.has_tokens() {
        true => old.key() == new.key(),
        false => lines_of_code(&old.text).eq(lines_of_code(&new.text)),
    };
    Placement {
        text: snapshot.text.clone(),
        lines: Arc::new(lines),
        is_stale: recorded.is_stale || !is_same_code,
        ..recorded.clone()
    }
}

/// The lines of assembly that are neither blank nor a comment in any dialect.
fn lines_of_code(text: &Text) -> impl Iterator<Item = &str> {
    let is_comment = |line: &str| {
        ["//", "# ", "##", ";"]
            .iter()
            .any(|start| line.starts_with(start))
    };
    text.lines()
        .map(str::trim)
        .filter(move |line| !line.is_empty() && !is_comment(line))
}
