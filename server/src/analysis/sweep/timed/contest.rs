//! The combinations of one problem on one device, of which one will be the fastest.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::builder::Builder;
use super::entrant::Entrant;
use super::reference::Reference;
use crate::analysis::Unit;
use crate::analysis::sweep::builds::Build;
use crate::analysis::sweep::examine::{Finished, row_of, without_kernel};
use crate::analysis::sweep::launch::Mistake;
use crate::analysis::sweep::plan::Plan;
use crate::analysis::sweep::row::{Row, Setback};
use crate::analysis::sweep::space::{Combination, Point};
use crate::analysis::sweep::wording;
use crate::measure::kernels::{Effort, Fault, Mismatch, Refusal, Runner, Trial};

/// Those within this share of the fastest are timed again at the end, when nothing else is running.
const CLOSE: f64 = 1.05;
const MOST_FINALISTS: usize = 4;

pub(crate) enum Event {
    /// It replaces an earlier result of the same point.
    Finished(Finished),
    Note(String),
}

pub(super) struct Contest<'a> {
    pub plan: &'a Plan,
    pub builder: &'a Builder<'a>,
    pub runner: &'a mut Runner,
    /// The GPU to compile for.
    pub target: &'a str,
    /// `None` where results are not compared with another build's.
    pub reference: Option<&'a mut Reference>,
    pub rows: BTreeMap<Point, Row>,
    /// Those that changed no buffer while there was no reference.
    pub idle: Vec<Point>,
    pub tell: &'a mut dyn FnMut(Event),
}

impl Contest<'_> {
    /// What the sizes alone rule out, before anything is built.
    pub fn refusal(&self, combination: &Combination) -> Option<Refusal> {
        self.plan.refusal(combination, &self.runner.device)
    }

    pub fn lacks_reference(&self) -> bool {
        self.reference
            .as_ref()
            .is_some_and(|reference| reference.changed.is_none())
    }

    /// Runs a combination only for its results, which become the reference.
    pub fn try_as_reference(&mut self, combination: &Combination) -> Result<(), Mistake> {
        if self.lacks_reference()
            && self.refusal(combination).is_none()
            && let Some(build) = self.builder.get(combination, self.target)
        {
            self.attempt(combination, &build, None)?;
        }
        Ok(())
    }

    /// Times a point, and tells of it. It does nothing once the sweep is cancelled.
    pub fn enter(&mut self, point: &Point, is_final: bool) -> Result<(), Mistake> {
        let combination = self.plan.combination(point);
        if let Some(refusal) = self.refusal(&combination) {
            let row = Row {
                combination,
                setback: Some(Setback::Fault(refusal.into())),
                ..Row::default()
            };
            self.record(point, (row, None), None);
        } else if let Some(build) = self.builder.get(&combination, self.target) {
            let rival_ms = self.fastest().next().map(|(time, _)| time);
            let effort = if is_final {
                Effort::Thorough
            } else {
                Effort::Usual { rival_ms }
            };
            let result = self.attempt(&combination, &build, Some(effort))?;
            self.idle.extend(
                (self.lacks_reference() && result.0.timing.is_some()).then(|| point.clone()),
            );
            if result.0.setback != Some(Setback::Fault(Fault::Cancelled)) {
                self.record(point, result, Some(build));
            }
        }
        while !self.lacks_reference()
            && let Some(idle) = self.idle.pop()
        {
            self.enter(&idle, false)?;
        }
        Ok(())
    }

    /// The first times were taken quickly and beside the compilers, and the least of many noisy
    /// times is mostly a lucky one.
    pub fn hold_final(&mut self) -> Result<(), Mistake> {
        let mut finalists = Vec::new();
        while finalists.len() < MOST_FINALISTS {
            let best = self.fastest().next().map_or(0.0, |(time, _)| time);
            let close: Vec<&Point> = self
                .fastest()
                .filter(|it| it.0 <= CLOSE * best)
                .map(|it| it.1)
                .collect();
            let next = close
                .into_iter()
                .find(|point| !finalists.contains(*point))
                .cloned();
            let Some(next) = next.filter(|_| self.rows.len() > 1) else {
                break;
            };
            self.enter(&next, true)?;
            finalists.push(next);
        }
        let verdicts = self.rows.values().filter_map(|row| row.is_correct);
        let (right, wrong): (Vec<bool>, Vec<bool>) = verdicts.partition(|&is_correct| is_correct);
        if !self.idle.is_empty() {
            self.note("warning: the kernel changes no buffer, so the check shows nothing; give it other input".into());
        } else if self.reference.is_some() && right.len() <= 1 && wrong.len() > 1 {
            self.note(
                "warning: nearly all results differ from the reference. It may be the wrong one, or \
                 --tolerance too tight; a macro that changes the problem needs --problem NAME".into(),
            );
        }
        Ok(())
    }

    fn attempt(
        &mut self,
        combination: &Combination,
        build: &Build,
        effort: Option<Effort>,
    ) -> Result<(Row, Option<Unit>), Mistake> {
        let Some(entrant) = Entrant::new(self.plan, combination, build)? else {
            return Ok((without_kernel(combination, build), None));
        };
        entrant.check_complete()?;
        let launch = entrant.launch(self.reference.as_ref().and_then(|it| it.changed.as_deref()));
        let unit = entrant.unit(
            launch.as_ref().ok().map(|(launch, _)| launch),
            &self.runner.device.name,
        );
        let mut row = row_of(combination, build, &unit, entrant.key.clone());
        row.setback = self
            .hopeless(&row)
            .filter(|_| matches!(effort, Some(Effort::Usual { .. })));
        if row.setback.is_some() {
            return Ok((row, Some(unit)));
        }
        let keeps_in = self
            .reference
            .as_ref()
            .filter(|it| it.changed.is_none())
            .map(|it| it.folder.folder().into());
        let outcome = launch.map_err(Fault::from).and_then(|(launch, mut check)| {
            check.keeps_in = keeps_in;
            let symbol = entrant.kernel.symbol.clone();
            self.runner.run(
                entrant.executable,
                Trial {
                    symbol,
                    launch,
                    check,
                    effort,
                },
            )
        });
        match outcome {
            Ok(outcome) => {
                row.timing = outcome.times.map(|times| entrant.timing(times));
                row.is_correct = match &outcome.mismatch {
                    Some(Mismatch::Length { .. }) => None,
                    mismatch => {
                        Some(mismatch.is_none()).filter(|_| !self.plan.description.no_check)
                    }
                };
                row.setback = outcome.mismatch.map(Setback::Mismatch);
                if let Some(reference) =
                    self.reference.as_mut().filter(|_| !outcome.kept.is_empty())
                {
                    reference.changed = Some(outcome.kept);
                    self.name_reference(combination);
                }
            }
            Err(fault) => {
                row.is_correct = matches!(fault, Fault::OutOfBounds { .. }).then_some(false);
                row.setback = Some(Setback::Fault(fault));
            }
        }
        Ok((row, Some(unit)))
    }

    /// A search passes over a build that spills more registers than it has, unless the fastest so
    /// far shows that such builds can win.
    fn hopeless(&self, row: &Row) -> Option<Setback> {
        self.plan.tries()?;
        let leader = self.rows[self.fastest().next()?.1].kernel.as_ref()?;
        let (spills, registers) = row.kernel.as_ref().and_then(|it| it.spills.zip(it.vgprs))?;
        (spills > registers && spills > 4 * leader.spills?).then_some(Setback::Hopeless { spills })
    }

    /// The valid times, from the fastest on.
    fn fastest(&self) -> impl Iterator<Item = (f64, &Point)> {
        let mut times: Vec<_> = self
            .rows
            .iter()
            .filter_map(|(point, row)| Some((row.valid_time()?, point)))
            .collect();
        times.sort_by(|one, other| one.0.total_cmp(&other.0));
        times.into_iter()
    }

    fn record(&mut self, point: &Point, result: (Row, Option<Unit>), build: Option<Arc<Build>>) {
        self.rows.insert(point.clone(), result.0.clone());
        (self.tell)(Event::Finished(Finished {
            point: point.clone(),
            rows: vec![result],
            build,
        }));
    }

    fn name_reference(&mut self, combination: &Combination) {
        let is_default = self.plan.point_of(combination).is_none();
        let (choices, problem) = (
            wording::choices(combination),
            wording::pairs(&combination.arguments),
        );
        let build = match (is_default, choices.is_empty()) {
            (_, true) => "the file's own defaults".to_owned(),
            (true, _) => format!("the file's own defaults and {choices}"),
            (false, _) => choices,
        };
        let problem = if problem.is_empty() {
            problem
        } else {
            format!(" for {problem}")
        };
        self.note(format!(
            "results{problem} are checked against the build with {build}"
        ));
    }

    fn note(&mut self, text: String) {
        (self.tell)(Event::Note(text));
    }
}
