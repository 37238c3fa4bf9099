//! Development tasks: `cargo xtask --help`.

mod aarch64;
mod accuracy;
mod bench;
mod coverage;
mod gpu_assembly;
mod gpu_traces;
mod kernels;
mod models;
mod published;
mod search;
mod x86;

use std::process::Command;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use kernel_lens_tests::root;

#[derive(Parser)]
enum Task {
    /// Compare predicted cycles with measured ones, beside llvm-mca's.
    Accuracy(accuracy::Arguments),
    /// Compare the models' instructions with published timings.
    Published(published::Arguments),
    /// Measure speed and memory against their bars, beside the peers.
    Bench(bench::Arguments),
    /// Generate the instruction forms and the cores' tables from LLVM 22.
    Models(models::Arguments),
    /// Check the figures for a folder of OpenCL files against clang run directly.
    Kernels(kernels::Arguments),
    /// Check that the kernels of a folder of OpenCL files have the same figures as their assembly.
    GpuAssembly(gpu_assembly::Arguments),
    /// Compare the issue cycles of GPU instructions with those in AMD's thread traces.
    GpuTraces(gpu_traces::Arguments),
    /// Measure how much real assembly resolves, and check macro expansion against llvm-mc.
    Coverage(coverage::Arguments),
    /// Replay the search of `sweep --tries` on measured times, beside random search.
    Search(search::Arguments),
}

fn main() -> Result<()> {
    match Task::parse() {
        Task::Accuracy(arguments) => accuracy::run(&arguments),
        Task::Published(arguments) => published::run(&arguments),
        Task::Bench(arguments) => bench::run(&arguments),
        Task::Models(arguments) => models::run(&arguments),
        Task::Kernels(arguments) => kernels::run(&arguments),
        Task::GpuAssembly(arguments) => gpu_assembly::run(&arguments),
        Task::GpuTraces(arguments) => gpu_traces::run(&arguments),
        Task::Search(arguments) => search::run(&arguments),
        Task::Coverage(arguments) => coverage::run(&arguments),
    }
}

/// What a command prints, if it succeeds.
fn output(command: &mut Command) -> Result<String> {
    let output = command
        .output()
        .with_context(|| format!("cannot start {command:?}"))?;
    ensure!(
        output.status.success(),
        "{command:?} failed:\n{}",
        String::from_utf8_lossy(&output.stderr)
    );
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
