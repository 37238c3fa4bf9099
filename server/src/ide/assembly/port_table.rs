//! A loop's cycles by instruction and port, for the hover and the panel.

use std::cmp::Reverse;

use serde::Serialize;

use super::tables;
use crate::analysis::Loop;
use crate::analysis::wording::numbers;
use crate::cpu::{Bound, Cycles};
use crate::ide::markdown;
use crate::source::Line;

const CARRIED: &str = "carried";

/// What rounds to nothing.
const NEGLIGIBLE: Cycles = 0.005;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(in crate::ide) struct PortTable {
    /// Only ports that the loop uses.
    ports: Vec<Port>,
    /// The least busy ports, when there is no room for them all.
    #[serde(skip)]
    ports_left_out: Vec<Port>,
    rows: Vec<InstructionPorts>,
    /// The instructions of a long loop that have no row. The totals count them.
    left_out: usize,
}

#[derive(Serialize)]
struct Port {
    name: String,
    total: Cycles,
    busiest: bool,
}

#[derive(Serialize)]
struct InstructionPorts {
    #[serde(serialize_with = "as_index")]
    line: Line,
    text: String,
    /// One for each of the table's ports.
    cycles: Vec<Cycles>,
    /// `carried`, `fused`, `unknown` or nothing.
    note: &'static str,
}

impl PortTable {
    pub fn of(found: Loop, most_rows: usize, most_ports: usize) -> PortTable {
        let cost = found.cost;
        let used = (0..cost.port_totals.len()).filter(|&port| cost.port_totals[port] >= NEGLIGIBLE);
        let mut used: Vec<usize> = used.collect();
        used.sort_by_key(|&port| Reverse(rank(cost.port_totals[port])));
        let least_used = used.split_off(used.len().min(most_ports));
        used.sort_unstable();
        let port = |&port: &usize| Port {
            name: found.code.core.ports[port].clone(),
            total: cost.port_totals[port],
            busiest: cost.busiest_ports.contains(port),
        };
        let row = |place: usize| {
            let (step, costed) = (&cost.steps[place], &found.instruction(place).costed);
            let on_port = |port: &usize| {
                let share = step.ports.iter().find(|(used, _)| used == port);
                share.map_or(0.0, |&(_, cycles)| cycles)
            };
            InstructionPorts {
                line: found.written_line(place),
                text: tables::cell(&costed.text),
                cycles: used.iter().map(on_port).collect(),
                note: match () {
                    () if costed.cost.is_err() => "unknown",
                    () if step.carried => CARRIED,
                    () if step.fused => "fused",
                    () => "",
                },
            }
        };
        PortTable {
            ports: used.iter().map(port).collect(),
            ports_left_out: least_used.iter().map(port).collect(),
            rows: telling_places(found, most_rows).map(row).collect(),
            left_out: found.body.len().saturating_sub(most_rows),
        }
    }

    /// The instruction stands last, so that a narrow hover cuts text and not figures.
    pub(super) fn markdown(&self) -> String {
        let line = |first: String, cells: Vec<String>, last: String| {
            [vec![first], cells, vec![last]].concat()
        };
        let cell = |&cycles: &Cycles| match cycles {
            ..NEGLIGIBLE => "·".to_owned(),
            _ => numbers::cycles(cycles),
        };
        let names = self.ports.iter().map(|port| port.name.clone()).collect();
        let mut rows = vec![line("line".into(), names, String::new())];
        rows.extend(self.rows.iter().map(|row| {
            let (mark, text) = match row.note {
                "" => ("", row.text.clone()),
                CARRIED => ("*", row.text.clone()),
                note => ("", format!("{} ({note})", row.text)),
            };
            let cells = row.cycles.iter().map(cell).collect();
            line(format!("{}{mark}", row.line), cells, text)
        }));
        let totals = self.ports.iter().map(|port| cell(&port.total)).collect();
        let rest = match self.left_out {
            0 => String::new(),
            left_out => format!("with {left_out} more that bear less on the limit"),
        };
        rows.push(line("total".into(), totals, rest));
        let is_marked = self.rows.iter().any(|row| row.note == CARRIED);
        let legend = if is_marked { r"; \* is carried" } else { "" };
        let table = markdown::table(&rows);
        let mut markdown = format!("**Ports**, in cycles per iteration{legend}\n\n{table}");
        if !self.ports_left_out.is_empty() {
            let total = |port: &Port| format!("{} {}", port.name, cell(&port.total));
            let totals: Vec<String> = self.ports_left_out.iter().map(total).collect();
            markdown += &format!("\n\nOther ports: {}.", markdown::escape(&totals.join(", ")));
        }
        markdown
    }
}

/// For sorting: figures that are written alike rank alike.
fn rank(cycles: Cycles) -> u64 {
    (cycles * 100.0).round() as u64
}

/// The places in the body that bear most on the loop's limit, in program order.
fn telling_places(found: Loop, most: usize) -> impl Iterator<Item = usize> {
    let weight = |&place: &usize| {
        let step = &found.cost.steps[place];
        let on_chain = step.carried && found.cost.bottleneck == Bound::Latency;
        Reverse((on_chain, rank(step.on_busiest_ports)))
    };
    let mut places: Vec<usize> = (0..found.body.len()).collect();
    places.sort_by_key(weight);
    places.truncate(most);
    places.sort_unstable();
    places.into_iter()
}

/// The panel is sent over LSP, where lines count from 0.
fn as_index<S: serde::Serializer>(line: &Line, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_u32(line.index())
}
