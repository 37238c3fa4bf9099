//! One run of the quick half on a document.

use std::ops::RangeInclusive;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use rustc_hash::FxHashSet;
use tower_lsp_server::ls_types::Uri;

use super::input::{Cause, Input};
use super::text::{Buffers, Text};
use crate::analysis::timing::Timings;
use crate::analysis::{
    Analyzer, Excerpts, Job, Language, Options, Outcome, Report, Snapshot, Urgency, Watch,
};
use crate::config::Layers;
use crate::lsp::capabilities::Capabilities;
use crate::lsp::convert::Converter;
use crate::project::is_header;
use crate::source::real_path;
use crate::source::{self, Code, Diagnostic, Line, Severity};

/// `Analyzer::analyze`, for which the tests of scheduling and of panics have stand-ins.
pub(in crate::lsp) type Analyze = fn(&mut Analyzer, &Snapshot) -> (Report, Vec<Job>);

/// What requests are answered from.
pub(in crate::lsp) struct Analysis {
    /// As the editor spells it.
    pub uri: Uri,
    pub version: i32,
    pub snapshot: Snapshot,
    pub report: Report,
    pub has_byte_order_mark: bool,
    pub(super) revision: u64,
    pub(super) awaits_jobs: bool,
    pub(super) awaits_hints: bool,
    /// The real paths of its includes and config files.
    dependencies: Arc<FxHashSet<PathBuf>>,
    watch: Watch,
    identity: Arc<Identity>,
    /// They give the hints for later edits, until the whole file is analysed again.
    excerpts: Option<Mutex<Excerpts>>,
    has_given_excerpt: AtomicBool,
}

impl Analysis {
    pub fn converter(&self, capabilities: Capabilities) -> Converter<'_> {
        Converter::new(
            &self.uri,
            &self.snapshot,
            self.has_byte_order_mark,
            capabilities,
        )
    }

    pub(super) fn has_excerpts(&self) -> bool {
        self.excerpts.is_some()
    }

    pub(super) fn has_given_excerpt(&self) -> bool {
        self.has_given_excerpt.load(Ordering::Relaxed)
    }

    /// Analyses a later text just as far as the hints on these lines need. It blocks.
    pub(super) fn excerpt(&self, round: &Round, lines: &RangeInclusive<Line>) -> Option<Analysis> {
        let snapshot = self.identity.snapshot(round, &round.input.text);
        let mut excerpts = self.excerpts.as_ref()?.lock().ok()?;
        let mut report = excerpts.report(&snapshot, lines)?;
        (report.units.iter_mut()).for_each(|unit| round.timings.attach_to(unit));
        self.has_given_excerpt.store(true, Ordering::Relaxed);
        Some(Analysis {
            uri: self.uri.clone(),
            version: round.input.version,
            snapshot,
            report,
            has_byte_order_mark: round.input.text.has_byte_order_mark(),
            revision: round.input.revision,
            dependencies: self.dependencies.clone(),
            watch: Watch::default(),
            identity: self.identity.clone(),
            excerpts: None,
            has_given_excerpt: false.into(),
            ..*self
        })
    }

    pub(super) fn depends_on(&self, real_path: &Path) -> bool {
        let is_or_holds = |file: &PathBuf| file.starts_with(real_path);
        self.dependencies.iter().any(is_or_holds) || self.watch.looks_for(real_path)
    }

    /// Whether a file has changed under it. It blocks.
    pub(super) fn is_outdated(&self) -> bool {
        let code = (self.report.written_code()).or_else(|| Some(self.report.loops().next()?.code));
        self.watch.sees_change(&self.snapshot)
            || code.is_some_and(|it| crate::cpu::is_outdated(&it.core))
    }
}

pub(super) struct Identity {
    pub uri: Uri,
    pub path: PathBuf,
    pub language_id: String,
}

/// A job that has ended.
pub(super) struct Finished {
    pub key: u64,
    /// `None` after a panic.
    pub result: Option<Outcome>,
}

/// What one run takes.
pub(super) struct Round {
    pub input: Input,
    pub layers: Arc<Layers>,
    pub buffers: Arc<Buffers>,
    pub timings: Arc<Timings>,
    pub finished: Vec<Finished>,
}

/// What is kept from run to run.
pub(super) struct Analyst {
    identity: Arc<Identity>,
    analyze: Analyze,
    analyzer: Analyzer,
    revision: u64,
    /// The jobs that panicked. They run again only after a change.
    broken_jobs: Vec<u64>,
    /// The paths as they were named, and their real paths.
    dependencies: (Vec<PathBuf>, Arc<FxHashSet<PathBuf>>),
}

impl Analyst {
    pub fn new(identity: Identity, analyze: Analyze) -> Analyst {
        Analyst {
            identity: Arc::new(identity),
            analyze,
            analyzer: Analyzer::default(),
            revision: 0,
            broken_jobs: Vec::new(),
            dependencies: Default::default(),
        }
    }

    /// Blocks. A panic in the analysis becomes a diagnostic, and the next run starts afresh.
    pub fn run(&mut self, mut round: Round) -> (Analysis, Vec<Job>) {
        if round.input.revision != self.revision {
            self.broken_jobs.clear();
        }
        let snapshot = self.identity.snapshot(&round, &round.input.text);
        let analyzed = catch_unwind(AssertUnwindSafe(|| {
            self.catch_up(&mut round);
            (self.analyze)(&mut self.analyzer, &snapshot)
        }));
        let panicked = analyzed.is_err();
        if panicked {
            self.analyzer = Analyzer::default();
        }
        let (mut report, mut jobs) = analyzed.unwrap_or_default();
        (report.units.iter_mut()).for_each(|unit| round.timings.attach_to(unit));
        let wanted = jobs.len();
        jobs.retain(|job| !self.broken_jobs.contains(&job.key));
        if panicked || jobs.len() < wanted {
            report.findings.push(internal_error(&snapshot.text).into());
        }
        let named = [&*snapshot.config_files, &report.includes].concat();
        if named != self.dependencies.0 {
            let real = named.iter().map(|path| real_path(path)).collect();
            self.dependencies = (named, Arc::new(real));
        }
        self.revision = round.input.revision;
        let analysis = Analysis {
            uri: self.identity.uri.clone(),
            version: round.input.version,
            watch: self.analyzer.watch(&snapshot),
            snapshot,
            report,
            has_byte_order_mark: round.input.text.has_byte_order_mark(),
            revision: self.revision,
            awaits_jobs: !jobs.is_empty(),
            awaits_hints: jobs.iter().any(|job| job.urgency <= Urgency::Hints),
            dependencies: self.dependencies.1.clone(),
            identity: self.identity.clone(),
            excerpts: self.analyzer.take_excerpts().map(Mutex::new),
            has_given_excerpt: false.into(),
        };
        (analysis, jobs)
    }

    /// Tells the analyzer of the results and the save that came since the last run.
    fn catch_up(&mut self, round: &mut Round) {
        for finished in round.finished.drain(..) {
            match finished.result {
                Some(result) => self.analyzer.accept(result),
                None => self.broken_jobs.push(finished.key),
            }
        }
        if let Some((revision, text)) = &round.input.saved
            && *revision > self.revision
        {
            self.analyzer.saved(&self.identity.snapshot(round, text));
        }
        // An editor that loads a changed file again reports an edit, and no save.
        let Input {
            text,
            real_path,
            revision,
            last_cause,
            ..
        } = &round.input;
        if *revision > self.revision
            && *last_cause == Cause::Edited
            && real_path.as_ref().is_some_and(|it| text.is_on_disk(it))
        {
            self.analyzer.saved(&self.identity.snapshot(round, text));
        }
    }
}

impl Identity {
    fn snapshot(&self, round: &Round, text: &Text) -> Snapshot {
        let options = Options {
            interactive: true,
            reads_profile: true,
            kernel_lines: true,
            costs_host_loops: true,
            tries_cures: true,
            ..Options::default()
        };
        let Identity {
            path, language_id, ..
        } = self;
        let files = round.buffers.clone();
        let mut snapshot = Snapshot::new(
            path.clone(),
            text.whole(),
            language_id,
            &round.layers,
            files,
            options,
        );
        // Alone, a header of assembly would get false errors.
        if is_header(path) && snapshot.language == Language::Assembly {
            snapshot.language = Language::Other;
        }
        snapshot
    }
}

fn internal_error(text: &source::Text) -> Diagnostic {
    let message = "kernel-lens failed on this text, so figures are missing. It tries again at the \
        next edit. This is a bug: please report it with the server's log.";
    let range = text.trimmed_range(Line::FIRST);
    Diagnostic::new(range, Severity::Warning, Code::Limit, message)
}
