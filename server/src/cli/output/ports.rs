//! A loop's table of ports by line, with the critical path and the slowest carried chain.

use anstyle::{AnsiColor, Style};

use super::{BOLD, WIDTH, figure};
use crate::analysis::wording::{names, rounded};
use crate::analysis::{Loop, PortColumns};
use crate::cpu::{Bound, Chain, Cycles};
use crate::source::{Cell, Table};

/// The columns for the line and the two chains take this many characters, with their gaps.
const FIXED_WIDTH: usize = 27;
/// Ports give way before an instruction is cut shorter than this.
const LEAST_INSTRUCTION_WIDTH: usize = 28;

pub(super) fn port_table(found: Loop) -> String {
    let cost = found.cost;
    let lengths = (0..found.body.len()).map(|place| instruction(found, place, WIDTH).len());
    let kept = lengths
        .max()
        .unwrap_or(0)
        .clamp("instruction".len(), LEAST_INSTRUCTION_WIDTH);
    let columns = PortColumns::of(found, WIDTH - FIXED_WIDTH - kept, |column| {
        column.name.len().max(figure(column.total).len()) + 2
    });
    let instruction_width = (WIDTH - FIXED_WIDTH).saturating_sub(columns.width);
    // In the chains, the last row is the total.
    let critical = latencies(found, Some(&cost.critical_path));
    let carried = latencies(found, found.telling_chains().next());
    let mut table = Table::default();
    let ports = columns.shown.iter().map(|column| column.name.as_str());
    let header = ["line", "instruction"].into_iter().chain(ports);
    table.row(header.chain(["critical", "carried"]));
    table.style_header(BOLD);
    for row in 0..=found.body.len() {
        let mut cells: Vec<Cell> = match row < found.body.len() {
            true => vec![
                found.written_line(row).to_string().into(),
                instruction(found, row, instruction_width).into(),
            ],
            false => vec!["".into(), Cell::styled("total", BOLD)],
        };
        cells.extend(columns.shown.iter().map(|column| {
            let cycles = *column.cycles.get(row).unwrap_or(&column.total);
            let limits = column.is_busiest && cost.bottleneck == Bound::Ports;
            cell((cycles > 0.0).then(|| figure(cycles)), limits)
        }));
        let latency = |cycles| rounded(cycles).to_string();
        cells.push(cell(critical[row].map(latency), false));
        cells.push(cell(
            carried[row].map(latency),
            cost.bottleneck == Bound::Latency,
        ));
        table.row(cells);
    }
    let others = columns.left_out.iter();
    let others = Vec::from_iter(others.map(|it| format!("{} {}", it.name, figure(it.total))));
    match others.is_empty() {
        true => table.to_string(),
        false => format!(
            "{table}{}",
            super::wrapped(&format!("other ports: {}", others.join(", ")))
        ),
    }
}

fn cell(text: Option<String>, limits_the_loop: bool) -> Cell {
    let style = if limits_the_loop {
        AnsiColor::Yellow.on_default()
    } else {
        Style::new()
    };
    Cell::styled(text.unwrap_or_default(), style)
}

fn instruction(found: Loop, place: usize, width: usize) -> String {
    let placed = found.instruction(place);
    let remark = match &placed.costed.cost {
        Err(_) => "  (unknown)",
        Ok(cost) if cost.estimated => "  (estimated)",
        Ok(_) if found.cost.steps[place].fused => "  (fused)",
        Ok(_) => "",
    };
    names::instruction(placed, width.saturating_sub(remark.len())) + remark
}

/// What each instruction adds to the chain, and then the sum.
fn latencies(found: Loop, chain: Option<&Chain>) -> Vec<Option<Cycles>> {
    let total = found.body.len();
    let mut latencies = vec![None; total + 1];
    for link in chain.into_iter().flat_map(|chain| &chain.links) {
        for row in [link.index, total] {
            *latencies[row].get_or_insert(0.0) += link.latency;
        }
    }
    latencies
}
