//! The hover on a loop: its figure, what would help, and then the evidence.

use super::figures::{self, cut, header};
use super::lines::LineContents;
use super::loop_facts::{self as facts, NamedBound};
use super::port_table::PortTable;
use crate::analysis::assembly::{AssemblyReport, Loop};
use crate::cpu::{Bound, Chain};
use crate::ide::markdown::{self, escape};

const MOST_PORT_ROWS: usize = 32;
/// More columns would wrap, which makes a table unreadable.
const MOST_PORTS: usize = 8;
const MOST_CHAINS: usize = 3;
const MOST_LINKS: usize = 16;
const MOST_LOOPS: usize = 16;

/// The first loop that starts at the line, and how any others compare.
pub(super) fn markdown(assembly: &AssemblyReport, line: &LineContents) -> Option<String> {
    let found = *line.loops.first()?;
    let mut parts = vec![headline(assembly, found), extent(assembly, found)];
    parts.extend(facts::advice(assembly, found).map(|advice| escape(&advice)));
    let caveats = facts::caveats(assembly, found);
    parts.extend(caveats.iter().map(|caveat| escape(caveat)));
    if line.loops.len() > 1 {
        parts.extend(comparison(assembly, line));
    }
    if facts::has_figures(found) {
        parts.push(bounds(assembly, found));
        parts.push(PortTable::of(assembly, found, MOST_PORT_ROWS, MOST_PORTS).markdown());
        parts.extend(carried_chains(assembly, found));
        parts.extend(critical_path(assembly, found));
        parts.push(escape(&facts::assumptions(found).join(" ")));
    }
    Some(parts.join("\n\n"))
}

fn headline(assembly: &AssemblyReport, found: &Loop) -> String {
    let cycles = escape(&facts::loop_cycles(assembly, found));
    let headline = format!(
        "**{cycles} cycles per iteration** on {}",
        assembly.core.name
    );
    if !facts::has_figures(found) {
        return headline;
    }
    let cause = facts::bound_name(assembly, found, found.cost.bottleneck);
    format!("{headline}, limited by {}", escape(&cause))
}

fn extent(assembly: &AssemblyReport, found: &Loop) -> String {
    format!(
        "{}: {}, {}.",
        escape(&facts::loop_title(assembly, found)),
        figures::count(found.body.len(), "instruction"),
        figures::count(found.cost.micro_ops as usize, "micro-op"),
    )
}

fn bounds(assembly: &AssemblyReport, found: &Loop) -> String {
    let bounds = facts::bounds(assembly, found);
    let text = |bound: &NamedBound| {
        let cycles = figures::cycles(bound.cycles);
        format!("{cycles} from {}", escape(&bound.name))
    };
    let list = bounds.iter().map(text).collect::<Vec<_>>().join(", ");
    let remark = match found.cost.bottleneck {
        Bound::Scheduler => {
            " The core stalls above the other bounds, as it runs in order or cannot look far \
             enough ahead for work."
        }
        _ => "",
    };
    format!("**Bounds**: {list}.{remark}")
}

fn carried_chains(assembly: &AssemblyReport, found: &Loop) -> Vec<String> {
    let chains = &found.cost.carried;
    let mut parts = Vec::new();
    for chain in chains.iter().take(MOST_CHAINS) {
        let span = match chain.iterations {
            0 | 1 => String::new(),
            iterations => format!(", spanning {iterations} iterations"),
        };
        parts.push(format!(
            "**Carried chain** via {}: {} cycles per iteration{span}",
            escape(chain.via),
            figures::cycles(chain.cycles),
        ));
        parts.push(links(assembly, found, chain));
    }
    match chains.get(MOST_CHAINS) {
        Some(next) => parts.push(format!(
            "And {}, of at most {} cycles.",
            figures::count(chains.len() - MOST_CHAINS, "more carried chain"),
            figures::cycles(next.cycles),
        )),
        None if chains.is_empty() => parts.push("No chain is carried between iterations.".into()),
        None => {}
    }
    parts
}

fn critical_path(assembly: &AssemblyReport, found: &Loop) -> Vec<String> {
    let path = &found.cost.critical_path;
    if path.links.is_empty() {
        return Vec::new();
    }
    let cycles = figures::cycles(path.cycles);
    let title = format!("**Critical path** of one iteration: {cycles} cycles");
    vec![title, links(assembly, found, path)]
}

fn links(assembly: &AssemblyReport, found: &Loop, chain: &Chain) -> String {
    let links = chain.links.iter().map(|link| {
        vec![
            facts::written_line(assembly, found, link.index).to_string(),
            figures::latency(link.latency),
            link.output.to_owned(),
            figures::cell(&facts::instruction(assembly, found, link.index).costed.text),
        ]
    });
    let mut rows = vec![header(&["line", "lat", "gives"])];
    rows.extend(cut(links, MOST_LINKS));
    markdown::table(&rows)
}

fn comparison(assembly: &AssemblyReport, line: &LineContents) -> [String; 2] {
    let loops = line.loops.iter().map(|found| {
        let cause = facts::bound_name(assembly, found, found.cost.bottleneck);
        vec![
            found.first_line.to_string(),
            facts::loop_cycles(assembly, found),
            found.body.len().to_string(),
            if facts::has_figures(found) {
                cause
            } else {
                String::new()
            },
        ]
    });
    let mut rows = vec![header(&["from line", "cy/iter", "inst", "limit"])];
    rows.extend(cut(loops, MOST_LOOPS));
    let noun = if line.in_body {
        "expansions"
    } else {
        "loops that start here"
    };
    let title = format!("This is the first of {} {noun}:", line.loops.len());
    [title, markdown::table(&rows)]
}
