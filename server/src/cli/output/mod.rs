//! Reports as text, JSON, CSV and graphs.

pub(super) mod csv;
pub(super) mod dot;
pub(super) mod escape;
mod gpu_json;
mod gpu_loops;
pub(super) mod json;
pub(super) mod json_stream;
mod loops;
mod ports;
mod profile;
mod source_loops;
mod summary;
pub(super) mod text;

use std::collections::HashMap;
use std::fmt::Display;
use std::io::{self, Write};
use std::sync::Arc;

use anstyle::Style;
use anyhow::{Context, Result};
use clap::ValueEnum;

use crate::analysis::wording::{self, rounded};
use crate::analysis::{FileProfile, Finding, GpuLoop, Kernel, Loop, LoopIdentity, Report};
use crate::config::Settings;
use crate::cpu::Cycles;
use crate::source::{Diagnostic, Position, Text, printable};

/// Text for people fits a terminal of this many columns.
const WIDTH: usize = 100;

pub(super) const BOLD: Style = Style::new().bold();

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
pub(super) enum Format {
    #[default]
    Text,
    Json,
    Csv,
}

/// For results that are not rows of figures.
#[derive(Clone, Copy, Default, ValueEnum)]
pub(super) enum ListFormat {
    #[default]
    Text,
    Json,
}

/// One file, analysed to the end.
pub(super) struct FileReport {
    /// As the user wrote it.
    pub path: String,
    pub text: Text,
    pub settings: Arc<Settings>,
    /// One for each core that is compared; else one.
    pub reports: Vec<Report>,
}

impl FileReport {
    pub fn is_empty(&self) -> bool {
        self.kernels().next().is_none()
            && self.loops().is_empty()
            && self.gpu_loops().next().is_none()
            && self.findings().next().is_none()
    }

    pub fn kernels(&self) -> impl Iterator<Item = Kernel<'_>> {
        self.reports.iter().flat_map(Report::kernels)
    }

    /// In file order, and each loop on every core.
    pub fn loops(&self) -> Vec<Loop<'_>> {
        let numbered = self.reports.iter().flat_map(|it| it.loops().enumerate());
        let mut loops: Vec<_> = numbered.collect();
        loops.sort_by_key(|&(index, _)| index);
        loops.into_iter().map(|(_, found)| found).collect()
    }

    pub fn profile(&self) -> Option<&FileProfile> {
        self.reports.first()?.profile.as_ref()
    }

    pub fn gpu_loops(&self) -> impl Iterator<Item = GpuLoop<'_>> {
        self.reports.iter().flat_map(Report::gpu_loops)
    }

    pub fn gated_gpu_loops(&self) -> impl Iterator<Item = GpuLoop<'_>> {
        self.reports.iter().flat_map(Report::gated_gpu_loops)
    }

    pub fn findings(&self) -> impl Iterator<Item = &Finding> {
        self.reports.iter().flat_map(|report| &report.findings)
    }

    /// The warnings on what limits a loop.
    fn loop_warnings(&self) -> HashMap<LoopIdentity, &Finding> {
        let keyed = |finding| Some((Finding::limited_loop(finding)?.identity(), finding));
        self.findings().filter_map(keyed).collect()
    }

    /// The findings in words, in file order. What several cores have in common stands once.
    pub fn diagnostics(&self) -> Vec<Diagnostic> {
        self.diagnostics_where(|_| true)
    }

    fn diagnostics_where(&self, is_wanted: impl Fn(&&Finding) -> bool) -> Vec<Diagnostic> {
        let mut seen = std::collections::HashSet::new();
        let all = self.findings().filter(is_wanted).map(wording::diagnostic);
        let mut diagnostics: Vec<_> = all
            .filter(|diagnostic| seen.insert((diagnostic.range, diagnostic.message.clone())))
            .collect();
        diagnostics.sort_by_key(|diagnostic| diagnostic.range.start);
        diagnostics
    }
}

/// The 1-based column, in characters.
pub(super) fn column(lines: &Text, position: Position) -> usize {
    let line = lines.line(position.line);
    line[..line.floor_char_boundary(position.column as usize)]
        .chars()
        .count()
        + 1
}

/// A sentence as whole lines that fit the terminal.
fn wrapped(sentence: &str) -> String {
    let options = textwrap::Options::new(WIDTH)
        .subsequent_indent("  ")
        .break_words(false);
    let options = options.word_splitter(textwrap::WordSplitter::NoHyphenation);
    textwrap::fill(&printable(sentence), options) + "\n"
}

fn figure(cycles: Cycles) -> String {
    format!("{:.2}", rounded(cycles))
}

/// `None` for a loop with no known instruction, whose 0 would be no figure.
fn known(found: Loop, cycles: Cycles) -> Option<Cycles> {
    found.if_known(cycles).map(rounded)
}

/// Writes a result to standard output, byte for byte.
pub(super) fn print(result: impl AsRef<[u8]>) -> Result<()> {
    write_result(io::stdout().lock(), result.as_ref())
}

/// Writes a result to standard output, in colour if that is a terminal and `NO_COLOR` is unset.
pub(super) fn print_styled(result: impl Display) -> Result<()> {
    write_result(
        io::stdout().lock(),
        fit_for(&io::stdout(), result).as_bytes(),
    )
}

/// Stripping first, in place of while writing, keeps a large table to one system call.
fn fit_for(stream: &impl anstream::stream::RawStream, styled: impl Display) -> String {
    let styled = styled.to_string();
    let text = match anstream::AutoStream::choice(stream) {
        anstream::ColorChoice::Never => anstream::adapter::strip_str(&styled).to_string(),
        _ => styled,
    };
    escape::without_runner_commands(&text).into_owned()
}

/// A reader that has seen enough, as `head` has, is no error.
fn write_result(mut stdout: impl Write, result: &[u8]) -> Result<()> {
    match stdout.write_all(result).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result.context("cannot write to standard output"),
    }
}

/// Writes a line to standard error.
pub(super) fn log(line: impl Display) {
    log_styled(escape::plain(&format!("{line}\n")));
}

/// Writes to standard error, where a failure has nowhere to be reported.
pub(super) fn log_styled(text: impl Display) {
    let _ = io::stderr().write_all(fit_for(&io::stderr(), text).as_bytes());
}

pub(super) fn complain(error: &anyhow::Error) {
    log(format_args!("error: {error:#}"));
}
