//! The JSON report. Outside programs rely on it: add fields, but never change or drop one.

use std::collections::BTreeMap;
use std::fmt::Display;

use serde::{Serialize, Serializer};
use serde_json::{Map, Value, json};

use super::{FileReport, gpu_json, known, source_loops};
use crate::analysis::assembly::LineCost;
use crate::analysis::wording::{self, rounded};
use crate::analysis::{CompiledLine, Kernel, Loop};
use crate::cpu::{Bound, Chain, Cycles};
use crate::source::{Diagnostic, Doubt, Line, Note, Text};
use crate::toolchain::map_in_parallel;

pub(in crate::cli) const VERSION: u32 = 1;
pub(super) const CLOSING: &str = "\n  ]\n}\n";
/// The entries of this many loops are made at once, on all cores.
const LOOPS_AT_ONCE: usize = 64;

/// A list under its name, with the format's version. An entry is a value, or JSON text.
pub(in crate::cli) fn document(name: &str, entries: impl IntoIterator<Item: Display>) -> String {
    let entries = entries.into_iter();
    let entries = Vec::from_iter(entries.map(|entry| indented(&format!("\n{entry:#}"))));
    super::escape::json(opening(name) + &entries.join(",") + CLOSING)
}

pub(super) fn opening(name: &str) -> String {
    format!("{{\n  \"version\": {VERSION},\n  \"{name}\": [")
}

pub(super) fn indented(entry: &str) -> String {
    entry.replace('\n', "\n    ")
}

pub(in crate::cli) fn file(file: &FileReport) -> String {
    serde_json::to_string_pretty(&entry(file)).expect("all keys are strings")
}

/// Its long lists are made as they are written: a tree of values takes ten times their memory.
pub(super) fn entry(file: &FileReport) -> impl Serialize {
    #[derive(Serialize)]
    struct Entry<'a> {
        path: &'a str,
        kernels: Value,
        #[serde(serialize_with = "loops")]
        loops: &'a FileReport,
        profile: Vec<Value>,
        recording: Option<Value>,
        #[serde(serialize_with = "diagnostics_of")]
        diagnostics: &'a FileReport,
    }
    Entry {
        path: &file.path,
        kernels: file.kernels().map(|it| kernel_in(file, it)).collect(),
        loops: file,
        profile: file
            .profile()
            .map(super::profile::entries)
            .unwrap_or_default(),
        recording: file.profile().map(super::profile::recording),
        diagnostics: file,
    }
}

fn loops<Format: Serializer>(
    file: &FileReport,
    format: Format,
) -> Result<Format::Ok, Format::Error> {
    let entries = |loops: &[Loop]| map_in_parallel(loops, 2, |found| found.briefly(a_loop));
    let (loops, of_gpus) = (file.loops(), file.gpu_loops().map(gpu_json::a_loop));
    format.collect_seq(loops.chunks(LOOPS_AT_ONCE).flat_map(entries).chain(of_gpus))
}

fn diagnostics_of<Format: Serializer>(
    file: &FileReport,
    format: Format,
) -> Result<Format::Ok, Format::Error> {
    let entry = |it: &Diagnostic| diagnostic(&file.path, &file.text, it);
    format.collect_seq(file.diagnostics().iter().map(entry))
}

fn kernel_in(file: &FileReport, found: Kernel) -> Value {
    let mut entry = kernel(found);
    if let Some(code) = file.reports.iter().find_map(|report| report.gpu_code()) {
        entry["lines"] = gpu_json::kernel_lines(found, code);
    }
    entry
}

pub(in crate::cli) fn kernel(kernel: Kernel) -> Value {
    let resources = kernel.resources;
    let line = |line: &CompiledLine| {
        json!({
            "line": line.line,
            "instructions": line.instructions,
            "live_vgprs": line.live_vgprs,
        })
    };
    json!({
        "name": kernel.name,
        "symbol": kernel.symbol,
        "line": kernel.range.start.line,
        "target": kernel.target,
        "compiler": kernel.compilation.compiler,
        "device": kernel.compilation.device,
        "platform": kernel.compilation.platform,
        "build_options": kernel.compilation.options,
        "vgprs": resources.vgprs,
        "agprs": resources.agprs,
        "sgprs": resources.sgprs,
        "lds_bytes": resources.lds_bytes,
        "scratch_bytes": resources.scratch_bytes,
        "vgpr_spills": resources.vgpr_spills,
        "sgpr_spills": resources.sgpr_spills,
        "occupancy": resources.occupancy,
        "max_occupancy": resources.max_occupancy,
        "limiters": kernel.usage.model.as_ref().map(|model| model.limiters()),
        "next_step": kernel.next_step(),
        "max_work_group_size": resources.max_work_group_size,
        "wave_size": resources.wave_size,
        "code_bytes": resources.code_bytes,
        "caveats": Doubt::caveats(&kernel.doubts),
        "lines_are_ptx": kernel.usage.listing.is_ptx(),
        "lines": kernel.lines.iter().map(line).collect::<Value>(),
    })
}

fn a_loop(found: Loop) -> Value {
    let cost = found.cost;
    let chain = |chain| a_chain(found, chain);
    let path = found
        .doubts
        .iter()
        .find(|it| matches!(it, Doubt::Branches(_)));
    let mut entry = json!({
        "label": found.label(),
        "function": found.function,
        "kind": gpu_json::loop_kind(found.kind),
        "first_line": found.first_line(),
        "last_line": found.last_line,
        "cpu": found.code.core.name,
        "profile_share": found.share,
        "instructions": found.body.len(),
        "unknown_instructions": found.unknown_instructions(),
        "micro_ops": cost.micro_ops,
        "cycles": known(found, cost.cycles),
        "bottleneck": bound_key(cost.bottleneck),
        "bounds": {
            "ports": known(found, cost.bounds.ports),
            "latency": known(found, cost.bounds.latency),
            "front_end": known(found, cost.bounds.front_end),
        },
        "caveats": Doubt::caveats(&found.doubts),
        "ports": ports(found, cost.port_totals.iter().copied().enumerate()),
        "critical_path": chain(&cost.critical_path),
        "carried_chains": cost.carried.iter().map(chain).collect::<Value>(),
        "assumptions": path.map(wording::doubt).into_iter().chain(cost.assumptions.iter().map(wording::assumption)).collect::<Vec<_>>(),
        "advice": found.advice().map(|advice| wording::advice(advice, found)),
    });
    if let Some(cycles) = cost.bounds.scheduler {
        entry["bounds"][bound_key(Bound::Scheduler)] = rounded(cycles).into();
    }
    if let Some(binary) = &found.in_binary {
        entry["symbol"] = json!(Some(&found.symbol).filter(|it| !it.is_empty()));
        entry["address"] = binary.address.into();
        entry["member"] = json!(binary.member);
        entry["source_file"] = json!(binary.source_file.as_ref().map(|it| it.to_string_lossy()));
    }
    for (name, value) in
        (found.source().into_iter()).flat_map(|it| source_loops::json_fields(found, it))
    {
        entry[name] = value;
    }
    entry["measured_cycles"] = found.measured_cycles().map(rounded).into();
    if let Some(reason) = wording::why_not_timed(found) {
        entry["not_measured"] = reason.into();
    }
    entry["lines"] = loop_lines(found);
    entry
}

pub(super) fn bound_key(bound: Bound) -> &'static str {
    match bound {
        Bound::Ports => "ports",
        Bound::Latency => "latency",
        Bound::FrontEnd => "front_end",
        Bound::Scheduler => "scheduler",
    }
}

fn a_chain(found: Loop, chain: &Chain) -> Value {
    let lines = chain
        .links
        .iter()
        .map(|link| found.written_line(link.index));
    json!({
        "cycles": rounded(chain.cycles),
        "via": Some(chain.via).filter(|via| !via.is_empty()),
        "iterations": chain.iterations,
        "lines": lines.collect::<Vec<_>>(),
    })
}

/// An entry for each line. A line of several instructions, as a macro's is, has their joint cost.
fn loop_lines(found: Loop) -> Value {
    let mut steps_by_line: BTreeMap<Line, Vec<usize>> = BTreeMap::new();
    for step in 0..found.body.len() {
        steps_by_line
            .entry(found.instruction(step).range.start.line)
            .or_default()
            .push(step);
    }
    let entry = |(line, steps): (Line, Vec<usize>)| {
        let indexes = Vec::from_iter(steps.iter().map(|&step| found.body[step]));
        let cost = LineCost::of(found.code, &indexes);
        // A line has no caveats here, so it has no figures where they would leave something out.
        let whole = |cycles: Option<Cycles>| cycles.filter(|_| cost.unknown == 0);
        let in_loop = || steps.iter().map(|&step| &found.cost.steps[step]);
        json!({
            "line": line,
            "instructions": steps.len(),
            "cycles": whole(cost.throughput.value).map(rounded),
            "latency": whole(cost.latency.value).map(whole_or_rounded),
            "ports": ports(found, in_loop().flat_map(|step| step.ports.iter().copied())),
            "carried": in_loop().any(|step| step.carried),
        })
    };
    steps_by_line.into_iter().map(entry).collect()
}

fn ports(found: Loop, uses: impl Iterator<Item = (usize, Cycles)>) -> Map<String, Value> {
    let mut totals = vec![0.0; found.code.core.ports.len()];
    for (port, cycles) in uses {
        totals[port] += cycles;
    }
    let named = found
        .code
        .core
        .ports
        .iter()
        .zip(totals.into_iter().map(rounded));
    named
        .filter(|&(_, cycles)| cycles > 0.0)
        .map(|(name, cycles)| (name.to_string(), cycles.into()))
        .collect()
}

pub(in crate::cli) fn diagnostics<'a>(
    path: &str,
    text: &Text,
    diagnostics: impl IntoIterator<Item = &'a Diagnostic>,
) -> Value {
    let entry = |it| diagnostic(path, text, it);
    diagnostics.into_iter().map(entry).collect()
}

fn diagnostic(path: &str, text: &Text, diagnostic: &Diagnostic) -> Value {
    let note = |note: &Note| {
        json!({
            "path": note.path.as_ref().map_or(path.into(), |path| path.to_string_lossy()),
            "line": note.range.start.line,
            "message": note.message,
        })
    };
    json!({
        "path": path,
        "line": diagnostic.range.start.line,
        "column": super::column(text, diagnostic.range.start),
        "severity": diagnostic.severity,
        "code": diagnostic.code.name(),
        "message": diagnostic.message,
        "notes": diagnostic.notes.iter().map(note).collect::<Value>(),
    })
}

fn whole_or_rounded(cycles: Cycles) -> Value {
    match rounded(cycles) {
        whole if whole.fract() == 0.0 => (whole as u64).into(),
        other => other.into(),
    }
}
