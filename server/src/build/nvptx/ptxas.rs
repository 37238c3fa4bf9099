//! What `ptxas -v` prints, which NVIDIA's OpenCL driver also puts in its build log.

use std::collections::HashMap;

use crate::build::message::Message;
use crate::gpu::nvidia::{Multiprocessor, WARP_SIZE};
use crate::gpu::{CompiledKernel, GroupSize, Location, Occupancy, Resources};
use crate::gpu::{Machine, Usage};
use crate::source::{Code, Line, Position, Severity};

/// For a kernel that states no size.
const DEFAULT_BLOCK_SIZE: u32 = 256;
const MOST_MESSAGES: usize = 200;

/// By symbol.
pub(in crate::build) fn resources(log: &str) -> HashMap<String, Resources> {
    let mut kernels: HashMap<String, Resources> = HashMap::new();
    // A kernel's callees may be listed between its start and its registers.
    let (mut kernel, mut function) = ("", "");
    for line in log.lines() {
        let before = |unit: &str| -> Option<u32> {
            line.split_once(unit)?
                .0
                .rsplit([' ', '+'])
                .next()?
                .parse()
                .ok()
        };
        if let Some((_, rest)) = line.split_once("Compiling entry function '") {
            kernel = rest.split('\'').next().unwrap_or(rest);
        } else if let Some((_, name)) = line.split_once("Function properties for ") {
            function = name.trim();
        } else if let Some(frame) = before(" bytes stack frame").filter(|_| function == kernel) {
            let resources = kernels.entry(kernel.to_owned()).or_default();
            resources.scratch_bytes = Some(frame);
            resources.vgpr_spills = before(" bytes spill stores").map(|bytes| bytes.div_ceil(4));
        } else if let Some(registers) = before(" registers").filter(|_| line.contains("Used ")) {
            let resources = kernels.entry(kernel.to_owned()).or_default();
            resources.vgprs = Some(registers);
            resources.lds_bytes = before(" bytes smem").or(Some(0));
            resources.scratch_bytes = resources
                .scratch_bytes
                .max(before(" bytes cumulative stack"));
            resources.barriers = before(" barriers");
            resources.wave_size = Some(WARP_SIZE);
        }
    }
    kernels
}

/// A kernel with its occupancy, which ptxas does not tell.
pub(in crate::build) fn kernel(
    symbol: &str,
    mut resources: Resources,
    target: &str,
    group_size: GroupSize,
) -> CompiledKernel {
    let stated = match group_size {
        GroupSize::Required(size) | GroupSize::AtMost(size) => Some(size),
        GroupSize::Open => None,
    };
    resources.max_work_group_size = stated;
    let machine = Multiprocessor::of(target);
    resources.max_occupancy = machine.as_ref().map(|machine| machine.most_warps);
    let size = stated.unwrap_or(DEFAULT_BLOCK_SIZE);
    let model = machine
        .zip(resources.vgprs)
        .map(|(machine, vgprs)| Occupancy {
            machine: Machine::Nvidia(machine),
            usage: Usage {
                vgprs,
                sgprs: 0,
                lds_bytes: resources.lds_bytes.unwrap_or(0),
                barriers: resources.barriers.unwrap_or(0),
                work_group_sizes: size..=size,
            },
        });
    resources.occupancy = model.as_ref().map(Occupancy::waves);
    CompiledKernel {
        symbol: symbol.to_owned(),
        resources,
        model,
        group_size,
        ..CompiledKernel::default()
    }
}

/// Reads `ptxas k.ptx, line 5; error   : text`. The lines are those of the PTX.
pub(super) fn messages(log: &str) -> Vec<Message> {
    let message = |line: &str| {
        let (head, text) = line.strip_prefix("ptxas")?.split_once(": ")?;
        let severity = match head.split_whitespace().last()? {
            "error" | "fatal" if !text.contains("aborted due to errors") => Severity::Error,
            // With `-G`, ptxas passes over the `-lineinfo` that the user never asked for.
            "warning" if !text.contains("--generate-line-info") => Severity::Warning,
            _ => return None,
        };
        let number = head
            .split_once(", line ")
            .and_then(|(_, rest)| rest.split(';').next()?.parse::<u32>().ok());
        let location = number.map(|number| Location {
            file: None,
            position: Position {
                line: Line::from_number(number).unwrap_or(Line::FIRST),
                column: 0,
            },
        });
        Some(Message {
            location,
            ..Message::new(severity, Code::Compiler, text.trim())
        })
    };
    log.lines()
        .filter_map(message)
        .take(MOST_MESSAGES)
        .collect()
}

/// `ptxas 13.2.51` from the answer of one of NVIDIA's tools to `--version`.
pub(super) fn version(tool: &str, answer: &str) -> String {
    let number = answer
        .split_once(", V")
        .and_then(|(_, rest)| rest.split_whitespace().next());
    number.map_or(tool.into(), |number| format!("{tool} {number}"))
}

/// 92 from the answer to `--list-version` that ends with `9.2`, and 0 from none.
pub(super) fn newest_ptx(answer: &str) -> u32 {
    let numbers = answer.split_whitespace().filter(|word| word.len() <= 4);
    numbers
        .filter_map(|word| word.replace('.', "").parse().ok())
        .max()
        .unwrap_or(0)
}
