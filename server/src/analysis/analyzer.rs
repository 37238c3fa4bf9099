//! The state that is kept for one document, and the way from a snapshot to its report.

use std::sync::Arc;

use super::job::{Job, Outcome};
use super::profiles::Profiler;
use super::report::{Finding, Issue, Report};
use super::snapshot::Snapshot;
use super::watch::Watch;
use super::{amdgpu, assembly, budgets, kernels, source_loops};
use crate::build::{Dependencies, Shown, Surroundings};
use crate::project::Language;
use crate::source::{Line, Text};
use crate::toolchain::Cancel;

/// It holds tool results, and what did not change since the last text.
#[derive(Default)]
pub(crate) struct Analyzer {
    assembly: assembly::Analyzer,
    kernels: kernels::Analyzer,
    profiler: Profiler,
    source_loops: source_loops::Analyzer,
    compiled_loops: amdgpu::CompiledLoops,
    last_text: Text,
}

impl Analyzer {
    /// The report as far as it is known, and the jobs that it still wants, most urgent first.
    pub fn analyze(&mut self, snapshot: &Snapshot) -> (Report, Vec<Job>) {
        self.analyze_in(snapshot, &snapshot.surroundings())
    }

    fn analyze_in(
        &mut self,
        snapshot: &Snapshot,
        surroundings: &Arc<Surroundings>,
    ) -> (Report, Vec<Job>) {
        if std::mem::replace(&mut self.last_text, snapshot.text.clone()) != snapshot.text {
            self.retry_failed_tools();
        }
        let mut report = Report::default();
        let mut jobs = match snapshot.language {
            Language::Other => {
                let job = self.profiler.add_counts(snapshot, &mut report);
                // In an editor, a document that is not ours gets its counts and no other word.
                report.findings.retain(|_| !snapshot.options.interactive);
                return (report, Vec::from_iter(job));
            }
            Language::Assembly => self.assembly.analyze(snapshot, surroundings, &mut report),
            Language::Native(_) => self
                .source_loops
                .analyze(snapshot, surroundings, &mut report),
            _ => self.kernels.analyze(snapshot, surroundings, &mut report),
        };
        if let Some(host) = snapshot.of_host() {
            jobs.extend(
                self.source_loops
                    .analyze_host(&host, surroundings, &mut report),
            );
        }
        self.compiled_loops.add_to(&mut report, snapshot);
        for dependencies in self.dependencies(false) {
            report.includes.extend(dependencies.paths());
        }
        report.includes.sort();
        report.includes.dedup();
        let on_budgets = budgets::findings(snapshot, &report);
        report.findings.extend(on_budgets);
        report
            .findings
            .extend(snapshot.problems.iter().map(|problem| {
                let range = snapshot
                    .text
                    .trimmed_range(problem.line.unwrap_or(Line::FIRST));
                Finding::warning(range, Issue::Setting(problem.clone()))
            }));
        // A compiler chose the instructions of a source loop, whose hover names the cures.
        let written = report.loops().filter(|found| found.source().is_none());
        let on_loops = assembly::loop_warnings(written, &snapshot.settings.thresholds);
        report.findings.extend(on_loops);
        jobs.extend(self.profiler.add_counts(snapshot, &mut report));
        jobs.sort_by_key(|job| job.urgency);
        // Counts are placed on the lines of the whole text.
        self.assembly.excerpts.take_if(|_| report.profile.is_some());
        (report, jobs)
    }

    /// Gives the means to follow edits from the last report on, if its file can be read in pieces.
    pub fn take_excerpts(&mut self) -> Option<assembly::Excerpts> {
        self.assembly.excerpts.take()
    }

    pub fn accept(&mut self, outcome: Outcome) {
        match outcome {
            Outcome::Assembly(built) => self.assembly.tools.cache.insert(built),
            Outcome::Kernels(built) => self.kernels.cache.insert(built),
            Outcome::Provisional(target, built) => self.kernels.accept_provisional(&target, built),
            Outcome::Profile(key, placed) => self.profiler.accept(key, placed),
            Outcome::SourceLoops(built, duration) => self.source_loops.accept(built, duration),
            Outcome::Trials(built) => self.source_loops.trials.insert(built),
            Outcome::Stored => {}
        }
    }

    /// The document was saved with this text: later hints show their change from its figures.
    pub fn saved(&mut self, snapshot: &Snapshot) {
        self.kernels.saved(snapshot);
        (self.source_loops).saved(snapshot.of_host().as_ref().unwrap_or(snapshot));
        self.retry_failed_tools();
    }

    /// Runs every job to its end, on this thread.
    pub fn finish(&mut self, snapshot: &Snapshot, cancel: &Cancel) -> Report {
        let surroundings = snapshot.surroundings();
        loop {
            let (report, jobs) = self.analyze_in(snapshot, &surroundings);
            if jobs.is_empty() || cancel.is_cancelled() {
                return report;
            }
            for outcome in jobs.into_iter().filter_map(|job| job.run(cancel)) {
                self.accept(outcome);
            }
        }
    }

    /// What must stay as it is for the last report to hold.
    pub fn watch(&self, snapshot: &Snapshot) -> Watch {
        Watch::new(snapshot, self.dependencies(true))
    }

    fn dependencies(&self, only_current: bool) -> Vec<Arc<Dependencies>> {
        fn of<T>(shown: &Shown<T>, only_current: bool) -> Option<Arc<Dependencies>> {
            let built = shown
                .latest
                .as_ref()
                .filter(|_| shown.is_current || !only_current);
            Some(built?.dependencies.clone())
        }
        let assembly = self
            .assembly
            .tools
            .shown()
            .map(|shown| of(shown, only_current));
        let kernels = self.kernels.shown().map(|shown| of(shown, only_current));
        let source_loops = [of(&self.source_loops.shown, only_current)];
        kernels
            .chain(assembly)
            .chain(source_loops)
            .flatten()
            .collect()
    }

    fn retry_failed_tools(&mut self) {
        self.assembly.tools.cache.forget_failures();
        self.kernels.cache.forget_failures();
        self.source_loops.forget_failures();
    }
}
