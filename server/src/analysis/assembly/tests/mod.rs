//! Source in, report out. What needs the binary or a real tool is in `tests/tests/assembly`.

mod detection;
mod editing;
mod expansion;
mod fuzz;
mod loops;

use std::path::Path;
use std::sync::Arc;

use super::AssemblyReport;
use crate::analysis::{Analyzer, Report, Snapshot};
use crate::source::{Files, Text};

/// Includes by file name, so that no test depends on the disk.
struct Headers(Vec<(&'static str, &'static str)>);

impl Files for Headers {
    fn read(&self, path: &Path) -> std::io::Result<Text> {
        let found = self.0.iter().find(|(name, _)| path.ends_with(name));
        found
            .map(|(_, text)| (*text).into())
            .ok_or(std::io::ErrorKind::NotFound.into())
    }
}

fn snapshot(name: &str, text: &str) -> Snapshot {
    Snapshot::of_assembly(name, text, "icelake-server")
}

/// The report as it stands before any tool has run.
fn report(snapshot: &Snapshot) -> Report {
    let (mut report, _) = Analyzer::default().analyze(snapshot);
    report.diagnostics = report.all_diagnostics(snapshot);
    report
}

fn assembly(name: &str, text: &str) -> AssemblyReport {
    report(&snapshot(name, text))
        .assembly
        .expect("the text is assembly")
}

fn texts(report: &AssemblyReport) -> Vec<&str> {
    report
        .instructions
        .iter()
        .map(|it| &*it.costed.text)
        .collect()
}

/// Each loop's first line, last line and number of instructions, with lines from 1.
fn extents(report: &AssemblyReport) -> Vec<(u32, u32, usize)> {
    let loops = report.loops.iter();
    loops
        .map(|it| (it.first_line.number(), it.last_line.number(), it.body.len()))
        .collect()
}
