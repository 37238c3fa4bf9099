//! Which compiles a file of kernels still needs, and its report meanwhile.

use std::collections::HashMap;
use std::sync::Arc;

use super::compiled::{Compiled, Order};
use super::view::View;
use super::{jobs, provisional, targets, warnings};
use crate::analysis::job::{Job, Urgency};
use crate::analysis::messages;
use crate::analysis::report::{Finding, Kernel, Report, Unit};
use crate::analysis::snapshot::{Options, Snapshot};
use crate::build::{self, Built, Cache, Failure, Input, Request, Shown, Surroundings};
use crate::gpu::Target;
use crate::source::Diagnostic;

#[derive(Default)]
pub(in crate::analysis) struct Analyzer {
    pub cache: Cache<Compiled>,
    views: HashMap<Target, View>,
    latest: Option<Arc<Input>>,
    /// The text at the last save, or at first sight.
    saved: Option<Arc<Input>>,
}

impl Analyzer {
    pub fn analyze(
        &mut self,
        snapshot: &Snapshot,
        surroundings: &Arc<Surroundings>,
        report: &mut Report,
    ) -> Vec<Job> {
        let input = self.read(snapshot);
        if (self.saved.as_ref()).is_none_or(|saved| saved.text == input.text) {
            self.saved = Some(input.clone());
        }
        let mut said = Vec::new();
        let targets = targets::choose(snapshot, input.source(), &mut said);
        report.findings.extend(said.drain(..).map(Finding::from));
        let Some(targets) = targets else {
            return vec![jobs::nvidia_gpu()];
        };
        self.views.retain(|target, _| targets.contains(target));
        let mut jobs = Vec::new();
        for (index, target) in targets.iter().enumerate() {
            let mut view = self.views.remove(target).unwrap_or_default();
            let order = build::backend(target, &input.recipe).map(|backend| Order {
                request: Request::new(&input, surroundings, target, &backend.tools()),
                target: target.clone(),
                backend,
            });
            match &order {
                Ok(order) => {
                    jobs.extend(self.update(&mut view, order, &snapshot.options, index == 0))
                }
                // A compiler that is gone cannot take its messages back.
                Err(_) => (view.whole.latest, view.whole.is_current) = (None, false),
            }
            add_to_report(
                &view,
                order.map_err(Failure::Missing),
                &input,
                &mut said,
                report,
            );
            self.views.insert(target.clone(), view);
        }
        self.cache.trim(targets.len() + 1);
        jobs.sort_by_key(|job| job.urgency);
        in_file_order(&mut report.units);
        report.targets = targets.iter().map(Target::to_string).collect();
        jobs
    }

    pub fn shown(&self) -> impl Iterator<Item = &Shown<Compiled>> {
        self.views.values().map(|view| &view.whole)
    }

    pub fn accept_provisional(&mut self, target: &Target, built: Arc<Built<Compiled>>) {
        if let Some(view) = self.views.get_mut(target) {
            view.partial.update(Some(built));
        }
    }

    pub fn saved(&mut self, snapshot: &Snapshot) {
        self.saved = Some(self.read(snapshot));
    }

    fn read(&mut self, snapshot: &Snapshot) -> Arc<Input> {
        let input = Input::new(
            snapshot.recipe(),
            snapshot.text.clone(),
            self.latest.as_deref(),
        );
        self.latest.insert(input).clone()
    }

    /// Shows what the cache has for an order, and gives the jobs for the rest.
    fn update(
        &mut self,
        view: &mut View,
        order: &Order,
        options: &Options,
        is_first: bool,
    ) -> Vec<Job> {
        let is_in_hints = options.interactive && is_first;
        let mut jobs = Vec::new();
        view.whole.update(self.cache.find(&order.request));
        if !view.whole.is_stale() {
            view.partial = Shown::default();
        }
        if let Some(built) = view.whole.current() {
            let lines = options.kernel_lines && (is_first || !options.interactive);
            let wanted = built
                .product
                .as_ref()
                .and_then(|it| it.wanted_details(lines));
            jobs.extend(wanted.map(|wanted| jobs::details(built.clone(), wanted, order)));
        } else {
            let is_tried =
                (view.partial.latest.as_ref()).is_some_and(|it| it.answers(&order.request));
            let earlier = view.whole.product().filter(|_| is_in_hints && !is_tried);
            let dropped = earlier.and_then(|(built, compiled)| {
                let (old, new) = (built.request.input.source(), order.request.input.source());
                provisional::dropped_tokens(new, old, &compiled.kernels)
            });
            jobs.extend(dropped.map(|dropped| jobs::partial(order.clone(), dropped)));
            jobs.push(jobs::whole(order.clone(), Urgency::Hints));
        }
        if is_in_hints {
            let is_idle = jobs.is_empty();
            jobs.extend(self.update_saved(view, order).filter(|_| is_idle));
        }
        jobs
    }

    /// The figures at the last save stay those of the headers of that time. They need a compile of
    /// their own when an edit came before the compile of the saved text ended.
    fn update_saved(&mut self, view: &mut View, present: &Order) -> Option<Job> {
        let saved = self.saved.as_ref()?;
        if Arc::ptr_eq(saved, &present.request.input) {
            view.saved = view.whole.current().cloned();
            return None;
        }
        let surroundings = &present.request.surroundings;
        let request = Request::new(
            saved,
            surroundings,
            &present.target,
            &present.backend.tools(),
        );
        let is_known =
            |built: &Arc<Built<_>>| built.failure.is_none() && built.request.is_like(&request);
        view.saved = (view.saved.take().filter(is_known)).or_else(|| self.cache.find(&request));
        let order = Order {
            request,
            ..present.clone()
        };
        (view.saved.is_none()).then(|| jobs::whole(order, Urgency::Background))
    }
}

/// `said` holds the diagnostics of earlier targets, as every target finds the same errors.
fn add_to_report(
    view: &View,
    order: Result<Order, Failure>,
    input: &Input,
    said: &mut Vec<Diagnostic>,
    report: &mut Report,
) {
    let kernels = view.kernels(order.as_ref().ok().map(|order| &order.request), input);
    let latest = view.whole.latest.as_deref();
    let failure = order
        .as_ref()
        .err()
        .or(latest.and_then(|built| built.failure.as_ref()));
    let mut diagnostics = Vec::from_iter(failure.map(|it| messages::of_failure(it, input)));
    diagnostics.extend(
        latest
            .iter()
            .flat_map(|built| messages::diagnostics(built, input)),
    );
    diagnostics.retain(|diagnostic| !said.contains(diagnostic));
    said.extend(diagnostics.iter().cloned());
    report
        .findings
        .extend(diagnostics.into_iter().map(Finding::from));
    let thresholds = &input.recipe.settings.thresholds;
    for kernel in kernels.iter().filter_map(Kernel::of) {
        report
            .findings
            .extend(warnings::of_kernel(kernel, input.source(), thresholds));
    }
    report.units.extend(kernels);
}

/// Keeps each kernel's targets together and in their order, also where kernels share a place.
fn in_file_order(kernels: &mut [Unit]) {
    let mut first_seen = HashMap::new();
    for (index, kernel) in kernels.iter().enumerate() {
        first_seen.entry(kernel.symbol.clone()).or_insert(index);
    }
    kernels.sort_by_key(|kernel| (kernel.range.start, first_seen[&kernel.symbol]));
}
