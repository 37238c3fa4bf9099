//! Loops as text: the port table by line, or several cores side by side.

use std::fmt::Display;

use anstyle::AnsiColor;

use super::ports::port_table;
use super::{BOLD, FileReport, figure, known, source_loops, summary, wrapped};
use crate::analysis::wording::profile::percent;
use crate::analysis::wording::{self, caveat_names, loop_title, loops, timing};
use crate::analysis::{Finding, Loop, LoopIdentity, Role};
use crate::cpu::{Chain, Cycles};
use crate::source::{Table, printable};

/// An unrolled loop has dozens of chains, and only the slowest tell anything.
const MOST_CHAINS: usize = 4;
/// The table marks every link of the two chains that matter, so a sentence need not.
const MOST_LINKS: usize = 8;

/// The paragraphs on a file's loops, and those of them whose warning they include. Of many
/// loops, only some get a paragraph of their own, unless `shows_all`.
pub(super) fn describe(file: &FileReport, shows_all: bool) -> (Vec<String>, Vec<LoopIdentity>) {
    let (loops, warnings) = (file.loops(), file.loop_warnings());
    let same_loop = |one: &Loop, other: &Loop| one.target != other.target && one.body == other.body;
    let paragraph = |cores: &[Loop]| {
        let found = cores[0];
        let place = place(file, found);
        let share = found
            .share
            .map(|share| format!(" ({} of the profile)", percent(share)));
        let title = format!(
            "{BOLD}{}{BOLD:#}: {}{}",
            printable(&place),
            printable(&loop_title(found)),
            share.unwrap_or_default()
        );
        let is_minor = found.source().is_some_and(|it| it.role != Role::Main) && !shows_all;
        match cores {
            [_] if is_minor => {
                let introduction = source_loops::introduction(file, found).unwrap_or_default();
                format!(
                    "{title} on {}\n{}\n{}",
                    found.target,
                    introduction.trim_end(),
                    timing_line(found)
                )
            }
            [_] => format!(
                "{title} on {}\n{}{}",
                found.target,
                source_loops::introduction(file, found).unwrap_or_default(),
                found.briefly(|it| details(it, warnings.get(&found.identity()).copied()))
            ),
            _ => format!("{title}\n{}{}", side_by_side(cores), timing_line(found)),
        }
    };
    let mut loops = Vec::from_iter(loops.chunk_by(same_loop));
    let mut paragraphs = Vec::new();
    if summary::is_needed(&loops) {
        paragraphs.push(summary::table(file, &loops, shows_all));
        if !shows_all {
            loops = summary::most_telling(file, &loops);
        }
    }
    paragraphs.extend(loops.iter().copied().map(paragraph));
    let on_one_core = loops.iter().filter(|cores| cores.len() == 1);
    (
        paragraphs,
        on_one_core.map(|cores| cores[0].identity()).collect(),
    )
}

/// A loop of a binary is shown at its source lines, if they are known.
fn place(file: &FileReport, found: Loop) -> String {
    let lines = |path: &dyn Display| format!("{path}:{}-{}", found.first_line(), found.last_line);
    let Some(binary) = &found.in_binary else {
        return lines(&file.path);
    };
    match (&binary.source_file, &binary.member) {
        (Some(source), _) => lines(&source.display()),
        (None, Some(member)) => format!("{}({member})", file.path),
        (None, None) => file.path.clone(),
    }
}

fn cause(found: Loop) -> String {
    match found.has_figures() {
        true => loops::limit(found),
        false => "no known instruction".into(),
    }
}

fn timing_line(found: Loop) -> String {
    timing(found).map_or(String::new(), |it| format!("{}\n", printable(&it)))
}

fn if_known(found: Loop, cycles: Cycles) -> String {
    known(found, cycles).map_or("?".into(), figure)
}

fn side_by_side(cores: &[Loop]) -> Table {
    let mut table = Table::default();
    let mut row = |name: &str, cell: fn(Loop) -> String| {
        let cells: Vec<String> = cores.iter().map(|&found| cell(found)).collect();
        if cells.iter().any(|cell| !cell.is_empty()) {
            table.row([name.to_owned()].into_iter().chain(cells));
        }
    };
    row("", |it| it.target.clone());
    row("cycles per iteration", loops::cycles);
    row("cycles per element", |it| {
        let is_counted = source_loops::cycles_per_element(it).is_some();
        String::from_iter(is_counted.then(|| wording::source_loops::figure(it)))
    });
    row("limited by", loops::short_limit);
    row("port bound", |it| if_known(it, it.cost.bounds.ports));
    row("latency bound", |it| if_known(it, it.cost.bounds.latency));
    row("front-end bound", |it| {
        if_known(it, it.cost.bounds.front_end)
    });
    row("scheduler bound", |it| {
        it.cost.bounds.scheduler.map(figure).unwrap_or_default()
    });
    row("critical path", |it| {
        if_known(it, it.cost.critical_path.cycles)
    });
    row("caveats", |found| caveat_names(&found.doubts));
    table.style_header(BOLD);
    table
}

fn details(found: Loop, warning: Option<&Finding>) -> String {
    let cost = found.cost;
    let scheduler = cost
        .bounds
        .scheduler
        .map(|cycles| format!(", scheduler {}", figure(cycles)));
    let mut text = format!(
        "{BOLD}{} cycles per iteration{BOLD:#}, {}\n{}bounds: ports {}, latency {}, front end {}{}\n\n\
         {}\n",
        loops::cycles(found),
        cause(found),
        timing_line(found),
        if_known(found, cost.bounds.ports),
        if_known(found, cost.bounds.latency),
        if_known(found, cost.bounds.front_end),
        scheduler.unwrap_or_default(),
        port_table(found),
    );
    let mut notes = Vec::new();
    if !cost.critical_path.links.is_empty() {
        notes.push(format!(
            "critical path: {}",
            chain_text(found, &cost.critical_path)
        ));
    }
    let carried =
        |chain: &Chain| format!("carried via {}: {}", chain.via, chain_text(found, chain));
    notes.extend(found.telling_chains().take(MOST_CHAINS).map(carried));
    let more = found.telling_chains().skip(MOST_CHAINS).count();
    notes.extend((more > 0).then(|| format!("and {more} more carried chains, none slower")));
    notes.extend(loops::doubts(found));
    notes.extend(loops::own_assumptions(found));
    text.extend(notes.iter().map(|note| wrapped(note)));
    text + &verdict(found, warning)
}

/// A warning adds only its code to the verdict, as the report has given its figures already.
fn verdict(found: Loop, warning: Option<&Finding>) -> String {
    let verdict = match found.source() {
        Some(source) => wording::source_loops::verdict(found, source),
        None => loops::verdict(found),
    };
    let Some(warning) = warning else {
        return verdict.as_deref().map(wrapped).unwrap_or_default();
    };
    let verdict = verdict.unwrap_or_else(|| loops::imbalance(found));
    let text = wrapped(&format!("warning: {verdict} [{}]", warning.code().name()));
    let style = AnsiColor::Yellow.on_default().bold();
    text.replacen("warning", &format!("{style}warning{style:#}"), 1)
}

fn chain_text(found: Loop, chain: &Chain) -> String {
    let mut lines: Vec<String> = chain
        .links
        .iter()
        .map(|link| found.written_line(link.index).to_string())
        .collect();
    lines.dedup();
    if lines.len() > MOST_LINKS {
        lines.splice(MOST_LINKS - 2..lines.len() - 1, ["…".into()]);
    }
    let span = match chain.iterations {
        0 | 1 => String::new(),
        iterations => format!(" per iteration, over {iterations} iterations"),
    };
    let plural = if lines.len() == 1 { "" } else { "s" };
    format!(
        "{} cycles{span}, line{plural} {}",
        figure(chain.cycles),
        lines.join(" -> ")
    )
}
