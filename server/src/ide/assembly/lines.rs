//! What stands on each source line, once macros are expanded.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use rustc_hash::FxHashSet;

use crate::analysis::{Loop, Report, UnitKind};
use crate::source::{Freshness, Line};

#[derive(Default)]
pub(super) struct LineContents<'a> {
    /// The line's instructions, as indexes of the report's. A line in the body of a macro or a
    /// repeat has a list for each expansion; any other has one list at most.
    pub expansions: Vec<Vec<usize>>,
    /// The loops that start here: of a label in a body, one for each expansion.
    pub loops: Vec<Loop<'a>>,
    pub in_body: bool,
    pub freshness: Freshness,
    last_expansion: Option<u32>,
}

impl LineContents<'_> {
    pub fn first_expansion(&self) -> Option<&[usize]> {
        self.expansions.first().map(Vec::as_slice)
    }

    fn add(&mut self, index: usize, expansion: u32) {
        match self.expansions.last_mut() {
            Some(indexes) if self.last_expansion == Some(expansion) => {
                // A macro that calls itself passes through one line several times.
                if indexes.last() != Some(&index) {
                    indexes.push(index);
                }
            }
            _ => self.expansions.push(vec![index]),
        }
        self.last_expansion = Some(expansion);
    }
}

/// The wanted lines that hold an instruction or start a loop.
pub(super) fn collect<'a>(
    report: &'a Report,
    wanted: &RangeInclusive<Line>,
) -> BTreeMap<Line, LineContents<'a>> {
    let mut lines: BTreeMap<Line, LineContents> = BTreeMap::new();
    let code = report.written_code();
    let written = code.map_or(&[][..], |code| &code.instructions);
    for (index, placed) in written.iter().enumerate() {
        let number = placed.range.start.line;
        let body_lines = placed.body_lines.iter();
        if wanted.contains(&number) && body_lines.clone().all(|body| body.line != number) {
            lines.entry(number).or_default().add(index, 0);
        }
        for body in body_lines.filter(|body| wanted.contains(&body.line)) {
            let line = lines.entry(body.line).or_default();
            line.in_body = true;
            line.add(index, body.expansion);
        }
    }
    for found in report.loops() {
        let label_line = found.body_line.map(|body| body.line);
        if let Some(number) = label_line.filter(|number| wanted.contains(number)) {
            let line = lines.entry(number).or_default();
            line.in_body = true;
            line.loops.push(found);
        }
        if wanted.contains(&found.first_line()) && label_line != Some(found.first_line()) {
            lines
                .entry(found.first_line())
                .or_default()
                .loops
                .push(found);
        }
    }
    for line in lines.values_mut() {
        let of_loop = line.loops.first().map(|found| found.freshness);
        line.freshness = of_loop.or(code.map(|it| it.freshness)).unwrap_or_default();
    }
    lines
}

/// The instructions of these lines that are on a carried chain that limits a loop.
pub(super) fn carried(report: &Report, lines: &BTreeMap<Line, LineContents>) -> FxHashSet<usize> {
    let indexes = || {
        lines
            .values()
            .filter_map(LineContents::first_expansion)
            .flatten()
            .copied()
    };
    let wanted = indexes().min().unwrap_or(0)..=indexes().max().unwrap_or(0);
    let wanted = &wanted;
    let steps = report.loops().flat_map(|found| {
        let body = found.body.iter().copied().enumerate();
        body.filter(move |&(place, index)| {
            wanted.contains(&index) && found.is_on_limiting_chain(place)
        })
    });
    steps.map(|(_, index)| index).collect()
}

/// The shortest loop that runs an instruction, and the instruction's place in its body.
pub(super) fn enclosing(report: &Report, index: usize) -> Option<(Loop<'_>, usize)> {
    let loops = report.loops();
    let holding =
        loops.filter_map(|found| Some((found, found.body.iter().position(|&it| it == index)?)));
    holding.min_by_key(|(found, _)| found.body.len())
}

/// The stretches of instructions that loops and regions span, in order and without overlaps.
pub(super) struct LoopSpans(Vec<RangeInclusive<usize>>);

/// Gives `None` for a file without a loop or a region.
pub(super) fn loop_spans(report: &Report) -> Option<LoopSpans> {
    let loops = report.loops().filter(|found| found.kind != UnitKind::File);
    let ends = |found: Loop| Some((*found.body.iter().min()?, *found.body.iter().max()?));
    let mut ends = Vec::from_iter(loops.filter_map(ends));
    ends.sort_unstable();
    let mut spans: Vec<RangeInclusive<usize>> = Vec::new();
    for (first, last) in ends {
        match spans.last_mut() {
            Some(span) if span.contains(&first) => *span = *span.start()..=last.max(*span.end()),
            _ => spans.push(first..=last),
        }
    }
    (!spans.is_empty()).then_some(LoopSpans(spans))
}

impl LoopSpans {
    pub fn holds(&self, index: usize) -> bool {
        let next = self.0.partition_point(|span| *span.end() < index);
        self.0.get(next).is_some_and(|span| span.contains(&index))
    }
}
