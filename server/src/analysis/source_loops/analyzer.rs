//! Which compiles a file of source loops still needs, and its report meanwhile.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::compile::{Compiled, Order};
use super::cures::{self, Plan, Trials};
use super::figures::{self, Figures};
use super::outline;
use crate::analysis::assembly::core_for;
use crate::analysis::job::{Job, Outcome, Urgency};
use crate::analysis::{
    Finding, Issue, Loop, Repair, Report, Snapshot, SourceFile, SourceIssue, Unit, messages,
};
use crate::asm::Isa;
use crate::build::native::NativeCompiler;
use crate::build::{Built, Cache, Failure, Input, Request, Shown, Surroundings};
use crate::cpu;
use crate::project::{Language, NativeLanguage, Package, is_header};
use crate::source::{Diagnostic, Line, Severity};

/// A file whose compiles take longer than this together is compiled only when it is saved.
const QUICK: Duration = Duration::from_millis(1500);

#[derive(Default)]
pub(in crate::analysis) struct Analyzer {
    cache: Cache<Compiled>,
    pub trials: Cache<Trials>,
    pub shown: Shown<Compiled>,
    figures: Figures,
    latest: Option<Arc<Input>>,
    /// The text at the last save, or at first sight.
    saved: Option<Arc<Input>>,
    last_duration: Option<Duration>,
    /// The ISA of the core that the settings chose last time.
    chosen_isa: Option<Isa>,
}

impl Analyzer {
    pub fn analyze(
        &mut self,
        snapshot: &Snapshot,
        surroundings: &Arc<Surroundings>,
        report: &mut Report,
    ) -> Vec<Job> {
        let Language::Native(language) = snapshot.language else {
            return Vec::new();
        };
        let (settings, is_edited) = (&snapshot.settings, snapshot.options.interactive);
        if is_edited && !settings.hints.source_loops {
            return Vec::new();
        }
        let input = self.read(snapshot);
        if (self.saved.as_ref()).is_none_or(|saved| saved.text == input.text) {
            self.saved = Some(input.clone());
        }
        let outline = outline::of(language, &snapshot.path, &snapshot.text);
        if (is_edited || snapshot.has_kernels_in_strings)
            && outline.loops.is_empty()
            && !outline::may_hide_loops(language, &snapshot.text)
        {
            return Vec::new();
        }
        let chosen = settings.cpu.as_deref().map(cpu::find);
        let isa = (chosen.iter().flatten().next().map(|core| core.isa)).or(settings.isa);
        let isa = isa
            .filter(|&it| it != Isa::Amdgpu)
            .unwrap_or(Isa::OF_THIS_MACHINE);
        if self.chosen_isa.replace(isa) != Some(isa) {
            (self.shown, self.figures) = Default::default();
        }
        let (core, _) = core_for(isa, chosen.clone(), &snapshot.text);
        let mut file = SourceFile {
            // Many a header compiles only inside another file, or only for a GPU.
            line_for_errors: (outline.loops.first().map(|it| it.line))
                .filter(|_| !is_header(&snapshot.path)),
            core: core.name,
            ..SourceFile::default()
        };
        let (mut jobs, mut shown_isa) = (Vec::new(), isa);
        match NativeCompiler::choose(&input.recipe, core.isa) {
            Err(missing) => {
                file.errors = vec![messages::of_failure(&Failure::Missing(missing), &input)]
            }
            Ok(compiler) => {
                let order = |input: &Arc<Input>| Order {
                    request: Request::new(
                        input,
                        surroundings,
                        (&compiler, core.name),
                        &[&compiler.path],
                    ),
                    takes_stand_ins: self.shown.product().is_none_or(|(_, it)| {
                        it.build.is_assembly_alone()
                            || it.build.isa != isa
                            || it.mapping.groups.is_empty()
                    }),
                    compiler: compiler.clone(),
                    core: core.clone(),
                    language,
                };
                let follows_typing = !is_edited
                    || (settings.compile_while_typing)
                        .unwrap_or(self.last_duration.is_some_and(|it| it <= QUICK));
                let (present, saved) =
                    (order(&input), order(self.saved.as_ref().unwrap_or(&input)));
                jobs.extend(self.update(&present, &saved, follows_typing));
                let built_isa = self.shown.product().map(|it| it.1.build.isa);
                let present = match built_isa.filter(|&it| it != isa) {
                    Some(other) => present.for_isa(other),
                    None => Some(present),
                };
                let Some(present) = present else {
                    (self.shown, self.figures) = Default::default();
                    return jobs;
                };
                (shown_isa, file.core) = (present.core.isa, present.core.name);
                file.errors = self.errors(&input);
                file.waits_for_save = !follows_typing && self.last_duration.is_some();
                let mut groups = self
                    .figures
                    .units(&self.shown, &present, snapshot, &mut file);
                if snapshot.options.tries_cures && !self.shown.is_stale() {
                    jobs.extend(self.add_trials(&present, snapshot, &mut groups));
                }
                report.units = groups.into_iter().flatten().collect();
            }
        }
        report
            .findings
            .extend(core_for(shown_isa, chosen, &snapshot.text).1);
        report.targets = vec![file.core.into()];
        file.needs_cargo = !file.errors.is_empty()
            && language == NativeLanguage::Rust
            && settings.tools.cargo.chosen().is_none()
            && Package::around(&snapshot.path).is_some_and(|it| it.needs_cargo());
        if file.needs_cargo {
            // The others follow from the same lack.
            file.errors.truncate(1);
        }
        if snapshot.profile_path().is_some() {
            // The counts of a profile need no compile.
            (file.errors.iter_mut()).for_each(|it| it.severity = Severity::Warning);
        }
        // In an editor, the errors are for clangd and rust-analyzer to show.
        if !is_edited {
            report.findings.extend(findings(&file, &input));
        }
        report.source_file = Some(file);
        jobs
    }

    /// Adds the loops of a host program to the report on its kernels. Many a host program compiles
    /// only with a GPU's SDK, so its errors are not told.
    pub fn analyze_host(
        &mut self,
        host: &Snapshot,
        surroundings: &Arc<Surroundings>,
        report: &mut Report,
    ) -> Vec<Job> {
        let mut own = Report::default();
        let jobs = self.analyze(host, surroundings, &mut own);
        report.units.extend(own.units);
        report.source_file = own.source_file.filter(|file| file.build.is_some());
        jobs
    }

    pub fn accept(&mut self, built: Arc<Built<Compiled>>, duration: Duration) {
        // A compile that fails ends early.
        if built.product.is_some() || self.last_duration.is_none() {
            self.last_duration = Some(duration);
        }
        self.cache.insert(built);
    }

    pub fn saved(&mut self, snapshot: &Snapshot) {
        self.saved = Some(self.read(snapshot));
    }

    pub fn forget_failures(&mut self) {
        self.cache.forget_failures();
        self.trials.forget_failures();
    }

    fn read(&mut self, snapshot: &Snapshot) -> Arc<Input> {
        let input = Input::new(
            snapshot.recipe(),
            snapshot.text.clone(),
            self.latest.as_deref(),
        );
        self.latest.insert(input).clone()
    }

    /// Shows the best result that there is, and gives the job for a better one.
    fn update(&mut self, present: &Order, saved: &Order, follows_typing: bool) -> Option<Job> {
        let of_saved = self.cache.find(&saved.request);
        let of_present = self.cache.find(&present.request);
        self.cache.trim(2);
        if let Some(built) = of_saved.as_ref().filter(|it| it.product.is_some()) {
            self.figures.note_save(built, follows_typing);
        }
        let wanted = match (&of_present, &of_saved) {
            (None, _) if follows_typing => Some(present.clone()),
            (None, None) => Some(saved.clone()),
            (None, Some(_)) => {
                self.shown.update(of_saved);
                None
            }
            (Some(_), _) => None,
        };
        self.shown.update(of_present);
        let order = wanted?;
        let title = format!("Compiling loops for {}", order.core.name);
        Some(Job::new(
            order.request.job_key(()),
            title,
            Urgency::Hints,
            move |cancel| {
                let started = Instant::now();
                let built = order.compile(cancel)?;
                Some(Outcome::SourceLoops(built.into(), started.elapsed()))
            },
        ))
    }

    fn errors(&self, input: &Input) -> Vec<Diagnostic> {
        let Some(built) = &self.shown.latest else {
            return Vec::new();
        };
        let failure = built
            .failure
            .iter()
            .map(|it| messages::of_failure(it, input));
        let said = messages::diagnostics(built, input).into_iter();
        failure.chain(said.map(|it| it.0)).collect()
    }

    fn add_trials(
        &mut self,
        order: &Order,
        snapshot: &Snapshot,
        groups: &mut [Vec<Unit>],
    ) -> Option<Job> {
        let base = self.shown.current()?.clone();
        let compiled = base.product.as_ref().filter(|it| !it.build.is_rough())?;
        let mains =
            (compiled.mapping.groups.iter()).zip(groups.iter().filter_map(|it| Loop::of(&it[0])));
        let mut wanted = Vec::from_iter(
            mains.flat_map(|(group, main)| cures::candidates(order, compiled, group, main)),
        );
        wanted.sort();
        wanted.dedup();
        let plan = Plan {
            order: order.clone(),
            base: base.clone(),
            cures: Some(wanted).filter(|it| !it.is_empty())?,
            spread: snapshot.options.spread,
        };
        let request = plan.request();
        let Some(built) = self.trials.find(&request) else {
            let title = "Trying other flags on the loops".into();
            return Some(Job::new(
                request.job_key(()),
                title,
                Urgency::Background,
                move |cancel| Some(Outcome::Trials(plan.run(cancel)?.into())),
            ));
        };
        self.trials.trim(1);
        figures::add_trials(built.product.as_ref()?, compiled, order, groups);
        None
    }
}

fn findings(file: &SourceFile, input: &Input) -> Vec<Finding> {
    let range = input.line_range(Line::FIRST);
    let repairs = file
        .build
        .iter()
        .flat_map(|it| &it.repairs)
        .filter(|it| it.is_rough());
    let warning = |repair: &Repair| {
        Finding::warning(range, Issue::Source(SourceIssue::Repair(repair.clone())))
    };
    let mut findings = Vec::from_iter(file.errors.iter().cloned().map(Finding::from));
    findings.extend(repairs.map(warning));
    findings.extend(
        file.needs_cargo
            .then(|| Finding::note(range, Issue::Source(SourceIssue::NeedsCargo))),
    );
    findings
}
