//! The figures on show: those of the last build that worked, on the lines of the present text.

use std::sync::Arc;

use super::compile::{Compiled, Order};
use super::cures::Trials;
use super::edits::restrict_parameters;
use super::units::{self, Placement};
use crate::analysis::assembly::Costing;
use crate::analysis::{Compilation, Loop, Snapshot, SourceFile, Unit};
use crate::asm::program::Program;
use crate::build::{Alignment, Built, Shown};
use crate::source::{Doubt, Freshness};

#[derive(Default)]
pub(super) struct Figures {
    costing: Costing,
    last_save: Option<Arc<Built<Compiled>>>,
    /// Changes are shown from its figures.
    baseline: Option<Arc<Built<Compiled>>>,
    baseline_costing: Costing,
}

impl Figures {
    /// A file that is compiled only when it is saved shows its change from the save before.
    pub fn note_save(&mut self, built: &Arc<Built<Compiled>>, follows_typing: bool) {
        if !(self.last_save.as_ref()).is_some_and(|it| Arc::ptr_eq(it, built)) {
            let before = self.last_save.replace(built.clone());
            self.baseline = before.filter(|_| !follows_typing).or(Some(built.clone()));
        }
    }

    /// Gives the units of each source loop, and fills in what the file's report says of the build.
    pub fn units(
        &mut self,
        shown: &Shown<Compiled>,
        present: &Order,
        snapshot: &Snapshot,
        file: &mut SourceFile,
    ) -> Vec<Vec<Unit>> {
        let Some((built, compiled)) = shown.product() else {
            return Vec::new();
        };
        let (input, mapping) = (&present.request.input, &compiled.mapping);
        let alignment = Alignment::new(&built.request.input, input);
        let moved = |line| alignment.nearest_line(line).min(input.text.last_line());
        let mut program = mapping.program.clone();
        if built.request.input.text != input.text {
            Arc::<Program>::make_mut(&mut program).move_lines(moved);
        }
        let freshness = if shown.is_stale() {
            Freshness::Stale
        } else {
            Freshness::Current
        };
        let placement = Placement {
            text: &input.text,
            program: program.clone(),
            moved: &moved,
            freshness,
        };
        let spread = snapshot.options.spread;
        let mut groups = units::of_groups(
            mapping,
            &placement,
            &present.core,
            spread,
            &mut self.costing,
        );
        for unit in groups.iter_mut().flatten() {
            unit.doubts.extend(
                compiled
                    .build
                    .is_rough()
                    .then_some(Doubt::UnevaluatedSource),
            );
            unit.compilation = Compilation {
                compiler: compiled.build.compiler.clone(),
                options: compiled.build.shown_flags(),
                ..Compilation::default()
            };
        }
        if !(self.baseline.as_deref()).is_some_and(|it| std::ptr::eq(it, built)) {
            self.add_changes(present, snapshot, &mut groups);
        }
        let absent = mapping.absent.iter().filter(|_| !shown.is_stale());
        file.absent = absent
            .map(|&(line, absence)| (moved(line), absence))
            .collect();
        file.build = Some(compiled.build.clone());
        file.program = Some(program);
        groups
    }

    fn add_changes(
        &mut self,
        present: &Order,
        snapshot: &Snapshot,
        groups: &mut [Vec<Unit>],
    ) -> Option<()> {
        let baseline = self
            .baseline
            .as_ref()
            .filter(|_| snapshot.options.interactive)?;
        let alignment = Alignment::new(&baseline.request.input, &present.request.input);
        let saved = (baseline.product.as_ref()).filter(|it| it.build.isa == present.core.isa)?;
        let (mapping, spread) = (&saved.mapping, snapshot.options.spread);
        for (group, pace) in
            units::paces(mapping, &present.core, spread, &mut self.baseline_costing)
        {
            let line = alignment.nearest_line(group.lines.0);

            let mains = groups.iter_mut().map(|units| &mut units[0]);
            let same = mains.filter(|it| {
                it.first_line() == line && it.function.as_ref() == Some(&group.function)
            });
            if let Some(found) = same
                .flat_map(|it| &mut it.source_loop)
                .find(|it| it.saved.is_none())
            {
                found.saved = Some(pace);
            }
        }
        Some(())
    }
}

pub(super) fn add_trials(
    trials: &Trials,
    compiled: &Compiled,
    order: &Order,
    groups: &mut [Vec<Unit>],
) {
    for (group, units) in compiled.mapping.groups.iter().zip(groups) {
        let main = &mut units[0];
        let pace = Loop::of(main)
            .and_then(Loop::pace)
            .filter(|it| it.is_per_element);
        let line = main.first_line();
        if let Some((pace, found)) = pace.zip(main.source_loop.as_mut()) {
            found.trials = trials.worthwhile(&group.site, pace);
            if order.language.is_c() && !found.trials.is_empty() {
                found.restriction = restrict_parameters(order.request.input.source(), line);
            }
        }
    }
}
