//! CSV: a row for each kernel and target, and for each loop and core. New columns go at the end.

use std::borrow::Cow;

use super::{FileReport, escape, gpu_json, json, known, source_loops};
use crate::analysis::wording::source_loops::role_name;
use crate::analysis::wording::{caveat_names, rounded, why_not_timed};
use crate::analysis::{GpuLoop, Kernel, Unit};

pub(in crate::cli) const KERNEL_COLUMNS: [&str; 16] = [
    "name",
    "line",
    "target",
    "caveats",
    "vgprs",
    "agprs",
    "sgprs",
    "lds_bytes",
    "scratch_bytes",
    "vgpr_spills",
    "sgpr_spills",
    "occupancy",
    "device",
    "platform",
    "compiler",
    "build_options",
];

/// A loop fills the first of the kernels' columns too.
const SHARED_COLUMNS: usize = 4;

const LOOP_COLUMNS: [&str; 17] = [
    "function",
    "last_line",
    "instructions",
    "unknown_instructions",
    "cycles",
    "bottleneck",
    "ports",
    "latency",
    "front_end",
    "scheduler",
    "address",
    "source_file",
    "role",
    "elements",
    "cycles_per_element",
    "measured_cycles",
    "not_measured",
];

pub(in crate::cli) fn header() -> String {
    record(
        ["path", "kind"]
            .into_iter()
            .chain(KERNEL_COLUMNS)
            .chain(LOOP_COLUMNS),
    )
}

pub(in crate::cli) fn file(file: &FileReport) -> String {
    let start = |kind: &str| [file.path.clone(), kind.into()].into_iter();
    let blanks = |count| std::iter::repeat_n(String::new(), count);
    let mut text: String = file
        .kernels()
        .map(|kernel| {
            record(
                start("kernel")
                    .chain(kernel_cells(kernel))
                    .chain(blanks(LOOP_COLUMNS.len())),
            )
        })
        .collect();
    for found in file.loops() {
        let (cost, binary) = (found.cost, found.in_binary.as_ref());
        let shared = shared_cells(&found);
        let own: [String; LOOP_COLUMNS.len()] = [
            found.function.clone().unwrap_or_default(),
            found.last_line.to_string(),
            found.body.len().to_string(),
            found.unknown_instructions().to_string(),
            figure(known(found, cost.cycles)),
            json::bound_key(cost.bottleneck).into(),
            figure(known(found, cost.bounds.ports)),
            figure(known(found, cost.bounds.latency)),
            figure(known(found, cost.bounds.front_end)),
            figure(
                cost.bounds
                    .scheduler
                    .and_then(|cycles| known(found, cycles)),
            ),
            figure(binary.map(|it| format!("{:#x}", it.address))),
            figure(binary.and_then(|it| Some(it.source_file.as_ref()?.display()))),
            figure(found.source().map(|it| role_name(it.role))),
            figure(found.source().and_then(|it| it.elements)),
            figure(source_loops::cycles_per_element(found)),
            figure(found.measured_cycles().map(rounded)),
            why_not_timed(found).unwrap_or_default(),
        ];
        text += &record(
            start("loop")
                .chain(shared)
                .chain(blanks(KERNEL_COLUMNS.len() - SHARED_COLUMNS))
                .chain(own),
        );
    }
    text.extend(file.gated_gpu_loops().map(|found| {
        let shared = shared_cells(&found).into_iter();
        let own = gpu_loop_cells(found)
            .into_iter()
            .chain(blanks(LOOP_COLUMNS.len()));
        let cells = start("loop")
            .chain(shared)
            .chain(blanks(KERNEL_COLUMNS.len() - SHARED_COLUMNS));
        record(cells.chain(own.take(LOOP_COLUMNS.len())))
    }));
    text
}

fn shared_cells(unit: &Unit) -> [String; SHARED_COLUMNS] {
    [
        unit.name.clone(),
        unit.first_line().to_string(),
        unit.target.clone(),
        caveat_names(&unit.doubts),
    ]
}

/// A GPU's loop fills only the first of the loops' columns.
fn gpu_loop_cells(found: GpuLoop) -> [String; 7] {
    [
        found.function.clone().unwrap_or_default(),
        found.last_line.to_string(),
        found.body.len().to_string(),
        found.unknown_instructions().to_string(),
        figure(found.cycles().value.map(rounded)),
        gpu_json::limit_key(found.limit()).into(),
        figure(found.pass.busiest().map(|(_, busy)| busy)),
    ]
}

pub(in crate::cli) fn kernel_cells(kernel: Kernel) -> [String; KERNEL_COLUMNS.len()] {
    let resources = kernel.resources;
    // Only blanks and quotes need quoting here; a shell's rules would quote every `=`.
    let quoted = |option: &String| match option.contains([' ', '\t', '"', '\'', '\\']) {
        true => shlex::try_quote(option).map_or_else(|_| option.clone(), Cow::into_owned),
        false => option.clone(),
    };
    [
        kernel.name.clone(),
        kernel.range.start.line.to_string(),
        kernel.target.clone(),
        caveat_names(&kernel.doubts),
        figure(resources.vgprs),
        figure(resources.agprs),
        figure(resources.sgprs),
        figure(resources.lds_bytes),
        figure(resources.scratch_bytes),
        figure(resources.vgpr_spills),
        figure(resources.sgpr_spills),
        figure(resources.occupancy),
        kernel.compilation.device.clone().unwrap_or_default(),
        kernel.compilation.platform.clone().unwrap_or_default(),
        kernel.compilation.compiler.clone(),
        kernel
            .compilation
            .options
            .iter()
            .map(quoted)
            .collect::<Vec<_>>()
            .join(" "),
    ]
}

fn figure(figure: Option<impl ToString>) -> String {
    figure.map(|figure| figure.to_string()).unwrap_or_default()
}

pub(in crate::cli) fn record(cells: impl IntoIterator<Item: AsRef<str>>) -> String {
    let mut writer = csv::Writer::from_writer(Vec::new());
    let cells = cells
        .into_iter()
        .map(|cell| as_text(&escape::plain(cell.as_ref())));
    writer
        .write_record(cells)
        .expect("one record goes into memory");
    String::from_utf8_lossy(&writer.into_inner().expect("memory takes a flush")).into_owned()
}

/// Keeps a spreadsheet from taking text for a formula. Build options get a blank in front, so that
/// they still serve as a command line.
fn as_text(cell: &str) -> String {
    let is_option = |rest: &str| {
        rest.starts_with(|letter: char| letter.is_ascii_alphabetic()) && !rest.contains(['(', '|'])
    };
    match cell.split_at_checked(1) {
        _ if cell == "-" || cell.parse::<f64>().is_ok() => cell.into(),
        Some(("-", rest)) if is_option(rest) => format!(" {cell}"),
        Some(("=" | "+" | "-" | "@" | "\t" | "\r", _)) => format!("'{cell}"),
        _ => cell.into(),
    }
}
