//! One combination's results with all that any format prints of them, so that they can be stored.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::setup::Setup;
use crate::analysis::Kernel;
use crate::analysis::sweep::{Combination, Finished, Row};
use crate::cli::Status;
use crate::cli::output::{csv, json};
use crate::source::{Code, Severity, printable};

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Record {
    pub label: Option<String>,
    pub path: String,
    /// As it was planned. A row may know more of its target.
    pub combination: Combination,
    /// There is at least one.
    pub entries: Vec<Entry>,
    pub diagnostics: Value,
    /// What the compiler warns of, each with its line.
    pub warnings: Vec<(u32, String)>,
    pub has_error: bool,
    /// A tool is missing or has failed, so another try may do better.
    pub lacks_tool: bool,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Entry {
    pub row: Row,
    /// The kernel as in the JSON of `analyze`.
    pub json: Option<Value>,
    /// The kernel as in the CSV of `analyze`.
    pub cells: Option<Vec<String>>,
}

impl Record {
    pub fn new(finished: Finished, setup: &Setup) -> Record {
        let (combination, path) = (setup.plan.combination(&finished.point), setup.path());
        let entry = |(row, unit): (Row, Option<_>)| {
            let kernel = unit.as_ref().and_then(Kernel::of);
            Entry {
                row,
                json: kernel.map(json::kernel),
                cells: kernel.map(|it| csv::kernel_cells(it).into()),
            }
        };
        let entries: Vec<Entry> = finished.rows.into_iter().map(entry).collect();
        let build = finished.build.as_deref();
        let diagnostics = build.map_or(&[][..], |build| &build.diagnostics);
        let status = Status::of(build.iter().flat_map(|build| &build.report.findings));
        // A header that defines a swept macro again shows only in these.
        let warnings = diagnostics.iter().filter(|found| {
            found.severity == Severity::Warning
                && matches!(
                    found.code,
                    Code::Compiler | Code::Config | Code::Toolchain | Code::Limit
                )
        });
        Record {
            label: setup.saved.label.clone(),
            diagnostics: json::diagnostics(
                &path,
                &setup.plan.snapshot(&combination.options).text,
                diagnostics,
            ),
            warnings: warnings
                .map(|it| {
                    (
                        it.range.start.line.index() + 1,
                        printable(&it.message).into(),
                    )
                })
                .collect(),
            has_error: status != Status::Done
                || entries.iter().any(|entry| entry.row.shows_a_bug()),
            lacks_tool: status == Status::Unable,
            path,
            combination,
            entries,
        }
    }

    pub fn status(&self) -> Status {
        match (self.lacks_tool, self.has_error) {
            (true, _) => Status::Unable,
            (_, true) => Status::ErrorFound,
            _ => Status::Done,
        }
    }
}
