//! The error of predicted cycles against files of measured loops.

pub mod predict;

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

#[derive(clap::Args)]
pub struct Arguments {
    /// Files with one loop a line, as JSON with `id`, `cpu`, `asm` and `cycles`.
    #[arg(default_value = "fixtures/measured/zen3.jsonl")]
    files: Vec<PathBuf>,
    /// List this many of the worst loops.
    #[arg(long, default_value_t = 0)]
    worst: usize,
    /// Leave llvm-mca out.
    #[arg(long)]
    alone: bool,
}

#[derive(Deserialize, Serialize)]
pub struct Loop {
    /// `kernel.variant`.
    pub id: String,
    pub cpu: String,
    pub asm: String,
    pub cycles: f64,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    for file in &arguments.files {
        let text = std::fs::read_to_string(file)
            .with_context(|| format!("cannot read {}", file.display()))?;
        let parse = |(number, line)| {
            serde_json::from_str(line).with_context(|| format!("{}:{number}", file.display()))
        };
        let lines = (1..).zip(text.trim_start_matches('\u{feff}').lines());
        let loops: Vec<Loop> = lines
            .filter(|(_, line)| !line.trim().is_empty())
            .map(parse)
            .collect::<Result<_>>()?;
        ensure!(!loops.is_empty(), "{} holds no loop", file.display());
        println!(
            "{}\n{:<24}{:>7}{:>10}{:>8}{:>8}{:>12}",
            file.display(),
            "",
            "loops",
            "answered",
            "mean",
            "median",
            "within 10%"
        );
        let ours = predict::kernel_lens(&loops)?;
        print_row("kernel-lens", loops.iter().zip(&ours));
        if !arguments.alone {
            print_row("llvm-mca", loops.iter().zip(&predict::llvm_mca(&loops)?));
        }
        print_worst(loops.iter().zip(&ours), arguments.worst, 0.0);
    }
    Ok(())
}

impl Loop {
    fn error(&self, predicted: f64) -> f64 {
        (predicted - self.cycles).abs() / self.cycles
    }
}

type Pair<'a> = (&'a Loop, &'a Option<f64>);

fn print_row<'a>(name: &str, pairs: impl Iterator<Item = Pair<'a>>) {
    let all: Vec<Option<f64>> = pairs
        .map(|(one, predicted)| Some(100.0 * one.error((*predicted)?)))
        .collect();
    let mut errors: Vec<f64> = all.iter().flatten().copied().collect();
    errors.sort_by(f64::total_cmp);
    let count = errors.len() as f64;
    let mean = errors.iter().sum::<f64>() / count;
    let median = errors.get(errors.len() / 2).unwrap_or(&f64::NAN);
    let close = 100.0 * errors.partition_point(|&error| error <= 10.0) as f64 / count;
    println!(
        "{name:<24}{:>7}{count:>10}{mean:>7.1}%{median:>7.1}%{close:>11.0}%",
        all.len()
    );
}

/// Lists at most `count` loops, each with an error above `tolerance`.
pub fn print_worst<'a>(pairs: impl Iterator<Item = Pair<'a>>, count: usize, tolerance: f64) {
    let error =
        |(one, predicted): &Pair| predicted.map_or(f64::INFINITY, |cycles| one.error(cycles));
    let mut pairs: Vec<Pair> = pairs.filter(|pair| error(pair) > tolerance).collect();
    pairs.sort_by(|a, b| error(b).total_cmp(&error(a)));
    for (one, predicted) in pairs.into_iter().take(count) {
        let predicted = predicted.map_or("none".into(), |cycles| format!("{cycles:.2}"));
        println!(
            "  {:<52} measured {:>7.2}  predicted {predicted:>7}",
            one.id, one.cycles
        );
    }
}
