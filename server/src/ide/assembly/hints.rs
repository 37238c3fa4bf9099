//! A hint for each loop and each line of instructions.

use std::ops::RangeInclusive;

use rustc_hash::FxHashSet;

use super::block::Block;
use super::figures;
use super::lines::{self, LineContents};
use super::loop_facts::{current_summary, is_all_on_one_line};
use crate::analysis::assembly::AssemblyReport;
use crate::config::Hints;
use crate::ide::Hint;
use crate::source::Line;

pub(in crate::ide) fn hints(
    assembly: &AssemblyReport,
    settings: &Hints,
    wanted: &RangeInclusive<Line>,
) -> Vec<Hint> {
    let lines = lines::collect(assembly, wanted);
    let carried = lines::carried(assembly, &lines);
    let hint = |(number, line): (Line, LineContents)| {
        let of_loop = settings
            .loops
            .then(|| loop_label(assembly, &line))
            .flatten();
        // One pass through a line that holds a whole loop tells nothing of what it costs.
        let holds_loop = of_loop.is_some() && line.loops.iter().any(|it| is_all_on_one_line(it));
        let of_instructions = (line.first_expansion())
            .filter(|_| settings.instructions && !holds_loop)
            .map(|indexes| instruction_label(assembly, indexes, &carried));
        let label = match (of_instructions, of_loop) {
            (Some(of_instructions), Some(of_loop)) => format!("{of_loop} | {of_instructions}"),
            (of_instructions, of_loop) => of_instructions.or(of_loop)?,
        };
        Some(Hint {
            line: number,
            label: figures::marked_if_stale(label, assembly.stale),
        })
    };
    lines.into_iter().filter_map(hint).collect()
}

fn loop_label(assembly: &AssemblyReport, line: &LineContents) -> Option<String> {
    let summary = current_summary(assembly, line.loops.first()?);
    Some(match line.loops.len() - 1 {
        others if others == 0 || line.in_body => summary,
        others => format!("{summary}, +{}", figures::count(others, "loop")),
    })
}

fn instruction_label(
    assembly: &AssemblyReport,
    indexes: &[usize],
    carried: &FxHashSet<usize>,
) -> String {
    let block = Block::of(assembly, indexes);
    let mut parts = vec![format!("{} cy", block.throughput_text())];
    parts.extend(block.latency_text().map(|latency| format!("lat {latency}")));
    if indexes.iter().any(|index| carried.contains(index)) {
        parts.push("carried".into());
    }
    match (block.instructions, block.unknown) {
        (1, 0) if block.has_call => parts.push("+ callee".into()),
        (1, 0) => {}
        (1, _) => parts.push("unknown".into()),
        (all, 0) => parts.push(format!("{all} inst")),
        (all, unknown) => parts.push(format!("{all} inst, {unknown} unknown")),
    }
    parts.join("  ")
}
