//! What xtask calls. The machine's CPU, SDKs and user settings play no part in the results.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Result, anyhow};
use serde::de::DeserializeOwned;

pub use crate::asm::instruction::Role;
pub use crate::asm::x86::sample;
use crate::asm::{self, Isa, Syntax};
use crate::config::Tools;
use crate::cpu::{self, calibration};
use crate::toolchain::{self, Tool};

/// The `files` of the report that `kernel-lens analyze --format json` gives for these arguments.
pub fn analyze<File: DeserializeOwned>(arguments: &[OsString]) -> Result<Vec<File>> {
    let files = crate::cli::analyze_to_json(arguments)?;
    let parsed = files.iter().map(|file| Ok(serde_json::from_str(file)?));
    parsed.collect()
}

/// The times that `sweep --tries` would meet, in order, in a space whose times are all known. Each
/// row has a combination's values, and its time unless it fails.
pub fn replay_search(
    rows: &[(Vec<String>, Option<f64>)],
    tries: usize,
    seed: u64,
) -> Vec<Option<f64>> {
    crate::analysis::sweep::replay(rows, tries, seed)
}

/// The clang that `analyze` compiles with.
pub fn clang() -> Result<PathBuf> {
    find(Tool::Clang)
}

/// The folder of the ROCm device libraries that `analyze` links.
pub fn device_libraries() -> Result<PathBuf> {
    find(Tool::DeviceLibs)
}

/// A program of the same LLVM release as `clang`, such as `llvm-mca`.
pub fn llvm_program(name: &str) -> Result<PathBuf> {
    toolchain::beside(&clang()?, name)
        .ok_or_else(|| anyhow!("{name} is not beside clang: run `kernel-lens doctor --install`"))
}

fn find(tool: Tool) -> Result<PathBuf> {
    toolchain::find(tool, &Tools::default()).map_err(|missing| anyhow!(missing.reason))
}

/// The built-in layer of measurements for a core, from the text of a file of timings.
pub fn measured_layer(core: &str, timings: &str, source: &str) -> Result<String> {
    let core = cpu::find(core).map_err(anyhow::Error::msg)?;
    let timings = calibration::Timings::parse(timings).map_err(anyhow::Error::msg)?;
    Ok(calibration::fit_built_in(core.known, &timings, source).text)
}

/// An instruction's latency and the cycles between independent copies of it, where the model has them.
/// The text is in Intel's syntax or in AArch64's.
pub fn instruction_figures(core: &str, text: &str) -> Option<(Option<f64>, Option<f64>)> {
    let core = cpu::find(core).ok()?;
    let syntax = if core.isa == Isa::X86 {
        Syntax::Intel
    } else {
        Syntax::Aarch64
    };
    let cost = core.cost(&asm::parse(text, syntax).ok()?).ok()?;
    // A published latency is that of a chain of the instruction, in which a result may be forwarded early.
    let pairs = cost.pair_latencies().into_iter();
    let chained = pairs.filter(|pair| pair.result.role == Role::Operand(0));
    let latency = chained
        .map(|pair| pair.chained.unwrap_or(pair.cycles))
        .reduce(f64::max);
    Some((latency, cost.throughput))
}
