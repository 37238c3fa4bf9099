//! A hint for each loop and each line of instructions.

use std::ops::RangeInclusive;

use rustc_hash::FxHashSet;

use super::lines::{self, LineContents};
use crate::analysis::assembly::{CostedCode, LineCost};
use crate::analysis::wording::{counted, loops, numbers};
use crate::analysis::{Loop, Report};
use crate::config::Hints;
use crate::ide::Hint;
use crate::source::{Doubt, Freshness, Line};

pub(in crate::ide) fn hints(
    report: &Report,
    settings: &Hints,
    wanted: &RangeInclusive<Line>,
) -> Vec<Hint> {
    let lines = lines::collect(report, wanted);
    let carried = lines::carried(report, &lines);
    let loop_spans = lines::loop_spans(report).filter(|_| !settings.outside_loops);
    let hint = |(number, line): (Line, LineContents)| {
        let of_loop = settings.loops.then(|| loop_label(&line)).flatten();
        // One pass through a line that holds a whole loop tells nothing of what it costs.
        let holds_loop = of_loop.is_some() && line.loops.iter().any(|it| it.is_all_on_one_line());
        let mut indexes = line.expansions.iter().flatten();
        let is_quiet =
            (loop_spans.as_ref()).is_some_and(|spans| !indexes.any(|&it| spans.holds(it)));
        let is_headline = of_loop.is_some();
        let of_instructions = (report.written_code().zip(line.first_expansion()))
            .filter(|_| settings.instructions && !holds_loop && !is_quiet)
            .map(|(code, indexes)| instruction_label(code, indexes, &carried));
        let label = match (of_instructions, of_loop) {
            (Some(of_instructions), Some(of_loop)) => format!("{of_loop} | {of_instructions}"),
            (of_instructions, of_loop) => of_instructions.or(of_loop)?,
        };
        Some(Hint {
            is_headline,
            ..Hint::new(number, marked_if_stale(label, line.freshness))
        })
    };
    lines.into_iter().filter_map(hint).collect()
}

/// The text of a loop's own hint.
pub(in crate::ide) fn loop_summary(found: Loop) -> String {
    marked_if_stale(loops::summary(found), found.freshness)
}

/// The sign comes first, where an editor that cuts hints short still shows it.
pub(in crate::ide) fn marked_if_stale(label: String, freshness: Freshness) -> String {
    match freshness.is_stale() {
        true => format!("? {label} (stale)"),
        false => label,
    }
}

fn loop_label(line: &LineContents) -> Option<String> {
    let summary = loops::summary(*line.loops.first()?);
    Some(match line.loops.len() - 1 {
        others if others == 0 || line.in_body => summary,
        others => format!("{summary}, +{}", counted(others, "loop")),
    })
}

pub(in crate::ide) fn instruction_label(
    code: &CostedCode,
    indexes: &[usize],
    carried: &FxHashSet<usize>,
) -> String {
    let cost = LineCost::of(code, indexes);
    let mut parts = vec![format!("{} cy", cost.throughput.text(numbers::cycles))];
    parts.extend(
        cost.has_result
            .then(|| format!("lat {}", cost.latency.text(numbers::latency))),
    );
    if indexes.iter().any(|index| carried.contains(index)) {
        parts.push("carried".into());
    }
    match (cost.instructions, cost.unknown) {
        (1, 0) if cost.doubts.contains(&Doubt::Call) => parts.push("+ callee".into()),
        (1, 0) => {}
        (1, _) => parts.push("unknown".into()),
        (all, 0) => parts.push(format!("{all} inst")),
        (all, unknown) => parts.push(format!("{all} inst, {unknown} unknown")),
    }
    parts.join("  ")
}
