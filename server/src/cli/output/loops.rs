//! Loops as text: the port table by line, or several cores side by side.

use super::ports::port_table;
use super::{BOLD, FileReport, figure, known};
use crate::analysis::assembly::{AssemblyReport, Loop};
use crate::analysis::figures::{caveat_names, loop_title};
use crate::cpu::{Chain, Cycles};
use crate::ide::loop_facts;
use crate::source::{Table, printable};

/// An unrolled loop has dozens of chains, and only the slowest tell anything.
const MOST_CHAINS: usize = 8;

type OnCore<'a> = (&'a AssemblyReport, &'a Loop);

/// A paragraph for each loop.
pub(super) fn describe(file: &FileReport) -> Vec<String> {
    let loops = file.loops();
    let same_loop =
        |one: &OnCore, other: &OnCore| !std::ptr::eq(one.0, other.0) && one.1.body == other.1.body;
    let paragraph = |cores: &[OnCore]| {
        let (assembly, found) = cores[0];
        let place = format!("{}:{}-{}", file.path, found.first_line, found.last_line);
        let title = format!(
            "{BOLD}{}{BOLD:#}: {}",
            printable(&place),
            printable(&loop_title(found))
        );
        match cores {
            [_] => format!(
                "{title} on {}\n{}",
                assembly.core.name,
                details(assembly, found)
            ),
            _ => format!("{title}\n{}", side_by_side(cores)),
        }
    };
    loops.chunk_by(same_loop).map(paragraph).collect()
}

fn cause(assembly: &AssemblyReport, found: &Loop) -> String {
    match loop_facts::has_figures(found) {
        true => loop_facts::bound_name(assembly, found, found.cost.bottleneck),
        false => "no known instruction".into(),
    }
}

fn if_known(found: &Loop, cycles: Cycles) -> String {
    known(found, cycles).map_or("?".into(), figure)
}

fn side_by_side(cores: &[OnCore]) -> Table {
    let mut table = Table::default();
    let mut row = |name: &str, cell: fn(&AssemblyReport, &Loop) -> String| {
        let cells: Vec<String> = cores
            .iter()
            .map(|(assembly, found)| cell(assembly, found))
            .collect();
        if cells.iter().any(|cell| !cell.is_empty()) {
            table.row([name.to_owned()].into_iter().chain(cells));
        }
    };
    row("", |assembly, _| assembly.core.name.into());
    row("cycles per iteration", loop_facts::loop_cycles);
    row("limited by", cause);
    row("port bound", |_, it| if_known(it, it.cost.bounds.ports));
    row("latency bound", |_, it| {
        if_known(it, it.cost.bounds.latency)
    });
    row("front-end bound", |_, it| {
        if_known(it, it.cost.bounds.front_end)
    });
    row("scheduler bound", |_, it| {
        it.cost.bounds.scheduler.map(figure).unwrap_or_default()
    });
    row("critical path", |_, it| {
        if_known(it, it.cost.critical_path.cycles)
    });
    row("caveats", |_, found| caveat_names(&found.caveats));
    table.style_header(BOLD);
    table
}

fn details(assembly: &AssemblyReport, found: &Loop) -> String {
    let cost = &found.cost;
    let scheduler = cost
        .bounds
        .scheduler
        .map(|cycles| format!(", scheduler {}", figure(cycles)));
    let mut text = format!(
        "{BOLD}{} cycles per iteration{BOLD:#}, {}\nbounds: ports {}, latency {}, front end {}{}\n\n\
         {}\n",
        loop_facts::loop_cycles(assembly, found),
        cause(assembly, found),
        if_known(found, cost.bounds.ports),
        if_known(found, cost.bounds.latency),
        if_known(found, cost.bounds.front_end),
        scheduler.unwrap_or_default(),
        port_table(assembly, found),
    );
    let mut notes = Vec::new();
    if !cost.critical_path.links.is_empty() {
        notes.push(format!(
            "critical path: {}",
            chain_text(assembly, found, &cost.critical_path)
        ));
    }
    let carried = |chain: &Chain| {
        format!(
            "carried via {}: {}",
            chain.via,
            chain_text(assembly, found, chain)
        )
    };
    notes.extend(cost.carried.iter().take(MOST_CHAINS).map(carried));
    if cost.carried.len() > MOST_CHAINS {
        notes.push(format!(
            "and {} more carried chains, none slower",
            cost.carried.len() - MOST_CHAINS
        ));
    }
    notes.extend(loop_facts::advice(assembly, found));
    notes.extend(loop_facts::caveats(assembly, found));
    notes.extend(loop_facts::assumptions(found));
    text.extend(notes.iter().map(|note| format!("{}\n", printable(note))));
    text
}

fn chain_text(assembly: &AssemblyReport, found: &Loop, chain: &Chain) -> String {
    let mut lines: Vec<String> = chain
        .links
        .iter()
        .map(|link| super::line_of(assembly, found, link.index).to_string())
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
