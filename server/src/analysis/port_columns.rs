//! The columns of a loop's table of ports, for the hover, the report panel and the terminal.

use std::cmp::Reverse;

use serde::Serialize;

use super::Loop;
use super::wording::rounded;
use crate::asm::work::Work;
use crate::cpu::Cycles;

/// What a port mostly does in one loop. Columns stand in this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum PortKind {
    Vector,
    Integer,
    Load,
    Store,
    /// A GPU's unit for both loads and stores.
    Memory,
}

/// One port, or several of one family that each do the same.
pub(crate) struct PortColumn {
    /// Such as `p5`, `ALU0-3` or `p2,3,7`.
    pub name: String,
    pub kind: PortKind,
    /// The cycles per iteration on each of its ports, by place in the body.
    pub cycles: Vec<Cycles>,
    pub total: Cycles,
    pub is_busiest: bool,
    ports: Vec<usize>,
}

/// The ports that a loop uses.
pub(crate) struct PortColumns {
    pub shown: Vec<PortColumn>,
    /// The least busy ones, for which there was no room.
    pub left_out: Vec<PortColumn>,
    /// The characters that the shown columns take.
    pub width: usize,
}

impl PortColumns {
    /// As many columns as fit into `width` characters, and at least one. `width_of` gives what a
    /// column takes, with its gap.
    pub fn of(found: Loop, width: usize, width_of: fn(&PortColumn) -> usize) -> PortColumns {
        let total_width = |columns: &[PortColumn]| columns.iter().map(width_of).sum::<usize>();
        let mut shown = one_for_each_port(found);
        if total_width(&shown) > width {
            shown = merged(shown, &found.code.core.ports);
        }
        let mut left_out = Vec::new();
        while total_width(&shown) > width && shown.len() > 1 {
            let use_of = |&index: &usize| (shown[index].total * 100.0) as u64;
            let least = (0..shown.len()).min_by_key(|index| (use_of(index), Reverse(*index)));
            left_out.push(shown.remove(least.unwrap_or(0)));
        }
        left_out.reverse();
        PortColumns {
            width: total_width(&shown),
            shown,
            left_out,
        }
    }
}

fn one_for_each_port(found: Loop) -> Vec<PortColumn> {
    let (cost, work) = (found.cost, found.port_work());
    let column = |(port, name): (usize, &String)| {
        let total = Some(rounded(cost.port_totals[port])).filter(|&total| total > 0.0)?;
        let uses = cost.steps.iter().map(|step| {
            let on_port = step.ports.iter().filter(|it| it.0 == port);
            rounded(on_port.map(|it| it.1).sum())
        });
        Some(PortColumn {
            name: name.clone(),
            kind: match work.main_work_on(port)? {
                Work::Load => PortKind::Load,
                Work::Store => PortKind::Store,
                _ if work.is_mostly_for_vectors(port) => PortKind::Vector,
                _ => PortKind::Integer,
            },
            cycles: uses.collect(),
            total,
            is_busiest: cost.busiest_ports.contains(port),
            ports: vec![port],
        })
    };
    let ports = found.code.core.ports.iter().enumerate();
    let mut columns: Vec<PortColumn> = ports.filter_map(column).collect();
    columns.sort_by_key(|column| column.kind);
    columns
}

fn merged(columns: Vec<PortColumn>, names: &[String]) -> Vec<PortColumn> {
    // The family of `ALU2` is `ALU`, and its number is `2`.
    let family = |port: usize| names[port].trim_end_matches(|it: char| it.is_ascii_digit());
    let number = |port: usize| &names[port][family(port).len()..];
    let mut merged: Vec<PortColumn> = Vec::new();
    for column in columns {
        let is_alike = |it: &&mut PortColumn| {
            family(it.ports[0]) == family(column.ports[0]) && it.cycles == column.cycles
        };
        match merged.iter_mut().find(is_alike) {
            Some(alike) => alike.ports.extend(column.ports),
            None => merged.push(column),
        }
    }
    for column in merged.iter_mut().filter(|column| column.ports.len() > 1) {
        let numbers = Vec::from_iter(column.ports.iter().map(|&port| number(port)));
        let follows = |pair: &[&str]| pair[0].parse().map(|it: u32| it + 1) == pair[1].parse();
        column.name += &match numbers.windows(2).all(follows) {
            true => format!("-{}", numbers[numbers.len() - 1]),
            false => format!(",{}", numbers[1..].join(",")),
        };
    }
    merged
}
