//! The hover on a loop: its figure, what would help, and then the evidence.

use super::lines::LineContents;
use super::port_table::{PortTable, Room};
use super::tables::{self, cut, header};
use crate::analysis::Loop;
use crate::analysis::wording::loops::{self, NamedBound};
use crate::analysis::wording::{cores, counted, numbers, timing};
use crate::cpu::{Bound, Chain};
use crate::ide::markdown::{self, escape};

const MOST_CHAINS: usize = 3;
const MOST_LINKS: usize = 16;
const MOST_LOOPS: usize = 16;

/// The first loop that starts at the line, and how any others compare.
pub(super) fn markdown(line: &LineContents) -> Option<String> {
    let found = *line.loops.first()?;
    let mut parts = vec![headline(found), extent(found)];
    parts.extend(timing(found).map(|sentence| escape(&sentence)));
    parts.extend(loops::verdict(found).map(|advice| escape(&advice)));
    let caveats = loops::doubts(found);
    parts.extend(caveats.iter().map(|caveat| escape(caveat)));
    if line.loops.len() > 1 {
        parts.extend(comparison(line));
    }
    if found.has_figures() {
        parts.push(bounds(found));
        parts.push(PortTable::of(found, Room::HOVER).markdown());
        parts.extend(carried_chains(found));
        parts.extend(critical_path(found));
        parts.push(escape(&loops::assumptions(found).join(" ")));
        parts.push(escape(&cores::accuracy(&found.code.core)));
    }
    Some(parts.join("\n\n"))
}

fn headline(found: Loop) -> String {
    let cycles = escape(&loops::cycles(found));
    let headline = format!("**{cycles} cycles per iteration** on {}", found.target);
    if !found.has_figures() {
        return headline;
    }
    let cause = loops::limit(found);
    format!("{headline}, limited by {}", escape(&cause))
}

fn extent(found: Loop) -> String {
    format!(
        "{}: {}, {}.",
        loops::heading(found, markdown::code),
        counted(found.body.len(), "instruction"),
        counted(found.cost.micro_ops, "micro-op"),
    )
}

pub(in crate::ide) fn bounds(found: Loop) -> String {
    let bounds = loops::bounds(found);
    let text = |bound: &NamedBound| {
        let cycles = numbers::cycles(bound.cycles);
        format!("{cycles} from {}", escape(&bound.name))
    };
    let list = bounds.iter().map(text).collect::<Vec<_>>().join(", ");
    let remark = match found.cost.bottleneck {
        Bound::Scheduler => {
            " The core stalls above the other bounds, as it runs in order, ties micro-ops to \
             ports too early, or cannot look far enough ahead for work."
        }
        _ => "",
    };
    format!("**Bounds**: {list}.{remark}")
}

fn carried_chains(found: Loop) -> Vec<String> {
    let chains = Vec::from_iter(found.telling_chains());
    let mut parts = Vec::new();
    for chain in chains.iter().take(MOST_CHAINS) {
        let span = match chain.iterations {
            0 | 1 => String::new(),
            iterations => format!(", spanning {iterations} iterations"),
        };
        parts.push(format!(
            "**Carried chain** via {}: {} cycles per iteration{span}",
            escape(chain.via),
            numbers::cycles(chain.cycles),
        ));
        parts.push(links(found, chain));
    }
    if let Some(next) = chains.get(MOST_CHAINS) {
        parts.push(format!(
            "And {}, of at most {} cycles.",
            counted(chains.len() - MOST_CHAINS, "more carried chain"),
            numbers::cycles(next.cycles),
        ));
    }
    parts
}

fn critical_path(found: Loop) -> Vec<String> {
    let path = &found.cost.critical_path;
    if path.links.is_empty() {
        return Vec::new();
    }
    let cycles = numbers::cycles(path.cycles);
    let title = format!("**Critical path** of one iteration: {cycles} cycles");
    vec![title, links(found, path)]
}

fn links(found: Loop, chain: &Chain) -> String {
    let links = chain.links.iter().map(|link| {
        vec![
            found.written_line(link.index).to_string(),
            tables::cell(found.instruction(link.index)),
            numbers::latency(link.latency),
            link.output.to_owned(),
        ]
    });
    let mut rows = vec![header(&["line", "", "lat", "gives"])];
    rows.extend(cut(links, MOST_LINKS));
    markdown::table(&rows)
}

fn comparison(line: &LineContents) -> [String; 2] {
    let loops = line.loops.iter().map(|&found| {
        vec![
            found.first_line().to_string(),
            loops::cycles(found),
            found.body.len().to_string(),
            loops::short_limit(found),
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
