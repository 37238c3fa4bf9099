//! Loops' dependency graphs for Graphviz. The critical path is bold, the slowest carried chain is
//! red, and an edge into a later iteration is dashed.

use std::collections::HashSet;

use super::FileReport;
use crate::analysis::Loop;
use crate::analysis::wording::{loop_title, rounded};
use crate::source::printable;

/// How every graph begins. An earlier graph, which may be replaced, is known by it.
pub(in crate::cli) const START: &str =
    "digraph dependencies {\n  node [shape=box, fontname=monospace];\n";

#[derive(Default)]
pub(in crate::cli) struct Graph {
    clusters: Vec<String>,
}

impl Graph {
    pub fn add(&mut self, file: &FileReport) {
        for found in file.loops() {
            self.clusters
                .push(cluster(self.clusters.len(), &file.path, found));
        }
    }

    pub fn is_empty(&self) -> bool {
        self.clusters.is_empty()
    }

    pub fn text(&self) -> String {
        format!("{START}{}}}\n", self.clusters.concat())
    }
}

fn cluster(number: usize, path: &str, found: Loop) -> String {
    let cost = found.cost;
    let title = format!(
        "{path}:{}: {} on {}",
        found.first_line(),
        loop_title(found),
        found.target
    );
    let mut text = format!(
        "  subgraph cluster_{number} {{\n    label={};\n",
        quoted(&title)
    );
    let critical: HashSet<usize> = cost
        .critical_path
        .links
        .iter()
        .map(|link| link.index)
        .collect();
    for (index, step) in cost.steps.iter().enumerate() {
        let instruction = &found.instruction(index).costed.text;
        let label = quoted(&format!("{}: {instruction}", found.written_line(index)));
        let weight = if critical.contains(&index) {
            ", style=bold"
        } else {
            ""
        };
        let colour = if step.carried { ", color=red" } else { "" };
        text += &format!("    n{number}_{index} [label={label}{weight}{colour}];\n");
    }
    for edge in &cost.dependencies {
        let (later, style) = match edge.iterations {
            0 => (String::new(), ""),
            iterations => (format!(", +{iterations}"), ", style=dashed"),
        };
        let label = quoted(&format!(
            "{}: {} cy{later}",
            edge.via,
            rounded(edge.latency)
        ));
        text += &format!(
            "    n{number}_{} -> n{number}_{} [label={label}{style}];\n",
            edge.from, edge.to
        );
    }
    text + "  }\n"
}

/// Graphviz reads HTML entities even in a plain string.
fn quoted(text: &str) -> String {
    format!(
        "\"{}\"",
        printable(text)
            .replace('\\', "\\\\")
            .replace('"', "\\\"")
            .replace('&', "&amp;")
    )
}
