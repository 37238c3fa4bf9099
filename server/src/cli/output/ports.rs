//! A loop's table of ports by line, with the critical path and the slowest carried chain.

use std::ops::RangeInclusive;

use anstyle::{AnsiColor, Style};

use super::{BOLD, figure};
use crate::analysis::Loop;
use crate::analysis::wording::rounded;
use crate::cpu::{Bound, Chain, Cycles};
use crate::source::{Cell, Table};

/// More would push the instructions off a terminal.
const MOST_COLUMNS: usize = 10;

pub(super) fn port_table(found: Loop) -> Table {
    let (cost, names) = (found.cost, &found.code.core.ports);
    // Here and in the chains, the last row is the total.
    let uses = port_uses(found, names.len());
    let critical = latencies(found, Some(&cost.critical_path));
    let carried = latencies(found, cost.carried.first());
    let columns = columns(names, &uses);
    let port_name = |ports: &RangeInclusive<usize>| match (*ports.start(), *ports.end()) {
        (first, last) if first == last => names[first].clone(),
        (first, last) => format!(
            "{}-{}",
            names[first],
            &names[last][family(&names[last]).len()..]
        ),
    };
    let mut table = Table::default();
    let header = ["line".into()]
        .into_iter()
        .chain(columns.iter().map(port_name));
    table.row(header.chain(["critical", "carried", "instruction"].map(String::from)));
    table.style_header(BOLD);
    for (index, uses) in uses.iter().enumerate() {
        let (line, text) = match index < found.body.len() {
            true => (
                found.written_line(index).to_string(),
                instruction(found, index).into(),
            ),
            false => (String::new(), Cell::styled("total", BOLD)),
        };
        let mut cells = vec![Cell::from(line)];
        cells.extend(columns.iter().map(|ports| {
            let port = *ports.start();
            let is_busiest = cost.busiest_ports.contains(port);
            let cycles = Some(uses[port]).filter(|&cycles| cycles > 0.0);
            cell(
                cycles.map(figure),
                is_busiest && cost.bottleneck == Bound::Ports,
            )
        }));
        let latency = |cycles| rounded(cycles).to_string();
        cells.push(cell(critical[index].map(latency), false));
        cells.push(cell(
            carried[index].map(latency),
            cost.bottleneck == Bound::Latency,
        ));
        table.row(cells.into_iter().chain([text]));
    }
    table
}

fn cell(text: Option<String>, limits_the_loop: bool) -> Cell {
    let style = if limits_the_loop {
        AnsiColor::Yellow.on_default()
    } else {
        Style::new()
    };
    Cell::styled(text.unwrap_or_default(), style)
}

fn instruction(found: Loop, index: usize) -> String {
    let costed = &found.instruction(index).costed;
    let remark = match &costed.cost {
        Err(_) => "  (unknown)",
        Ok(cost) if cost.estimated => "  (estimated)",
        Ok(_) if found.cost.steps[index].fused => "  (fused)",
        Ok(_) => "",
    };
    costed.text.split_whitespace().collect::<Vec<_>>().join(" ") + remark
}

/// The rounded cycles on each port, for each instruction and then in all.
fn port_uses(found: Loop, ports: usize) -> Vec<Vec<Cycles>> {
    let by_step = found.cost.steps.iter().map(|step| {
        let mut cycles = vec![0.0; ports];
        step.ports
            .iter()
            .for_each(|&(port, used)| cycles[port] += used);
        cycles
    });
    let rows = by_step.chain([found.cost.port_totals.clone()]);
    rows.map(|cycles| cycles.into_iter().map(rounded).collect())
        .collect()
}

/// The ports in use. Where they are many, neighbours of one family that do alike share a column.
fn columns(names: &[String], uses: &[Vec<Cycles>]) -> Vec<RangeInclusive<usize>> {
    let used: Vec<usize> = (0..names.len())
        .filter(|&port| uses.iter().any(|row| row[port] > 0.0))
        .collect();
    let share = |&one: &usize, &next: &usize| {
        used.len() > MOST_COLUMNS
            && one + 1 == next
            && family(&names[one]) == family(&names[next])
            && uses.iter().all(|row| row[one] == row[next])
    };
    used.chunk_by(share)
        .map(|ports| ports[0]..=ports[ports.len() - 1])
        .collect()
}

/// The `ALU` of `ALU2`.
fn family(port: &str) -> &str {
    port.trim_end_matches(|digit: char| digit.is_ascii_digit())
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
