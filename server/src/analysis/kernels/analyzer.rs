//! Which compiles a file of kernels still needs, and its report meanwhile.

use std::collections::HashMap;
use std::sync::Arc;

use super::compiled::{Compiled, Order};
use super::view::View;
use super::{jobs, provisional, targets, warnings};
use crate::analysis::job::{Job, Urgency};
use crate::analysis::messages;
use crate::analysis::report::{Kernel, Report, Unit};
use crate::analysis::snapshot::{Options, Snapshot};
use crate::build::{self, Built, Cache, Failure, Input, Request, Shown, Surroundings};
use crate::gpu::Target;
use crate::project::{self, Lack, Language};
use crate::source::{Diagnostic, Text};

/// A host file's further strings are not compiled.
const MOST_PROGRAMS: usize = 32;

#[derive(Default)]
pub(in crate::analysis) struct Analyzer {
    pub cache: Cache<Compiled>,
    /// A kernel file is one program, and a host file has one for each string with kernels.
    programs: Vec<ProgramState>,
}

#[derive(Default)]
struct ProgramState {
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
        let (mut jobs, mut said) = (Vec::new(), Vec::new());
        for (input, program) in self.read(snapshot).into_iter().zip(&mut self.programs) {
            if (program.saved.as_ref()).is_none_or(|saved| saved.text == input.text) {
                program.saved = Some(input.clone());
            }
            let mut notes = Vec::new();
            let Some(targets) = targets::choose(snapshot, &input, &mut notes) else {
                return vec![jobs::nvidia_gpu(input.recipe.language == Language::OpenCl)];
            };
            add_new(
                notes.into_iter().map(|note| (note, None)).collect(),
                &mut said,
                report,
            );
            program.views.retain(|target, _| targets.contains(target));
            for (index, target) in targets.iter().enumerate() {
                let view = program.views.entry(target.clone()).or_default();
                let order = build::backend(target, &input.recipe).map(|backend| Order {
                    request: Request::new(&input, surroundings, target, &backend.tools()),
                    target: target.clone(),
                    backend,
                });
                let mut update = Update {
                    cache: &mut self.cache,
                    view,
                    saved: program.saved.as_ref(),
                };
                match &order {
                    Ok(order) => jobs.extend(update.run(order, &snapshot.options, index == 0)),
                    // A compiler that is gone cannot take its messages back.
                    Err(_) => (view.whole.latest, view.whole.is_current) = (None, false),
                }
                if index == 0 {
                    report.findings.extend(
                        view.whole
                            .current()
                            .into_iter()
                            .flat_map(|built| warnings::of_templates(built, &input)),
                    );
                }
                add_to_report(
                    view,
                    order.map_err(Failure::Missing),
                    &input,
                    &mut said,
                    report,
                );
                if !report.targets.contains(&target.to_string()) {
                    report.targets.push(target.to_string());
                }
            }
        }
        self.cache.trim(self.shown().count() + self.programs.len());
        jobs.sort_by_key(|job| job.urgency);
        in_file_order(&mut report.units);
        jobs
    }

    pub fn shown(&self) -> impl Iterator<Item = &Shown<Compiled>> {
        let views = self
            .programs
            .iter()
            .flat_map(|program| program.views.values());
        views.map(|view| &view.whole)
    }

    pub fn accept_provisional(&mut self, target: &Target, built: Arc<Built<Compiled>>) {
        let is_its = |program: &&mut ProgramState| {
            (program.latest.as_ref())
                .is_some_and(|latest| latest.key() == built.request.input.key())
        };
        let program = self.programs.iter_mut().find(is_its);
        if let Some(view) = program.and_then(|program| program.views.get_mut(target)) {
            view.partial.update(Some(built));
        }
    }

    pub fn saved(&mut self, snapshot: &Snapshot) {
        for (input, program) in self.read(snapshot).into_iter().zip(&mut self.programs) {
            program.saved = Some(input);
        }
    }

    fn read(&mut self, snapshot: &Snapshot) -> Vec<Arc<Input>> {
        let mut texts = match snapshot.has_kernels_in_strings {
            true => project::programs_in(&snapshot.path, &snapshot.text),
            false => vec![snapshot.text.clone()],
        };
        texts.truncate(MOST_PROGRAMS);
        // Programs are known by their order, which tells nothing once one has come or gone.
        if self.programs.len() != texts.len() {
            self.programs = texts.iter().map(|_| ProgramState::default()).collect();
        }
        let input = |(text, program): (Text, &mut ProgramState)| {
            let mut recipe = snapshot.recipe();
            if snapshot.has_kernels_in_strings && Language::of_path(&snapshot.path).is_none() {
                recipe.language = Language::of_string(&text);
            }
            let input = Input::new(recipe, text, program.latest.as_deref());
            program.latest.insert(input).clone()
        };
        texts
            .into_iter()
            .zip(&mut self.programs)
            .map(input)
            .collect()
    }
}

/// What is needed to bring the view of one program and target up to date.
struct Update<'a> {
    cache: &'a mut Cache<Compiled>,
    view: &'a mut View,
    saved: Option<&'a Arc<Input>>,
}

impl Update<'_> {
    /// Shows what the cache has for an order, and gives the jobs for the rest.
    fn run(&mut self, order: &Order, options: &Options, is_first: bool) -> Vec<Job> {
        let is_in_hints = options.interactive && is_first;
        let mut jobs = Vec::new();
        self.view.whole.update(self.cache.find(&order.request));
        if !self.view.whole.is_stale() {
            self.view.partial = Shown::default();
        }
        if let Some(built) = self.view.whole.current() {
            let lines = options.kernel_lines && (is_first || !options.interactive);
            let wanted = built
                .product
                .as_ref()
                .and_then(|it| it.wanted_details(lines));
            jobs.extend(wanted.map(|wanted| jobs::details(built.clone(), wanted, order)));
        } else {
            let is_tried =
                (self.view.partial.latest.as_ref()).is_some_and(|it| it.answers(&order.request));
            let earlier = self
                .view
                .whole
                .product()
                .filter(|_| is_in_hints && !is_tried);
            let dropped = earlier.and_then(|(built, compiled)| {
                let (old, new) = (built.request.input.source(), order.request.input.source());
                provisional::dropped_tokens(new, old, &compiled.kernels)
            });
            jobs.extend(dropped.map(|dropped| jobs::partial(order.clone(), dropped)));
            jobs.push(jobs::whole(order.clone(), Urgency::Hints));
        }
        if is_in_hints {
            let is_idle = jobs.is_empty();
            jobs.extend(self.update_saved(order).filter(|_| is_idle));
        }
        jobs
    }

    /// The figures at the last save stay those of the headers of that time. They need a compile of
    /// their own when an edit came before the compile of the saved text ended.
    fn update_saved(&mut self, present: &Order) -> Option<Job> {
        let saved = self.saved?;
        if Arc::ptr_eq(saved, &present.request.input) {
            self.view.saved = self.view.whole.current().cloned();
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
        self.view.saved =
            (self.view.saved.take().filter(is_known)).or_else(|| self.cache.find(&request));
        let order = Order {
            request,
            ..present.clone()
        };
        (self.view.saved.is_none()).then(|| jobs::whole(order, Urgency::Background))
    }
}

/// `said` holds the diagnostics of earlier targets, as every target finds the same errors.
fn add_new(
    mut found: Vec<(Diagnostic, Option<Lack>)>,
    said: &mut Vec<Diagnostic>,
    report: &mut Report,
) {
    found.retain(|(diagnostic, _)| !said.contains(diagnostic));
    said.extend(found.iter().map(|(diagnostic, _)| diagnostic.clone()));
    report
        .findings
        .extend(found.into_iter().map(messages::finding));
}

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
    let mut diagnostics = Vec::from_iter(failure.map(|it| (messages::of_failure(it, input), None)));
    diagnostics.extend(
        latest
            .iter()
            .flat_map(|built| messages::diagnostics(built, input)),
    );
    add_new(diagnostics, said, report);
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
