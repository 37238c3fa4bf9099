//! The report on a file of GPU kernels.

mod cache;
mod compiled;
mod headers;
mod input;
mod jobs;
mod placement;
mod provisional;
mod targets;
mod units;
mod view;
mod warnings;

use std::collections::HashMap;
use std::sync::Arc;

pub(crate) use jobs::Outcome;
pub(crate) use targets::known_targets;

use self::cache::Cache;
use self::headers::Headers;
use self::input::{Input, Request};
use self::jobs::Finding;
use self::view::View;
use super::{Job, Kernel, Report, Snapshot, Unit};
use crate::build;
use crate::gpu::Target;
use crate::source::c::Source;
use crate::source::{Code, Diagnostic, Severity};

#[derive(Default)]
pub(super) struct Analyzer {
    headers: Headers,
    cache: Cache,
    views: HashMap<Target, View>,
    latest: Option<Arc<Input>>,
    /// The text at the last save, or at first sight.
    saved: Option<Arc<Input>>,
    /// Counts the times that a tool's failure was put aside for another try.
    attempt: u64,
}

impl Analyzer {
    pub fn analyze(&mut self, snapshot: &Snapshot, report: &mut Report) -> Vec<Job> {
        let input = self.read(snapshot);
        if (self.saved.as_ref()).is_none_or(|saved| saved.source.text == snapshot.text) {
            self.saved = Some(input.clone());
        }
        let mut messages = Vec::new();
        let targets = targets::choose(snapshot, &input.source, &mut messages);
        report.findings.extend(messages.drain(..).map(Into::into));
        let Some(targets) = targets else {
            return vec![jobs::nvidia_gpu()];
        };
        self.views.retain(|target, _| targets.contains(target));
        let mut jobs = Vec::new();
        for (index, target) in targets.iter().enumerate() {
            jobs.extend(self.analyze_target(
                snapshot,
                &input,
                target,
                index == 0,
                &mut messages,
                report,
            ));
        }
        self.cache.trim(targets.len() + 1);
        jobs.sort_by_key(|job| job.urgency);
        in_file_order(&mut report.units);
        report.targets = targets.iter().map(Target::to_string).collect();
        for (path, file) in &input.included.files {
            report.includes.push(path.clone());
            report
                .includes
                .extend(Some(file.identity.clone()).filter(|real| real != path));
        }
        jobs
    }

    pub fn accept(&mut self, Outcome(finding): Outcome) {
        if let Finding::Whole(compiled) | Finding::Partial(compiled) = &finding {
            (self.headers).learn(compiled.learned.iter().map(|(path, _)| path.clone()));
        }
        match finding {
            Finding::Whole(compiled) => self.cache.insert(compiled),
            Finding::Partial(compiled) => {
                if let Some(view) = self.views.get_mut(&compiled.request.target) {
                    view.show_partial(compiled);
                }
            }
            Finding::Details(compiled, details) => drop(compiled.details.set(details)),
            Finding::DefaultGpu => {}
        }
    }

    pub fn saved(&mut self, snapshot: &Snapshot) {
        if snapshot.language != super::Language::Assembly {
            self.saved = Some(self.read(snapshot));
            self.retry_failed_tools();
        }
    }

    fn read(&mut self, snapshot: &Snapshot) -> Arc<Input> {
        let source = match &self.latest {
            Some(latest) if latest.source.text == snapshot.text => latest.source.clone(),
            _ => Arc::new(Source::new(snapshot.text.clone())),
        };
        let included = self.headers.gather(snapshot, &source);
        let input = Arc::new(Input::new(snapshot, source, included));
        let previous = self.latest.replace(input.clone());
        if previous.is_some_and(|previous| previous.exact_key() != input.exact_key()) {
            self.retry_failed_tools();
        }
        input
    }

    fn retry_failed_tools(&mut self) {
        self.attempt += u64::from(self.cache.forget_failed_tools());
    }

    fn analyze_target(
        &mut self,
        snapshot: &Snapshot,
        input: &Arc<Input>,
        target: &Target,
        is_first: bool,
        earlier_messages: &mut Vec<Diagnostic>,
        report: &mut Report,
    ) -> Vec<Job> {
        let (settings, source) = (&snapshot.settings, &input.source);
        let mut view = self.views.remove(target).unwrap_or_default();
        let (mut jobs, mut diagnostics) = (Vec::new(), Vec::new());
        let backend = build::backend(target, input.options.language, &settings.tools);
        let request = backend.map(|backend| Request::new(input, target, &backend));
        match &request {
            Ok(request) => jobs = self.update(&mut view, request, snapshot, is_first),
            Err(missing) => {
                view.forget_messages();
                let range = placement::file_start(source);
                diagnostics.push(Diagnostic {
                    remedy: missing.remedy(),
                    ..Diagnostic::new(range, Severity::Error, Code::Toolchain, &missing.reason)
                });
            }
        }
        let (messages, kernels) = view.report(request.as_ref().ok(), source, settings);
        diagnostics.extend(messages);
        // Every target finds the same errors in the source.
        diagnostics.retain(|diagnostic| !earlier_messages.contains(diagnostic));
        earlier_messages.extend(diagnostics.iter().cloned());
        report
            .findings
            .extend(diagnostics.into_iter().map(Into::into));
        for kernel in kernels.iter().filter_map(Kernel::of) {
            report
                .findings
                .extend(warnings::of_kernel(kernel, source, &settings.thresholds));
        }
        report.units.extend(kernels);
        self.views.insert(target.clone(), view);
        jobs
    }

    /// Shows what the cache has for a request, and gives the jobs for the rest.
    fn update(
        &mut self,
        view: &mut View,
        request: &Request,
        snapshot: &Snapshot,
        is_first: bool,
    ) -> Vec<Job> {
        let options = &snapshot.options;
        let is_in_hints = options.interactive && is_first;
        let mut jobs = Vec::new();
        if let Some(compiled) = self.cache.find(|known| known.is_result_of(request)) {
            view.show(&compiled);
            let lines = options.kernel_lines && (is_first || !options.interactive);
            jobs.extend(
                compiled
                    .wanted_details(lines)
                    .map(|wanted| jobs::details(&compiled, wanted)),
            );
        } else {
            let is_tried = view
                .tried_partial
                .as_ref()
                .is_some_and(|tried| tried.is_result_of(request));
            let earlier = view.whole.as_ref().filter(|_| is_in_hints && !is_tried);
            let dropped = earlier
                .and_then(|earlier| provisional::dropped_tokens(&request.input.source, earlier));
            jobs.extend(dropped.map(|dropped| jobs::partial(request, dropped)));
            jobs.push(jobs::whole(request, self.attempt));
        }
        if is_in_hints {
            let is_idle = jobs.is_empty();
            jobs.extend(self.update_saved(view, request).filter(|_| is_idle));
        }
        jobs
    }

    fn update_saved(&mut self, view: &mut View, present: &Request) -> Option<Job> {
        let saved = self.saved.as_ref()?;
        let request = Request::new(saved, &present.target, &present.backend);
        let known = view
            .saved
            .take()
            .filter(|known| !known.is_transient && known.is_result_of(&request));
        view.saved = known.or_else(|| self.cache.find(|known| known.is_result_of(&request)));
        view.saved
            .is_none()
            .then(|| jobs::saved(&request, self.attempt))
    }
}

/// Keeps each kernel's targets together and in their order, also where kernels share a place.
fn in_file_order(kernels: &mut [Unit]) {
    let mut first_seen = HashMap::new();
    for (index, kernel) in kernels.iter().enumerate() {
        first_seen.entry(kernel.symbol.clone()).or_insert(index);
    }
    kernels.sort_by_key(|kernel| (kernel.range.start, first_seen[&kernel.symbol]));
}
