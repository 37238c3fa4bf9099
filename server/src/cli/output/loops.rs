//! Loops as text: the port table by line, or several cores side by side.

use std::fmt::Display;

use super::ports::port_table;
use super::{BOLD, FileReport, figure, known};
use crate::analysis::Loop;
use crate::analysis::wording::{caveat_names, loop_title, loops};
use crate::cpu::{Chain, Cycles};
use crate::source::{Table, printable};

/// An unrolled loop has dozens of chains, and only the slowest tell anything.
const MOST_CHAINS: usize = 8;

/// A paragraph for each loop.
pub(super) fn describe(file: &FileReport) -> Vec<String> {
    let loops = file.loops();
    let same_loop = |one: &Loop, other: &Loop| one.target != other.target && one.body == other.body;
    let paragraph = |cores: &[Loop]| {
        let found = cores[0];
        let place = place(file, found);
        let title = format!(
            "{BOLD}{}{BOLD:#}: {}",
            printable(&place),
            printable(&loop_title(found))
        );
        match cores {
            [_] => format!("{title} on {}\n{}", found.target, details(found)),
            _ => format!("{title}\n{}", side_by_side(cores)),
        }
    };
    loops.chunk_by(same_loop).map(paragraph).collect()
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
        true => loops::bound_name(found, found.cost.bottleneck),
        false => "no known instruction".into(),
    }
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
    row("limited by", cause);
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

fn details(found: Loop) -> String {
    let cost = found.cost;
    let scheduler = cost
        .bounds
        .scheduler
        .map(|cycles| format!(", scheduler {}", figure(cycles)));
    let mut text = format!(
        "{BOLD}{} cycles per iteration{BOLD:#}, {}\nbounds: ports {}, latency {}, front end {}{}\n\n\
         {}\n",
        loops::cycles(found),
        cause(found),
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
    notes.extend(cost.carried.iter().take(MOST_CHAINS).map(carried));
    if cost.carried.len() > MOST_CHAINS {
        notes.push(format!(
            "and {} more carried chains, none slower",
            cost.carried.len() - MOST_CHAINS
        ));
    }
    notes.extend(loops::verdict(found));
    notes.extend(loops::doubts(found));
    notes.extend(loops::assumptions(found));
    text.extend(notes.iter().map(|note| format!("{}\n", printable(note))));
    text
}

fn chain_text(found: Loop, chain: &Chain) -> String {
    let mut lines: Vec<String> = chain
        .links
        .iter()
        .map(|link| found.written_line(link.index).to_string())
        .collect();
    lines.dedup();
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
