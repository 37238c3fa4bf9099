//! A loop of GPU code in the report panel, where its units take the place of a CPU's ports.

use crate::analysis::wording::loops::NamedBound;
use crate::analysis::wording::names::shortened;
use crate::analysis::wording::{amdgpu, counted};
use crate::analysis::{GpuLoop, PortKind};
use crate::gpu::timing::{Limit, Resource};
use crate::ide::assembly::{InstructionPorts, Note, Port, PortTable, Room};

pub(in crate::ide) fn bounds(found: GpuLoop) -> Vec<NamedBound> {
    let of_unit = found.pass.busiest().map(|(unit, busy)| NamedBound {
        name: amdgpu::resource(unit).into(),
        cycles: busy.into(),
        limits: found.limit() != Limit::Latency,
    });
    let of_latency = found.waves.value.map(|waves| NamedBound {
        name: format!("latency, over {}", counted(waves, "wave")),
        cycles: found.pass.alone / f64::from(waves.max(1)),
        limits: found.limit() == Limit::Latency,
    });
    of_unit.into_iter().chain(of_latency).collect()
}

pub(in crate::ide) fn unit_table(found: GpuLoop, room: Room) -> PortTable {
    let mut units = found.pass.work.ranked();
    units.sort_by_key(|&(unit, _)| (kind(unit), unit));
    let port = |&(unit, total): &(Resource, u32)| Port {
        name: amdgpu::resource(unit).into(),
        kind: kind(unit),
        total: total.into(),
        busiest: found.pass.busiest() == Some((unit, total)),
    };
    let row = |(place, &id)| {
        let figures = found.code.figures(&[id]);
        let words = found.code.program().statement_text(id).split_whitespace();
        InstructionPorts {
            line: found.line_at(place),
            text: shortened(Vec::from_iter(words).join(" "), room.instruction_width),
            cycles: units
                .iter()
                .map(|&(unit, _)| figures.work[unit].into())
                .collect(),
            note: if figures.unknown > 0 {
                Note::Unknown
            } else {
                Note::None
            },
        }
    };
    PortTable {
        ports: units.iter().map(port).collect(),
        other_ports: Vec::new(),
        rows: found
            .body
            .iter()
            .enumerate()
            .take(room.rows)
            .map(row)
            .collect(),
        left_out: found.body.len().saturating_sub(room.rows),
    }
}

fn kind(unit: Resource) -> PortKind {
    match unit {
        Resource::Matrix | Resource::Vector | Resource::Transcendental => PortKind::Vector,
        Resource::Scalar | Resource::Branch => PortKind::Integer,
        Resource::Lds | Resource::VectorMemory | Resource::Export => PortKind::Memory,
    }
}
