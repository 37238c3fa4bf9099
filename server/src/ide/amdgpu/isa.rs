//! The hints of the ISA view. They are comments, so that they also stay in a copy of its text.

use std::collections::HashMap;

use super::hints::add_hints;
use crate::analysis::{Kernel, amdgpu};
use crate::config::{Hints, Settings};
use crate::source::{Line, Text};

/// A comment starts in this column, unless its instruction is longer.
const COMMENT_COLUMN: usize = 44;

/// Adds the hints to the listing of a kernel. Waits name lines of the whole view, which has
/// `lines_above` before this listing.
pub(in crate::ide) fn annotated(
    listing: String,
    lines_above: usize,
    kernel: Kernel,
    settings: &Settings,
) -> String {
    let text = Text::new("\n".repeat(lines_above) + &listing);
    let Some(report) = amdgpu::of_listing(&text, kernel, settings) else {
        return listing;
    };
    let all = Hints {
        loops: true,
        instructions: true,
        outside_loops: true,
        ..settings.hints.clone()
    };
    let mut hints = Vec::new();
    add_hints(&mut hints, &report, &all, &(Line::FIRST..=Line::MAX));
    let labels: HashMap<Line, String> = hints.into_iter().map(|it| (it.line, it.label)).collect();
    let lines = Line::from_index(lines_above as u32)
        .through(Line::MAX)
        .zip(listing.lines());
    let with_hint = |(line, text): (Line, &str)| match labels.get(&line) {
        Some(label) => format!("{text:<COMMENT_COLUMN$} ; {label}\n"),
        None => format!("{text}\n"),
    };
    lines.map(with_hint).collect()
}
