//! A loop's cycles by instruction and port, for the hover and the panel.

use std::cmp::Reverse;

use serde::Serialize;

use super::tables::HOVER_WIDTH;
use crate::analysis::wording::{names, numbers};
use crate::analysis::{Loop, PortColumn, PortColumns, PortKind};
use crate::cpu::Cycles;
use crate::ide::markdown;
use crate::source::Line;

/// How much a table may hold. Widths count characters.
pub(in crate::ide) struct Room {
    pub rows: usize,
    pub ports_width: usize,
    pub instruction_width: usize,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(in crate::ide) struct PortTable {
    /// Only ports that the loop uses, by kind.
    pub ports: Vec<Port>,
    /// The least busy ports, when there is no room for them all.
    pub other_ports: Vec<Port>,
    pub rows: Vec<InstructionPorts>,
    /// The instructions of a long loop that have no row. The totals count them.
    pub left_out: usize,
}

#[derive(Serialize)]
pub(in crate::ide) struct Port {
    pub name: String,
    pub kind: PortKind,
    pub total: Cycles,
    pub busiest: bool,
}

#[derive(Serialize)]
pub(in crate::ide) struct InstructionPorts {
    #[serde(serialize_with = "as_index")]
    pub line: Line,
    pub text: String,
    /// One for each of the table's ports.
    pub cycles: Vec<Cycles>,
    pub note: Note,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(in crate::ide) enum Note {
    Unknown,
    Carried,
    Fused,
    #[serde(rename = "")]
    None,
}

impl Room {
    /// The line's number and its mark take the rest of a hover's width.
    pub const HOVER: Room = Room {
        rows: 32,
        ports_width: HOVER_WIDTH - 28,
        instruction_width: 22,
    };
}

impl PortTable {
    pub fn of(found: Loop, room: Room) -> PortTable {
        let columns = PortColumns::of(found, room.ports_width, column_width);
        let width = room.instruction_width + room.ports_width.saturating_sub(columns.width);
        let port = |column: &PortColumn| Port {
            name: column.name.clone(),
            kind: column.kind,
            total: column.total,
            busiest: column.is_busiest,
        };
        let row = |place: usize| InstructionPorts {
            line: found.written_line(place),
            text: names::instruction(found.instruction(place), width),
            cycles: columns.shown.iter().map(|it| it.cycles[place]).collect(),
            note: match () {
                () if found.instruction(place).costed.cost.is_err() => Note::Unknown,
                () if found.is_on_limiting_chain(place) => Note::Carried,
                () if found.cost.steps[place].fused => Note::Fused,
                () => Note::None,
            },
        };
        PortTable {
            ports: columns.shown.iter().map(port).collect(),
            other_ports: columns.left_out.iter().map(port).collect(),
            rows: telling_places(found, room.rows).map(row).collect(),
            left_out: found.body.len().saturating_sub(room.rows),
        }
    }

    pub fn markdown(&self) -> String {
        let marks = [
            (Note::Carried, "*", "carried"),
            (Note::Fused, "+", "fused"),
            (Note::Unknown, "?", "unknown"),
        ];
        let names = self.ports.iter().map(|port| port.name.clone());
        let mut rows = vec![Vec::from_iter(
            ["line".into(), String::new()].into_iter().chain(names),
        )];
        for row in &self.rows {
            let mark = marks
                .iter()
                .find(|it| it.0 == row.note)
                .map_or("", |it| it.1);
            let start = [format!("{}{mark}", row.line), row.text.clone()];
            rows.push(
                start
                    .into_iter()
                    .chain(row.cycles.iter().map(cell))
                    .collect(),
            );
        }
        let total = match self.left_out {
            0 => "total".to_owned(),
            left_out => format!("total, with {left_out} more"),
        };
        let totals = self.ports.iter().map(|port| cell(&port.total));
        rows.push([String::new(), total].into_iter().chain(totals).collect());
        let used = marks
            .iter()
            .filter(|it| self.rows.iter().any(|row| row.note == it.0));
        let legend = String::from_iter(used.map(|(_, mark, word)| format!("; `{mark}` is {word}")));
        let table = markdown::tight_table(&rows);
        let mut markdown = format!("**Ports**, in cycles per iteration{legend}\n\n{table}");
        if !self.other_ports.is_empty() {
            let total = |port: &Port| format!("{} {}", port.name, numbers::cycles(port.total));
            let totals: Vec<String> = self.other_ports.iter().map(total).collect();
            markdown += &format!("\n\nOther ports: {}.", markdown::escape(&totals.join(", ")));
        }
        markdown
    }
}

/// Without the zero of `0.25`, so that more ports fit.
fn cell(&cycles: &Cycles) -> String {
    match cycles > 0.0 {
        true => numbers::cycles(cycles).trim_start_matches('0').to_owned(),
        false => "·".to_owned(),
    }
}

fn column_width(column: &PortColumn) -> usize {
    let cells = column.cycles.iter().chain([&column.total]);
    let widths = cells.map(|cycles| cell(cycles).chars().count());
    widths.fold(column.name.len(), usize::max) + 1
}

/// The places in the body that bear most on the loop's limit, in program order.
fn telling_places(found: Loop, most: usize) -> impl Iterator<Item = usize> {
    let weight = |&place: &usize| {
        let on_ports = (found.cost.steps[place].on_busiest_ports * 100.0).round() as u64;
        Reverse((found.is_on_limiting_chain(place), on_ports))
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
