//! Editor features for assembly.

mod block;
mod figures;
mod hints;
mod line_hover;
mod lines;
pub(crate) mod loop_facts;
mod loop_hover;
mod port_table;
#[cfg(test)]
mod tests;

pub(super) use hints::hints;
pub(super) use port_table::PortTable;

use super::Hover;
use crate::analysis::assembly::AssemblyReport;
use crate::source::{Line, Text};

/// A line's own instructions, then the loops that start at it.
pub(super) fn hover(assembly: &AssemblyReport, text: &Text, number: Line) -> Option<Hover> {
    let line = lines::collect(assembly, &(number..=number)).remove(&number)?;
    let of_instructions = line_hover::markdown(assembly, &line);
    let of_loops = loop_hover::markdown(assembly, &line);
    let mut parts: Vec<String> = of_instructions.into_iter().chain(of_loops).collect();
    if assembly.stale {
        parts.insert(0, format!("*{}*", figures::STALE_SENTENCE));
    }
    Some(Hover {
        range: text.trimmed_range(number),
        markdown: parts.join("\n\n---\n\n"),
    })
}
