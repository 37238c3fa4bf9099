//! Compares our issue cycles with those that AMD's thread traces measured on real GPUs.
//!
//! A trace is a CSV file with a row for each instruction. The cycles that an instruction took to
//! issue are its latency less its stalls, over its hits.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use kernel_lens::engine;
use serde::Deserialize;
use serde_json::Value;

/// The name of a trace's folder starts with its GPU.
const GPUS: [(&str, &str); 6] = [
    ("mi300", "gfx942"),
    ("mi350", "gfx950"),
    ("navi2", "gfx1030"),
    ("navi3", "gfx1100"),
    ("strix", "gfx1150"),
    ("navi4", "gfx1201"),
];

/// A trace counts the time of these as a stall, or includes the wait for other waves.
const NOT_ISSUED: [&str; 11] = [
    "s_wait",
    "s_nop",
    "s_barrier",
    "s_endpgm",
    "s_sleep",
    "s_setprio",
    "s_clause",
    "s_sendmsg",
    "s_inst_prefetch",
    "s_set_inst_prefetch",
    ";",
];

#[derive(clap::Args)]
pub struct Arguments {
    /// Files such as `mi300_sgemm/compare_ui_output_1_results1.csv`, from the folder
    /// `projects/rocprof-trace-decoder/test/control` of github.com/ROCm/rocm-systems.
    #[arg(required = true)]
    traces: Vec<PathBuf>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Row {
    instruction: String,
    hitcount: f64,
    latency: f64,
    stall: f64,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let mut all = Vec::new();
    for trace in &arguments.traces {
        let errors = errors(trace).with_context(|| trace.display().to_string())?;
        print_summary(&trace.display().to_string(), &errors);
        all.extend(errors);
    }
    print_summary("all", &all);
    Ok(())
}

/// The relative error of each instruction that ran. One that has no cost is wholly wrong.
fn errors(trace: &Path) -> Result<Vec<f64>> {
    let folder = trace.parent().and_then(Path::file_name).unwrap_or_default();
    let gpu = GPUS
        .iter()
        .find(|(start, _)| folder.to_string_lossy().starts_with(start));
    let (_, gpu) = gpu.context("the folder's name does not tell the GPU")?;
    let mut rows: Vec<Row> = csv::Reader::from_path(trace)?
        .deserialize()
        .collect::<Result<_, _>>()?;
    rows.retain(|row| {
        row.hitcount > 0.0 && !NOT_ISSUED.iter().any(|it| row.instruction.starts_with(it))
    });
    let assembly = tempfile::Builder::new().suffix(".s").tempfile()?;
    std::fs::write(
        &assembly,
        String::from_iter(rows.iter().map(|row| format!("{}\n", row.instruction))),
    )?;
    let files: Vec<Value> = engine::analyze(&["--gpu".into(), gpu.into(), assembly.path().into()])?;
    let error = |(index, row): (usize, &Row)| {
        let ours = files[0]["loops"][0]["lines"][index]["issue_cycles"]
            .as_f64()
            .unwrap_or(0.0);
        let measured = (row.latency - row.stall) / row.hitcount;
        let error = (ours - measured).abs() / measured.max(1.0);
        if error > 0.1 {
            eprintln!("{gpu}: {}: {ours}, measured {measured:.1}", row.instruction);
        }
        error
    };
    Ok(rows.iter().enumerate().map(error).collect())
}

fn print_summary(name: &str, errors: &[f64]) {
    let (count, close) = (errors.len(), errors.iter().filter(|&&it| it <= 0.1).count());
    let mean = 100.0 * errors.iter().sum::<f64>() / count.max(1) as f64;
    println!("{name}: {count} instructions, {close} within 10%, mean error {mean:.1}%");
}
