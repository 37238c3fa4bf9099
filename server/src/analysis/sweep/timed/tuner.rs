//! A timed sweep from start to end: the check of its description, and then each of its contests.

use std::collections::BTreeMap;

use super::builder::Builder;
use super::contest::{Contest, Event};
use super::devices::cannot_open;
use super::reference::Reference;
use super::schedule::Schedule;
use crate::analysis::sweep::launch::Mistake;
use crate::analysis::sweep::plan::Plan;
use crate::analysis::sweep::row::Row;
use crate::analysis::sweep::space::{Combination, Point, Role, Selection};
use crate::measure::kernels::{Address, Runner};
use crate::toolchain::{Cancel, Run};

/// It must stay on the thread that opened it.
pub(crate) struct Tuner<'a> {
    plan: &'a Plan,
    selection: &'a Selection,
    cancel: &'a Cancel,
    /// For each target of the plan, its name and its device.
    runners: Vec<(String, Runner)>,
}

impl<'a> Tuner<'a> {
    pub fn open(
        plan: &'a Plan,
        selection: &'a Selection,
        devices: &[(String, Address)],
        cancel: &'a Cancel,
    ) -> Result<Tuner<'a>, String> {
        let open = |(name, address): &(String, Address)| {
            let runner = Runner::open(*address, plan.launch.timeout, cancel);
            Ok((
                name.clone(),
                runner.map_err(|fault| cannot_open(name, &fault))?,
            ))
        };
        let runners = devices.iter().map(open).collect::<Result<_, String>>()?;
        Ok(Tuner {
            plan,
            selection,
            cancel,
            runners,
        })
    }

    /// A line on each device.
    pub fn devices(&self) -> impl Iterator<Item = String> {
        let line = |(name, Runner { device, .. }): &(String, Runner)| {
            format!("{name} is {} ({})", device.name, device.driver_version)
        };
        self.runners.iter().map(line)
    }

    /// How many rows there will be at most.
    pub fn planned_rows(&self) -> usize {
        self.contests()
            .map(|points| points.len().min(self.plan.tries().unwrap_or(usize::MAX)))
            .sum()
    }

    /// It blocks until the sweep ends or is cancelled. `earlier` has the rows of an interrupted
    /// sweep, which are not run again. `jobs` builds run at once.
    pub fn run(
        &mut self,
        mut earlier: BTreeMap<Point, Row>,
        jobs: usize,
        tell: &mut dyn FnMut(Event),
    ) -> Result<(), Mistake> {
        let (plan, selection, cancel) = (self.plan, self.selection, self.cancel);
        let builder = Builder::new(plan, cancel);
        let is_compared = !plan.description.no_check && !plan.launch.has_expected_results();
        let (mut reference, mut problem) = (None, None);
        let (shared, contests) = (self.shared_axes(), Vec::from_iter(self.contests()));
        for (number, points) in contests
            .iter()
            .enumerate()
            .take_while(|_| !cancel.is_cancelled())
        {
            let first = first_of_contest(plan, selection, points, shared);
            if is_compared
                && problem.replace(first.arguments.clone()).as_ref() != Some(&first.arguments)
            {
                let folder =
                    Run::new(cancel).map_err(|error| cannot_open("a folder", &error.into()))?;
                reference = Some(Reference {
                    folder,
                    changed: None,
                });
            }
            let runner = &mut self.runners[points[0][shared - 1]].1;
            let target = if first.target.starts_with("sm_") {
                &first.target
            } else {
                &runner.device.target
            };
            let target = &target.clone();
            let rows = earlier
                .extract_if(.., |point, _| point[..shared] == points[0][..shared])
                .collect();
            let (builder, reference, idle) = (&builder, reference.as_mut(), Vec::new());
            let mut contest = Contest {
                plan,
                builder,
                runner,
                target,
                reference,
                rows,
                idle,
                tell: &mut *tell,
            };
            let all = (number == 0).then_some(&contests[..]);
            Schedule {
                selection,
                points,
                shared,
                first,
                jobs,
                cancel,
            }
            .run(&mut contest, all)?;
        }
        Ok(())
    }

    /// How many axes, from the first on, make a problem and a device.
    fn shared_axes(&self) -> usize {
        1 + self
            .plan
            .space
            .axes
            .iter()
            .take_while(|(role, _)| *role != Role::Target)
            .count()
    }

    fn contests(&self) -> impl Iterator<Item = &'a [Point]> + use<'a> {
        let shared = self.shared_axes();
        self.selection
            .points
            .chunk_by(move |one, other| one[..shared] == other[..shared])
    }
}

/// The first combination of the whole space if this problem allows it, so that all shards agree.
fn first_of_contest(
    plan: &Plan,
    selection: &Selection,
    points: &[Point],
    shared: usize,
) -> Combination {
    let overall = selection
        .first
        .as_ref()
        .map(|first| [&points[0][..shared], &first[shared..]].concat());
    plan.combination(
        overall
            .as_ref()
            .filter(|point| plan.allows(point))
            .unwrap_or(&points[0]),
    )
}
