//! Source in, report out. What needs the binary or a real tool is in `tests/tests/assembly`.

mod detection;
mod editing;
mod expansion;
mod fuzz;
mod loops;

use std::path::Path;
use std::sync::Arc;

use crate::analysis::{Analyzer, Loop, Report, Snapshot};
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
    Analyzer::default().analyze(snapshot).0
}

fn assembly(name: &str, text: &str) -> Report {
    let report = report(&snapshot(name, text));
    assert!(report.written_code().is_some(), "the text is assembly");
    report
}

fn code(report: &Report) -> &super::CostedCode {
    report.written_code().expect("the text is assembly")
}

fn nth_loop(report: &Report, index: usize) -> Loop<'_> {
    report.loops().nth(index).expect("there are so many loops")
}

fn caveats(found: Loop) -> Vec<&'static str> {
    crate::source::Doubt::caveats(&found.doubts)
}

fn texts(report: &Report) -> Vec<&str> {
    let instructions = code(report).instructions.iter();
    instructions.map(|it| &*it.costed.text).collect()
}

/// Each loop's first line, last line and number of instructions, with lines from 1.
fn extents(report: &Report) -> Vec<(u32, u32, usize)> {
    let extent = |it: Loop| {
        (
            it.first_line().number(),
            it.last_line.number(),
            it.body.len(),
        )
    };
    report.loops().map(extent).collect()
}
