//! Times instructions on this machine, to find the entries that its model has wrong.

mod harness;
mod probes;

use std::path::PathBuf;

use anyhow::{Context, Result};
use regex::Regex;

use crate::accuracy::{self, Loop, predict};

#[derive(clap::Args)]
pub struct Arguments {
    /// Time the forms whose key starts with this regular expression, such as `vpinsr` or `mul r64`.
    #[arg(default_value = "")]
    forms: String,
    /// Time these loop bodies in place of forms: one a line, in Intel syntax, with `;` between
    /// instructions. `r14` points into doubles near 1, `rsi` and `rdi` into zeros; `r15` is the counter.
    #[arg(long)]
    bodies: Option<PathBuf>,
    /// List what differs from the model by more than this share.
    #[arg(long, default_value_t = 0.15)]
    tolerance: f64,
    /// Also write the timed loops to this file, for `cargo xtask accuracy`.
    #[arg(long)]
    out: Option<PathBuf>,
}

/// A loop body that holds `copies` of what is to be timed.
struct Probe {
    name: String,
    body: String,
    copies: u32,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let probes = match &arguments.bodies {
        Some(file) => {
            let text = std::fs::read_to_string(file)
                .with_context(|| format!("cannot read {}", file.display()))?;
            let probe = |line: &str| Probe {
                name: line.into(),
                body: line.replace(';', "\n"),
                copies: 1,
            };
            text.lines()
                .filter(|line| !line.trim().is_empty())
                .map(probe)
                .collect()
        }
        None => probes::for_forms(&Regex::new(&format!("^(?:{})", arguments.forms))?)?,
    };
    let bodies: Vec<&str> = probes.iter().map(|probe| probe.body.as_str()).collect();
    let timed = probes
        .iter()
        .zip(harness::measure(&bodies)?)
        .filter_map(|(probe, cycles)| Some((probe, cycles?)));
    let as_loop = |(probe, cycles): (&Probe, f64)| {
        (
            Loop {
                id: probe.name.clone(),
                cpu: "native".into(),
                asm: harness::as_loop(&probe.body),
                cycles,
            },
            f64::from(probe.copies),
        )
    };
    let (mut loops, copies): (Vec<Loop>, Vec<f64>) = timed.map(as_loop).unzip();
    if let Some(file) = &arguments.out {
        let lines = loops
            .iter()
            .map(|one| Ok(serde_json::to_string(one)? + "\n"));
        std::fs::write(file, lines.collect::<Result<String>>()?)?;
    }

    let mut predicted = predict::kernel_lens(&loops)?;
    for ((one, predicted), copies) in loops.iter_mut().zip(&mut predicted).zip(copies) {
        one.cycles /= copies;
        *predicted = predicted.map(|cycles| cycles / copies);
    }
    accuracy::print_worst(
        loops.iter().zip(&predicted),
        usize::MAX,
        arguments.tolerance,
    );
    println!(
        "{} of {} probes could be timed on this machine",
        loops.len(),
        probes.len()
    );
    Ok(())
}
