//! What both front ends call. The quick half turns a snapshot and the tool results so far into a
//! report and starts no process; jobs run the tools, and their results feed the quick half again.

pub(crate) mod assembly;
pub(crate) mod baseline;
pub(crate) mod budgets;
mod job;
pub(crate) mod kernels;
mod report;
mod snapshot;
pub(crate) mod sweep;
pub(crate) mod wording;

pub(crate) use job::{Job, JobResult, Outcome, Urgency};
pub(crate) use report::*;
pub(crate) use snapshot::{Options, Snapshot};

pub(crate) use crate::project::Language;

use crate::source::Line;
use crate::toolchain::Cancel;

/// The state kept for one document: tool results, and what did not change since the last text.
#[derive(Default)]
pub(crate) struct Analyzer {
    assembly: assembly::Analyzer,
    kernels: kernels::Analyzer,
}

impl Analyzer {
    /// The report as far as it is known, and the jobs that it still wants, most urgent first.
    pub fn analyze(&mut self, snapshot: &Snapshot) -> (Report, Vec<Job>) {
        let mut report = Report::default();
        let jobs = match snapshot.language {
            Language::Assembly => self.assembly.analyze(snapshot, &mut report),
            _ => self.kernels.analyze(snapshot, &mut report),
        };
        let over_budget = budgets::diagnostics(snapshot, &report);
        report
            .findings
            .extend(over_budget.into_iter().map(Finding::from));
        report
            .findings
            .extend(snapshot.problems.iter().map(|problem| {
                let range = snapshot
                    .text
                    .trimmed_range(problem.line.unwrap_or(Line::FIRST));
                Finding::warning(range, Issue::Setting(problem.clone()))
            }));
        let on_loop = |found| assembly::loop_warning(found, &snapshot.settings.thresholds);
        let on_loops: Vec<Finding> = report.loops().filter_map(on_loop).collect();
        report.findings.extend(on_loops);
        (report, jobs)
    }

    pub fn accept(&mut self, result: JobResult) {
        match result.outcome {
            Outcome::Assembly(outcome) => self.assembly.accept(result.key, outcome),
            Outcome::Kernels(outcome) => self.kernels.accept(outcome),
        }
    }

    /// The document was saved with this text: later hints show their change from its figures.
    pub fn saved(&mut self, snapshot: &Snapshot) {
        self.kernels.saved(snapshot);
    }

    /// Runs every job to its end, on this thread.
    pub fn finish(&mut self, snapshot: &Snapshot, cancel: &Cancel) -> Report {
        loop {
            let (report, jobs) = self.analyze(snapshot);
            if jobs.is_empty() || cancel.is_cancelled() {
                return report;
            }
            for result in jobs.into_iter().filter_map(|job| job.run(cancel)) {
                self.accept(result);
            }
        }
    }
}
