//! `analyze`: the figures for files, folders or standard input.

use std::ffi::OsString;
use std::ops::RangeInclusive;
use std::path::PathBuf;

use anyhow::{Error, Result, ensure};
use clap::{Args, Command, FromArgMatches};

use super::batch::Batch;
use super::files::{Destination, MayReplace};
use super::flags::{AnalysisFlags, line_range};
use super::output::json_stream::JsonStream;
use super::output::{self, FileReport, Format, csv, dot, json, text};
use super::parallel::Jobs;
use super::profile::{self, Misses};
use super::selection::{Selection, Selector};
use super::{Status, concat};
use crate::analysis::Options;
use crate::cpu::Spread;
use crate::source::Line;

#[derive(Args)]
pub(super) struct Arguments {
    /// Files, binaries, folders, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// How to print the report
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Leave out the header of CSV, to append to a file
    #[arg(long)]
    no_header: bool,
    /// Report every loop in full, also where a file has so many that it gets a summary
    #[arg(long)]
    details: bool,
    /// Join the files, in order, into one GPU program
    #[arg(long)]
    concat: bool,
    /// Analyse these lines of assembly as one region: 10-20, or a list such as 10-14,17,20-22
    #[arg(long, value_name = "A-B", value_delimiter = ',', value_parser = line_range)]
    lines: Vec<RangeInclusive<Line>>,
    /// Add the counts of a profile from perf, callgrind, Nsight Compute, rocprofv3 or GPGPU-Sim
    #[arg(long, value_name = "FILE", conflicts_with = "concat")]
    profile: Option<PathBuf>,
    /// Spread micro-ops evenly over their ports, in place of optimally
    #[arg(long)]
    fixed: bool,
    /// In the text report, also show where each loop's instructions wait in the simulated core
    #[arg(long)]
    timeline: bool,
    /// Also run the assembler, and report its errors
    #[arg(long)]
    assemble: bool,
    /// Write the loops' dependency graphs as DOT; - prints them in place of the report
    #[arg(long, value_name = "FILE")]
    export_graph: Option<PathBuf>,
    /// Let --export-graph replace a file that is not an earlier graph
    #[arg(long, requires = "export_graph")]
    force: bool,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    jobs: Jobs,
    #[command(flatten)]
    flags: AnalysisFlags,
}

pub(super) fn run(arguments: &Arguments) -> Result<Status> {
    run_and_finish(arguments, None)
}

/// With `finish`, no report is printed until all are made and it has added to them.
pub(super) fn run_and_finish(
    arguments: &Arguments,
    finish: Option<fn(&mut [FileReport])>,
) -> Result<Status> {
    let batch = arguments.batch()?;
    let mut printer = Printer::new(arguments)?;
    let mut status = Status::Done;
    let mut printed = Ok(());
    let mut selector = Selector::new(&arguments.selection);
    let mut held = Vec::new();
    let mut misses = Misses::new(&arguments.paths);
    let mut take = |mut file: FileReport| {
        misses.take_from(&mut file);
        status = status.max(Status::of(file.findings()));
        match selector.add(file).filter(|_| printed.is_ok()) {
            Some(file) if finish.is_none() => printed = printer.add(file),
            file => held.extend(file),
        }
    };
    let reading = if arguments.concat {
        concat::analyze(&arguments.paths, &batch)?
            .into_iter()
            .for_each(take);
        Status::Done
    } else {
        batch.run(&arguments.paths, &arguments.jobs, &mut take)
    };
    printed?;
    held.extend(selector.finish());
    finish.inspect(|finish| finish(&mut held));
    held.into_iter().try_for_each(|file| printer.add(file))?;
    printer.finish()?;
    misses.warn_if_nothing_matched();
    if status.max(reading) == Status::Done {
        selector.check_match()?;
    }
    Ok(status.max(reading))
}

/// Each file's entry in the JSON report, for the words that would follow `analyze`.
pub(crate) fn analyze_to_json(words: &[OsString]) -> Result<Vec<String>> {
    let command = Arguments::augment_args(Command::new("analyze").no_binary_name(true));
    let mut arguments = Arguments::from_arg_matches(&command.try_get_matches_from(words)?)?;
    arguments.format = Format::Json;
    let mut files = Vec::new();
    let take = |file: FileReport| files.push(json::file(&file));
    let reading = (arguments.batch()?).run(&arguments.paths, &arguments.jobs, take);
    ensure!(reading == Status::Done, "not every file could be read");
    Ok(files)
}

impl Arguments {
    /// `None` if no graph is wanted, or if it is printed.
    fn graph_file(&self) -> Result<Option<Destination>> {
        let Some(path) = self.export_graph.as_deref().filter(|&path| path != "-") else {
            return Ok(None);
        };
        let may_replace = MayReplace::FileStartingWith(dot::START).unless_forced(self.force);
        let file = Destination::of_flag("--export-graph", path, may_replace)?;
        ensure!(
            !self.paths.iter().any(|input| file.is_file_at(input)),
            "--export-graph would replace {}, which is being analysed",
            path.display()
        );
        Ok(Some(file))
    }

    fn batch(&self) -> Result<Batch<'_>> {
        let mut layers = self.flags.layers()?;
        if self.assemble {
            layers
                .set_flag("assemble", true.into())
                .map_err(Error::msg)?;
        }
        if let Some(path) = &self.profile {
            profile::apply_flag(path, &mut layers)?;
        }
        let options = Options {
            // Only JSON shows them, and they cost a second compile.
            kernel_lines: self.format == Format::Json,
            lines: self.lines.clone(),
            reads_binaries: true,
            reads_profile: !self.concat,
            costs_host_loops: true,
            tries_cures: self.format != Format::Csv,
            function: self.selection.function.clone(),
            spread: if self.fixed {
                Spread::Even
            } else {
                Spread::Optimal
            },
            ..Options::default()
        };
        Ok(Batch {
            layers,
            cpus: &self.flags.cpu,
            options,
        })
    }
}

/// Prints the report file by file, and the graph at the end.
struct Printer<'a> {
    arguments: &'a Arguments,
    /// `None` when the graph takes the report's place.
    format: Option<Format>,
    json: JsonStream,
    graph: dot::Graph,
    graph_file: Option<Destination>,
    separator: &'static str,
    /// The report that was printed last.
    latest: Option<FileReport>,
    assumptions: text::Assumptions,
}

impl Printer<'_> {
    fn new(arguments: &Arguments) -> Result<Printer<'_>> {
        let graph_file = arguments.graph_file()?;
        let prints_graph = arguments.export_graph.is_some() && graph_file.is_none();
        let format = (!prints_graph).then_some(arguments.format);
        if format == Some(Format::Csv) && !arguments.no_header {
            output::print(csv::header())?;
        }
        Ok(Printer {
            arguments,
            format,
            json: JsonStream::default(),
            graph: dot::Graph::default(),
            graph_file,
            separator: "",
            latest: None,
            assumptions: text::Assumptions::default(),
        })
    }

    fn add(&mut self, mut file: FileReport) -> Result<()> {
        self.latest = None;
        if self.arguments.export_graph.is_some() {
            self.graph.add(&file);
        }
        let wants_loops = self.arguments.details || self.arguments.selection.is_active();
        let may_fold = self.format == Some(Format::Text) && !wants_loops;
        let folded = may_fold.then(|| text::fold_host_loops(&mut file)).flatten();
        let file = &*self.latest.insert(file);
        match self.format {
            Some(Format::Json) => self.json.add(file)?,
            // A part of a joined program need not hold a kernel.
            Some(Format::Text) if self.arguments.concat && file.is_empty() => {}
            Some(Format::Text) if self.arguments.selection.is_active() && file.is_empty() => {}
            Some(Format::Text) => {
                let separator = std::mem::replace(&mut self.separator, "\n");
                output::print_styled(format_args!(
                    "{separator}{}{}",
                    text::file(file, self.arguments.details),
                    folded.unwrap_or_default()
                ))?;
                if self.arguments.timeline {
                    output::print_styled(text::timelines(file))?;
                }
                self.assumptions.add(file);
            }
            Some(Format::Csv) | None => {
                output::log_styled(text::diagnostics(file, &file.diagnostics()))
            }
        }
        if self.format == Some(Format::Csv) {
            output::print(csv::file(file))?;
        }
        Ok(())
    }

    fn finish(self) -> Result<()> {
        // The process is about to end, and freeing a report takes longer than printing it.
        std::mem::forget(self.latest);
        if let Some(assumptions) = self.assumptions.text() {
            output::print_styled(format_args!("\n{assumptions}"))?;
        }
        if self.format == Some(Format::Json) {
            self.json.finish()?;
        }
        if self.arguments.export_graph.is_none() {
            return Ok(());
        }
        ensure!(
            !self.graph.is_empty(),
            "there is no assembly loop for --export-graph to draw"
        );
        match self.graph_file {
            Some(mut file) => file.write(self.graph.text()),
            None => output::print(output::escape::plain(&self.graph.text())),
        }
    }
}
