//! The parts of the JSON report on the code of AMD's GPUs.

use serde_json::{Map, Value, json};

use crate::analysis::amdgpu::{GpuCode, LineFigures};
use crate::analysis::wording::{self, amdgpu, rounded};
use crate::analysis::{GpuLoop, Kernel, UnitKind};
use crate::gpu::timing::{Limit, Resource, Work};
use crate::source::{Doubt, Line};

/// It has every field of a CPU's loop, so that a program can read both alike. Units stand for ports.
pub(super) fn a_loop(found: GpuLoop) -> Value {
    let cycles = found.cycles().value;
    let known = |value: f64| cycles.map(|_| rounded(value));
    let path = found
        .doubts
        .iter()
        .find(|it| matches!(it, Doubt::Branches(_)));
    let assumptions = path
        .map(wording::doubt)
        .into_iter()
        .chain(amdgpu::assumptions(found));
    let lines = found.by_line().into_iter().map(|(line, statements)| {
        let mut figures = found.code.figures(&statements);
        // In compiled code, waits are for instructions that have no line of their own.
        figures.awaited.retain(|_| !found.is_compiled());
        a_line(found.code, line, &figures)
    });
    json!({
        "label": found.label(),
        "function": found.function,
        "kind": loop_kind(found.kind),
        "first_line": found.first_line(),
        "last_line": found.last_line,
        "cpu": null,
        "target": found.target,
        "address": found.code.program().statement(found.body[0]).address.get(),
        "instructions": found.body.len(),
        "unknown_instructions": found.unknown_instructions(),
        "micro_ops": found.body.len(),
        "cycles": cycles.map(rounded),
        "bottleneck": limit_key(found.limit()),
        "bounds": {
            "ports": found.pass.busiest().map(|(_, busy)| busy),
            "latency": found.waves.value.and_then(|waves| known(found.pass.alone / f64::from(waves.max(1)))),
            "front_end": null,
        },
        "cycles_alone": known(found.pass.alone),
        "waves": found.waves.value,
        "waves_to_hide_latency": found.pass.waves_to_hide_latency(),
        "caveats": Doubt::caveats(&found.doubts),
        "ports": units(&found.pass.work),
        "critical_path": null,
        "carried_chains": [],
        "assumptions": assumptions.collect::<Vec<_>>(),
        "advice": null,
        "lines": lines.collect::<Value>(),
    })
}

/// The lines of a kernel that is written in assembly.
pub(super) fn kernel_lines(kernel: Kernel, code: &GpuCode) -> Value {
    let groups = code.given_by(kernel.first_line(), kernel.last_line);
    let entry = |ids: &Vec<_>| a_line(code, code.line_of(ids[0]), &code.figures(ids));
    groups.iter().map(entry).collect()
}

/// A line has no caveats, so it has no cycles where they would leave something out.
fn a_line(code: &GpuCode, line: Line, figures: &LineFigures) -> Value {
    let whole = |cycles: u32| (figures.unknown == 0).then_some(cycles);
    let busiest = figures.work.ranked().first().map(|&(_, busy)| busy);
    json!({
        "line": line,
        "instructions": figures.instructions,
        "cycles": whole(busiest.unwrap_or(figures.issue)),
        "issue_cycles": whole(figures.issue),
        "latency": figures.only.map(|it| it.latency).filter(|&it| it > 0),
        "ports": units(&figures.work),
        "live_vgprs": figures.live.vgprs,
        "live_agprs": figures.live.agprs,
        "live_sgprs": figures.live.sgprs,
        "waits_for": code.awaited_lines(figures),
    })
}

fn units(work: &Work) -> Map<String, Value> {
    let entry = |(unit, busy): (Resource, u32)| (limit_key(Limit::Unit(unit)).into(), busy.into());
    work.ranked().into_iter().map(entry).collect()
}

pub(super) fn limit_key(limit: Limit) -> &'static str {
    match limit {
        Limit::Unit(Resource::Matrix) => "matrix",
        Limit::Unit(Resource::Vector) => "valu",
        Limit::Unit(Resource::Transcendental) => "trans",
        Limit::Unit(Resource::Lds) => "lds",
        Limit::Unit(Resource::VectorMemory) => "vmem",
        Limit::Unit(Resource::Scalar) => "scalar",
        Limit::Unit(Resource::Branch) => "branch",
        Limit::Unit(Resource::Export) => "export",
        Limit::Latency => "latency",
    }
}

pub(super) fn loop_kind(kind: UnitKind) -> &'static str {
    match kind {
        UnitKind::Region => "region",
        UnitKind::File => "file",
        _ => "loop",
    }
}
