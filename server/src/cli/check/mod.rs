//! `check`: a gate for CI, on budgets and on a saved baseline.

mod baseline_file;
mod checkout;
mod github;
mod rules;
mod sarif;
mod verdict;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::{Args, ValueEnum};

use super::Status;
use super::batch::Batch;
use super::flags::AnalysisFlags;
use super::output::{self, FileReport, json, text};
use super::parallel::Jobs;
use crate::analysis::Options;
use crate::analysis::wording::counted;
use crate::config::Budgets;
use crate::source::Severity;

#[derive(Args)]
pub(super) struct Arguments {
    /// Files, binaries, folders, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Also fail on figures that are worse than those in this file
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Save the figures as a baseline, unless the check fails
    #[arg(long, value_name = "FILE")]
    save_baseline: Option<PathBuf>,
    /// How much worse than the baseline a figure may be
    #[arg(long, value_name = "PERCENT", default_value = "0", value_parser = share)]
    #[arg(requires = "baseline")]
    tolerance: f64,
    /// How to print the findings
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    jobs: Jobs,
    #[command(flatten)]
    flags: AnalysisFlags,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum Format {
    /// As a compiler prints them
    #[default]
    Text,
    /// Annotations for GitHub Actions
    Github,
    /// SARIF 2.1.0, for code scanning
    Sarif,
    /// The report of `analyze`
    Json,
}

fn share(percent: &str) -> Result<f64, &'static str> {
    let percent = percent
        .trim_end_matches('%')
        .parse::<f64>()
        .ok()
        .filter(|percent| (0.0..=1e6).contains(percent));
    percent
        .map(|percent| percent / 100.0)
        .ok_or("give a percentage, 0 or more")
}

pub(super) fn run(arguments: &Arguments) -> Result<Status> {
    let saved = arguments
        .baseline
        .as_deref()
        .map(baseline_file::read)
        .transpose()?;
    let destination = (arguments.save_baseline.as_deref())
        .map(baseline_file::destination)
        .transpose()?;
    let batch = Batch {
        layers: arguments.flags.layers()?,
        cpus: &arguments.flags.cpu,
        options: Options {
            reads_binaries: true,
            is_gate: true,
            ..Options::default()
        },
    };
    let mut files = Vec::new();
    let reading = batch.run(&arguments.paths, &arguments.jobs, |file| files.push(file));
    verdict::tighten(&mut files, &batch.layers);
    let compared = (arguments.baseline.as_deref().zip(saved))
        .map(|(path, saved)| baseline_file::compare(&mut files, &saved, path, arguments.tolerance))
        .transpose()?;
    print(&files, arguments.format)?;
    let status = reading.max(Status::of(files.iter().flat_map(FileReport::findings)));
    let has_budgets = files
        .iter()
        .any(|file| file.settings.budgets != Budgets::default());
    match destination {
        Some(destination) if status == Status::Done => baseline_file::save(&files, destination)?,
        Some(destination) => output::log(format_args!(
            "{} is not saved, as the check failed.",
            destination.path().display()
        )),
        None if !has_budgets && compared.is_none() => {
            output::log(
                "No budget is set and no baseline given, so only errors can fail the check.",
            );
        }
        None => {}
    }
    ensure!(
        compared != Some(0) || status != Status::Done,
        "nothing here is in the baseline; use the --cpu and --gpu that it was saved with, or save \
         it again"
    );
    Ok(status)
}

fn print(files: &[FileReport], format: Format) -> Result<()> {
    match format {
        Format::Text => output::print_styled(
            files
                .iter()
                .map(|file| text::diagnostics(file, &verdict::shown(file)))
                .collect::<String>(),
        )?,
        Format::Github => output::print(github::commands(files))?,
        Format::Sarif => output::print(sarif::log(files))?,
        Format::Json => output::print(json::document("files", files.iter().map(json::file)))?,
    }
    let total = |count: fn(&FileReport) -> usize, noun| {
        counted(files.iter().map(count).sum::<usize>(), noun)
    };
    output::log(format_args!(
        "Checked {} and {} in {}: {}.",
        total(|file| file.kernels().count(), "kernel"),
        total(
            |file| file.loops().len() + file.gated_gpu_loops().count(),
            "loop"
        ),
        total(|_| 1, "file"),
        total(
            |file| verdict::shown(file)
                .iter()
                .filter(|found| found.severity == Severity::Error)
                .count(),
            "error"
        ),
    ));
    Ok(())
}
