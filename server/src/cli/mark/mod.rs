//! `mark`: inserting and removing the markers that OSACA, IACA and llvm-mca read.

mod choice;
mod original;

use std::ops::RangeInclusive;
use std::path::PathBuf;

use anyhow::{Context, Error, Result, ensure};
use clap::{Args, ValueEnum};

use super::flags::{AnalysisFlags, line_range};
use super::{Status, files, inputs, output};
use crate::analysis::assembly::markers::{self, MarkerEdit, MarkerStyle, Place};
use crate::analysis::{Analyzer, Language, Options, Report, Snapshot};
use crate::source::{Line, Text};
use crate::toolchain::Cancel;

#[derive(Args)]
pub(super) struct Arguments {
    /// An assembly file, or - for standard input
    file: PathBuf,
    /// Mark the loop at this line [default: the most vectorised loop]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    line: Option<u32>,
    /// Mark these lines in place of a loop
    #[arg(long, value_name = "A-B", value_parser = line_range, conflicts_with_all = ["line", "remove"])]
    lines: Option<RangeInclusive<Line>>,
    /// The kind of marker
    #[arg(long, value_enum, default_value_t)]
    style: Style,
    /// Remove the markers around --line, or all of them
    #[arg(long)]
    remove: bool,
    /// Replace the file, in place of printing the result
    #[arg(short, long)]
    in_place: bool,
    #[command(flatten)]
    flags: AnalysisFlags,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum Style {
    /// IACA's instructions, which survive assembling but overwrite a register
    Bytes,
    /// OSACA-BEGIN and OSACA-END comments
    #[default]
    Osaca,
    /// LLVM-MCA-BEGIN and LLVM-MCA-END comments
    LlvmMca,
}

pub(super) fn run(arguments: &Arguments) -> Result<Status> {
    let path = &arguments.file;
    ensure!(
        !(arguments.in_place && inputs::is_stream(path)),
        "--in-place needs a file; leave it out to print the result"
    );
    let bytes = inputs::read_bytes(path)?;
    let text = Text::decode(&bytes);
    let snapshot = inputs::snapshot(path, &text, &arguments.flags.layers()?, &Options::default())?;
    ensure!(
        snapshot.language == Language::Assembly,
        "markers go in assembly, and {} holds GPU code",
        path.display()
    );
    let report = Analyzer::default().finish(&snapshot, &Cancel::default());
    ensure!(
        report.gpu_code().is_none(),
        "markers are for the tools of CPUs, and {} holds GPU code; `analyze --lines` makes a region",
        path.display()
    );
    let edits = match edit(arguments, &snapshot, &report)
        .with_context(|| format!("cannot mark {}", path.display()))?
    {
        Some(edit) if !edit.edits.is_empty() => {
            edit.warning
                .iter()
                .for_each(|warning| output::log(format_args!("warning: {warning}")));
            edit.edits
        }
        _ => {
            output::log(if arguments.remove {
                "There are no markers to remove."
            } else {
                "The markers are there already."
            });
            Vec::new()
        }
    };
    let result = original::edited(&bytes, &text, &edits);
    if !arguments.in_place {
        output::print(result)?;
    } else if result != bytes {
        files::Destination::at(path)?.write(result)?;
    }
    Ok(Status::Done)
}

fn edit(arguments: &Arguments, snapshot: &Snapshot, report: &Report) -> Result<Option<MarkerEdit>> {
    let line = arguments.line.and_then(Line::from_number);
    if arguments.remove {
        return Ok(markers::remove(snapshot, report, line));
    }
    let place = match (line, &arguments.lines) {
        (Some(line), _) => Place::LoopAt(line),
        (None, Some(lines)) => Place::Selection(lines.clone()),
        (None, None) => Place::LoopAt(choice::most_vectorised(report)?.first_line()),
    };
    let style = match arguments.style {
        Style::Bytes => MarkerStyle::Bytes,
        Style::Osaca => MarkerStyle::Osaca,
        Style::LlvmMca => MarkerStyle::LlvmMca,
    };
    markers::insert(snapshot, report, &place, style)
        .map(Some)
        .map_err(Error::msg)
}
