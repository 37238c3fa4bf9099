//! `sweep`: one file's resources for every combination of macros, build options and targets.

mod out_file;
pub(super) mod plan;
mod plot;
mod results;
pub(super) mod saved;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Error, Result, ensure};
use clap::Args;
use tokio::signal::unix::{SignalKind, signal};

use super::Status;
use super::files::{Destination, MayReplace};
use super::flags::SettingFlags;
use super::output::{self, Format};
use super::parallel::Jobs;
use crate::analysis::sweep::{self, Build, Combination};
use crate::analysis::wording::counted;
use crate::source::{Code, Severity, printable};
use crate::toolchain::Cancel;
use out_file::OutFile;
use plan::Plan;
use results::Results;

#[derive(Args)]
pub(super) struct Arguments {
    /// A file of kernels, or a .toml file that --save wrote
    file: PathBuf,
    /// A macro and its values: 16, 8,16,24, 4-64:x2, 32-256:+32, or a mix; repeatable
    #[arg(short = 'D', value_name = "NAME=RANGE")]
    defines: Vec<String>,
    /// A set of build options to try, as in --options '' --options '-O1 -cl-mad-enable'
    #[arg(long, value_name = "SET", allow_hyphen_values = true)]
    options: Vec<String>,
    /// How to print the rows [default: by the extension of --out, else text]
    #[arg(long, value_enum)]
    format: Option<Format>,
    /// A name for this sweep, put in each row of CSV and in JSON
    #[arg(long, value_name = "TEXT")]
    label: Option<String>,
    /// Leave out the header of CSV; with --out, append to that file
    #[arg(long)]
    no_header: bool,
    /// Write the rows to this file, as they finish
    #[arg(short, long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Draw the figures as SVG
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,
    /// Save this sweep, to run it again as `kernel-lens sweep FILE.toml`
    #[arg(long, value_name = "FILE.toml")]
    save: Option<PathBuf>,
    /// Let --out, --plot and --save replace a file
    #[arg(long)]
    force: bool,
    /// Build only part K of N, counting from 1
    #[arg(long, value_name = "K/N", value_parser = shard)]
    shard: Option<(usize, usize)>,
    /// Count the combinations, and --save if asked, but build none
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    jobs: Jobs,
    #[command(flatten)]
    settings: SettingFlags,
}

fn shard(text: &str) -> Result<(usize, usize), &'static str> {
    let numbers = text
        .split_once('/')
        .and_then(|(part, parts)| part.parse().ok().zip(parts.parse().ok()));
    numbers
        .filter(|&(part, parts)| (1..=parts).contains(&part))
        .ok_or("write it as K/N, with K from 1 to N")
}

pub(super) fn run(arguments: &Arguments) -> Result<Status> {
    let plan = Plan::new(arguments)?;
    let results = Results {
        plan: &plan,
        format: arguments.format(),
        header: !arguments.no_header,
    };
    let (mut out, plot) = destinations(arguments, &results)?;
    let combinations = share_of(plan.combinations().map_err(Error::msg)?, arguments.shard);
    plan.unused_macros()
        .for_each(|name| output::log(format_args!("warning: the file never mentions `{name}`")));
    if let Some(path) = &arguments.save {
        plan.save(path)?;
    }
    if arguments.dry_run {
        return Ok(Status::Done);
    }
    let builds = build_all(&combinations, &results, &arguments.jobs, out.as_mut())?;
    ensure!(
        !builds.is_empty() || combinations.is_empty(),
        "interrupted before the first row, so no rows were written or replaced"
    );
    let rows = sweep::rows(builds.values());
    match &mut out {
        Some(out) => out.write(results.text(&rows))?,
        None => output::print(results.text(&rows))?,
    }
    if let Some(mut plot) = plot {
        plot.write(plot::svg(&rows, &plan.title()))?;
    }
    if results.format != Format::Json {
        log_warnings(builds.values());
    }
    ensure!(
        builds.len() == combinations.len(),
        "interrupted after {} of {} combinations; their rows are kept",
        builds.len(),
        combinations.len()
    );
    Ok(Status::of(
        builds.values().flat_map(|build| &build.report.findings),
    ))
}

impl Arguments {
    fn format(&self) -> Format {
        let extension = self
            .out
            .as_deref()
            .and_then(Path::extension)
            .and_then(|extension| extension.to_str());
        let by_extension = extension.and_then(|name| clap::ValueEnum::from_str(name, true).ok());
        self.format.or(by_extension).unwrap_or_default()
    }
}

/// The files of `--out` and `--plot`. They and that of `--save` are checked before any is written.
fn destinations(
    arguments: &Arguments,
    results: &Results,
) -> Result<(Option<OutFile>, Option<Destination>)> {
    let may_replace = MayReplace::Nothing.unless_forced(arguments.force);
    let appends = arguments.no_header && results.format == Format::Csv && !arguments.force;
    let out = arguments.out.as_deref().map(|path| match appends {
        true => OutFile::appending(path, &results.csv_header()),
        false => OutFile::replacing(path, may_replace),
    });
    let of_flag = |flag, path: &Option<PathBuf>| {
        let destination = |path| Destination::of_flag(flag, path, may_replace);
        path.as_deref().map(destination).transpose()
    };
    let (out, plot) = (out.transpose()?, of_flag("--plot", &arguments.plot)?);
    of_flag("--save", &arguments.save)?;
    let mut taken = Vec::from_iter(
        arguments
            .save
            .as_deref()
            .into_iter()
            .chain([&*arguments.file]),
    );
    for file in out.iter().map(|out| &out.destination).chain(&plot) {
        ensure!(
            !taken.iter().any(|other| file.is_file_at(other)),
            "{} is named twice; give each flag a file of its own",
            file.path().display()
        );
        taken.push(file.path());
    }
    Ok((out, plot))
}

/// Deals the combinations out in turn, as neighbours take about as long. Prints the count.
fn share_of(all: Vec<Combination>, shard: Option<(usize, usize)>) -> Vec<Combination> {
    let total = counted(all.len(), "combination");
    let Some((part, parts)) = shard else {
        output::log(total);
        return all;
    };
    let share: Vec<Combination> = all.into_iter().skip(part - 1).step_by(parts).collect();
    output::log(format_args!(
        "{} of {total} (shard {part}/{parts})",
        share.len()
    ));
    share
}

/// The finished builds by their place: all, unless the user interrupts.
fn build_all(
    combinations: &[Combination],
    results: &Results,
    jobs: &Jobs,
    out: Option<&mut OutFile>,
) -> Result<BTreeMap<usize, Build>> {
    let cancel = cancel_on_signal().context("cannot listen for interrupts")?;
    let work = |combination: &Combination| {
        let wanted = Some(combination).filter(|_| !cancel.is_cancelled())?;
        sweep::build(results.plan.snapshot(&wanted.options), wanted, &cancel)
    };
    let mut builds = BTreeMap::new();
    let mut next_write = Instant::now();
    let mut written = Ok(());
    let mut rewritable = out.filter(|out| !out.destination.is_stream());
    jobs.as_they_finish(combinations, work, |place, build| {
        let Some(build) = build else { return };
        builds.insert(place, build);
        // A new row can unmark old ones, so the file is written whole, which even SIGKILL leaves
        // valid. Once it is large, that gets at most a tenth of the time.
        let now = Instant::now();
        if let Some(out) = rewritable
            .as_mut()
            .filter(|_| written.is_ok() && (builds.len() < 500 || now >= next_write))
        {
            written = out.write(results.text(&sweep::rows(builds.values())));
            written
                .iter()
                .for_each(|()| next_write = now + now.elapsed() * 10);
            if written.is_err() {
                cancel.cancel();
            }
        }
    });
    written.map(|()| builds)
}

fn cancel_on_signal() -> std::io::Result<Cancel> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?;
    let (mut interrupt, mut terminate) = {
        let _context = runtime.enter();
        (
            signal(SignalKind::interrupt())?,
            signal(SignalKind::terminate())?,
        )
    };
    let cancel = Cancel::default();
    let token = cancel.clone();
    std::thread::spawn(move || {
        runtime.block_on(async {
            tokio::select! {
                _ = interrupt.recv() => token.cancel(),
                _ = terminate.recv() => token.cancel(),
            }
        });
    });
    Ok(cancel)
}

/// Once each: a header that defines a swept macro again shows only here.
fn log_warnings<'a>(builds: impl Iterator<Item = &'a Build>) {
    let warnings = builds.flat_map(|build| &build.diagnostics).filter(|found| {
        found.severity == Severity::Warning
            && matches!(
                found.code,
                Code::Compiler | Code::Config | Code::Toolchain | Code::Limit
            )
    });
    let distinct: BTreeSet<_> = warnings
        .map(|found| (found.range.start.line, &found.message))
        .collect();
    for (line, message) in distinct {
        output::log(format_args!("warning: line {line}: {}", printable(message)));
    }
}
