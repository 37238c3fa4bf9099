//! Editor features for assembly.

mod fixes;
mod hints;
mod line_hover;
mod lines;
mod loop_hover;
mod port_table;
mod tables;
#[cfg(test)]
mod tests;

pub(super) use fixes::fixes;
pub(super) use hints::{hints, instruction_label, loop_summary, marked_if_stale};
pub(super) use loop_hover::bounds;
pub(super) use port_table::{InstructionPorts, Note, Port, PortTable, Room};

use super::Hover;
use crate::analysis::Report;
use crate::source::{Line, Text};

const STALE: &str =
    "*Stale: these figures are from an older text, as the preprocessor is running or has failed.*";

/// A line's own instructions, then the loops that start at it.
pub(super) fn hover(report: &Report, text: &Text, number: Line) -> Option<Hover> {
    let line = lines::collect(report, &(number..=number)).remove(&number)?;
    let of_instructions = line_hover::markdown(report, &line);
    let of_loops = loop_hover::markdown(&line);
    let mut parts: Vec<String> = of_instructions.into_iter().chain(of_loops).collect();
    if line.freshness.is_stale() {
        parts.insert(0, STALE.into());
    }
    Some(Hover {
        range: text.trimmed_range(number),
        markdown: parts.join("\n\n---\n\n"),
    })
}
