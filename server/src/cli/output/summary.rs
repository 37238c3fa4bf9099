//! A file with many loops: one row for each, and a choice of those to report in full.

use std::cmp::Reverse;

use anstyle::{AnsiColor, Style};

use super::wrapped;
use super::{BOLD, FileReport};
use crate::analysis::Loop;
use crate::analysis::wording::profile::percent;
use crate::analysis::wording::{counted, loops, names};
use crate::analysis::wording::{numbers, why_not_timed};
use crate::source::{Cell, Table, printable};
use crate::toolchain::map_in_parallel;

/// A file with more loops than this gets a summary, and this many of them are reported in full.
const MOST_IN_FULL: usize = 10;
const NAME_WIDTH: usize = 34;
const LIMIT_WIDTH: usize = 34;

/// Each item is one loop, on every core that is compared.
type Loops<'a, 'b> = [&'b [Loop<'a>]];

pub(super) fn is_needed(loops: &Loops) -> bool {
    loops.len() > MOST_IN_FULL
}

/// The hottest loops of a profile come first in this choice, then those with a warning, then the
/// costliest. They keep their order.
pub(super) fn most_telling<'a, 'b>(
    file: &FileReport,
    loops: &Loops<'a, 'b>,
) -> Vec<&'b [Loop<'a>]> {
    let warned = file.loop_warnings();
    let mut chosen = Vec::from_iter(0..loops.len());
    chosen.sort_by_key(|&index| {
        let found = loops[index][0];
        Reverse((
            (found.share.unwrap_or(0.0) * 1e6) as u64,
            warned.contains_key(&found.identity()),
            (found.cost.cycles * 100.0) as u64,
        ))
    });
    chosen.truncate(MOST_IN_FULL);
    chosen.sort_unstable();
    chosen.into_iter().map(|index| loops[index]).collect()
}

pub(super) fn table(file: &FileReport, loops: &Loops, is_followed_by_all: bool) -> String {
    let cores = Vec::from_iter(loops[0].iter().map(|found| found.target.as_str()));
    let mut table = Table::default();
    let is_timed = loops[0][0].timed.is_some();
    let figures = match cores[..] {
        [_] => vec!["cycles", "limited by"],
        _ => cores.clone(),
    };
    let head = ["lines", "loop", "share", "instructions"];
    table.row(
        head.into_iter()
            .chain(is_timed.then_some("measured"))
            .chain(figures),
    );
    table.style_header(BOLD);
    let warned = file.loop_warnings();
    let limit = |on_cores: &&[Loop]| on_cores[0].briefly(loops::short_limit);
    for (on_cores, limit) in loops.iter().zip(map_in_parallel(loops, 32, limit)) {
        let found = on_cores[0];
        let mut cells = vec![
            match &found.in_binary {
                Some(binary) if binary.source_file.is_none() => String::new(),
                _ => format!("{}-{}", found.first_line(), found.last_line),
            },
            name(found),
            found.share.map(percent).unwrap_or_default(),
            found.body.len().to_string(),
        ];
        cells.extend(is_timed.then(|| {
            found
                .measured_cycles()
                .map_or("not timed".into(), numbers::cycles)
        }));
        cells.extend(on_cores.iter().map(|&found| loops::cycles(found)));
        if on_cores.len() == 1 {
            cells.push(names::shortened(limit, LIMIT_WIDTH));
        }
        let style = match warned.contains_key(&found.identity()) {
            true => AnsiColor::Yellow.on_default(),
            false => Style::new(),
        };
        table.row(cells.into_iter().map(|text| Cell::styled(text, style)));
    }
    let first = match loops.iter().any(|on_cores| on_cores[0].share > Some(0.0)) {
        true => "the hottest",
        false => "those with a warning",
    };
    // Of the loops that do not follow in full, nothing else would say why they were not timed.
    let reason = |on_cores: &&[Loop]| {
        let (found, reason) = (on_cores[0], why_not_timed(on_cores[0])?);
        Some(wrapped(&format!(
            "{} was not timed: {reason}.",
            name(found)
        )))
    };
    let reasons: String = loops
        .iter()
        .filter(|_| !is_followed_by_all)
        .filter_map(reason)
        .collect();
    let rest = match is_followed_by_all {
        true => String::new(),
        false => format!(
            "{MOST_IN_FULL} follow in full: {first}, then the costliest. --details \
             shows them all.\n"
        ),
    };
    format!(
        "{BOLD}{}{BOLD:#}: {} on {}\n{table}{reasons}{rest}",
        printable(&file.path),
        counted(loops.len(), "loop"),
        cores.join(", ")
    )
}

/// The function tells more than a label, so it is the label that is cut.
fn name(found: Loop) -> String {
    let function = found.function.as_deref().filter(|&it| it != found.name);
    let parts = function.into_iter().chain(found.label()).map(names::symbol);
    names::shortened(Vec::from_iter(parts).join(" "), NAME_WIDTH)
}
