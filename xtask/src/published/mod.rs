//! Compares the models' latencies and throughputs with timings that others have published.

mod arm;
mod x86;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use kernel_lens::engine;

/// A figure that is off by more than this share counts as wrong.
const TOLERANCE: f64 = 0.15;

#[derive(clap::Args)]
pub struct Arguments {
    /// A checkout of github.com/InstLatx64/InstLatx64.
    #[arg(long)]
    x86: Option<PathBuf>,
    /// A checkout of github.com/ocxtal/insn_bench_aarch64.
    #[arg(long)]
    arm: Option<PathBuf>,
    /// List the wrong figures of this core.
    #[arg(long, value_name = "CORE")]
    list: Vec<String>,
}

/// One published instruction.
struct Row {
    /// The ways that it may be written. The first that the core has is compared.
    spellings: Vec<String>,
    latency: Option<f64>,
    /// Cycles between independent copies.
    throughput: Option<f64>,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    ensure!(
        arguments.x86.is_some() || arguments.arm.is_some(),
        "give --x86, --arm or both"
    );
    println!(
        "{:<16}{:>8}{:>8}{:>14}",
        "core", "figures", "mean", "over 15% off"
    );
    let each = |folder: &Option<PathBuf>, files: &[(&str, &str)], rows: fn(&str) -> Vec<Row>| {
        let files = folder
            .iter()
            .flat_map(|folder| files.iter().map(|(core, file)| (core, folder.join(file))));
        files.into_iter().try_for_each(|(core, path)| {
            compare(
                core,
                &rows(&read(&path)?),
                arguments.list.iter().any(|it| it == core),
            );
            anyhow::Ok(())
        })
    };
    each(&arguments.x86, x86::FILES, x86::rows)?;
    each(&arguments.arm, arm::FILES, arm::rows)
}

fn read(path: &Path) -> Result<String> {
    let bytes = std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

fn compare(core: &str, rows: &[Row], is_listed: bool) {
    let mut errors = Vec::new();
    for row in rows {
        let mut known = row
            .spellings
            .iter()
            .filter_map(|it| Some((it, engine::instruction_figures(core, it)?)));
        let Some((text, (latency, throughput))) = known.next() else {
            continue;
        };
        for (name, published, ours) in [
            ("latency", row.latency, latency),
            ("throughput", row.throughput, throughput),
        ] {
            let Some((published, ours)) = published.zip(ours) else {
                continue;
            };
            let error = (ours / published - 1.0).abs();
            if is_listed && error > TOLERANCE {
                println!("  {text:<44}{name:<11} published {published:6.2}  model {ours:6.2}");
            }
            errors.push(error);
        }
    }
    let count = errors.len() as f64;
    let mean = 100.0 * errors.iter().sum::<f64>() / count;
    let wrong = 100.0 * errors.iter().filter(|&&error| error > TOLERANCE).count() as f64 / count;
    println!("{core:<16}{count:>8}{mean:>7.1}%{wrong:>13.0}%");
}
