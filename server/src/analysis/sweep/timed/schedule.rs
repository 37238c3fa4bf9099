//! The order in which one contest's combinations are built and run.

use std::collections::VecDeque;

use super::contest::Contest;
use super::entrant::Entrant;
use crate::analysis::sweep::launch::Mistake;
use crate::analysis::sweep::search::{MOST_AHEAD, Search};
use crate::analysis::sweep::space::{Combination, Point, Selection};
use crate::measure::kernels::{Address, Refusal};
use crate::toolchain::{Cancel, STACK_BYTES};

/// The description is held against this many builds before it counts as wrong.
const MOST_CHECKED: usize = 3;

pub(super) struct Schedule<'a> {
    pub selection: &'a Selection,
    pub points: &'a [Point],
    /// How many axes, from the first on, all of the points share.
    pub shared: usize,
    pub first: Combination,
    pub jobs: usize,
    pub cancel: &'a Cancel,
}

impl Schedule<'_> {
    /// `to_check` has every contest, for the first one to check the description of.
    pub fn run(
        &self,
        contest: &mut Contest,
        mut to_check: Option<&[&[Point]]>,
    ) -> Result<(), Mistake> {
        let (plan, builder, target) = (contest.plan, contest.builder, contest.target);
        let (device, defaults) = (
            contest.runner.device.clone(),
            plan.with_defaults(&self.first),
        );
        let can_launch = |point: &Point| plan.refusal(&plan.combination(point), &device).is_none();
        let allows = |point: &Point| {
            point[..self.shared] == self.points[0][..self.shared]
                && plan.selects(self.selection, point)
                && can_launch(point)
        };
        // Where nothing can be launched, the rows should at least say why.
        let is_searched = plan.tries().is_some_and(|tries| tries < self.points.len())
            && self.points.iter().any(can_launch);
        let axes = plan.space.axes.iter().map(|(_, axis)| &axis.values[..]);
        let mut search =
            is_searched.then(|| Search::new(axes, self.points.to_vec(), &allows, plan.seed()));
        if let Some(search) = &mut search {
            contest
                .rows
                .iter()
                .for_each(|(point, row)| search.learn(point, row.valid_time()));
        }
        let mut left = plan
            .tries()
            .unwrap_or(usize::MAX)
            .saturating_sub(contest.rows.len());
        let mut in_order: VecDeque<&Point> = self
            .points
            .iter()
            .filter(|it| !contest.rows.contains_key(*it))
            .collect();
        let most_ahead = if is_searched {
            self.jobs.min(MOST_AHEAD)
        } else {
            2 * self.jobs
        };
        let resumed = contest
            .rows
            .values()
            .find(|row| row.is_correct == Some(true))
            .map(|it| it.combination.clone());
        let mut references = vec![defaults.clone(), self.first.clone()];
        references.extend(resumed);

        // On a CPU, compilers would slow the kernel. So does an OpenCL driver that builds for a GPU,
        // as it opens that GPU meanwhile.
        let takes_turns = device.is_cpu || matches!(device.address, Address::OpenCl { .. });

        std::thread::scope(|scope| {
            let start_build = |combination: Combination| {
                let is_needed = plan.refusal(&combination, &device).is_none();
                let work = move || drop(is_needed.then(|| builder.get(&combination, target)));
                std::thread::Builder::new()
                    .stack_size(STACK_BYTES)
                    .spawn_scoped(scope, work)
                    .ok()
            };
            if contest.lacks_reference() {
                start_build(defaults);
            }
            let mut ahead = VecDeque::new();
            while !self.cancel.is_cancelled() {
                let may_build = !takes_turns || ahead.is_empty();
                while may_build && left > 0 && ahead.len() < most_ahead {
                    let next = search
                        .as_mut()
                        .map_or_else(|| in_order.pop_front().cloned(), Search::propose);
                    let Some(point) = next else { break };
                    ahead.push_back((start_build(plan.combination(&point)), point));
                    left -= 1;
                }
                if let Some(contests) = to_check.take() {
                    self.check_description(contest, contests)
                        .inspect_err(|_| self.cancel.cancel())?;
                }
                for combination in references.drain(..) {
                    contest.try_as_reference(&combination)?;
                }
                for (thread, _) in ahead.iter_mut().filter(|_| takes_turns) {
                    let _ = thread.take().map(|thread| thread.join());
                }
                let Some((_, point)) = ahead.pop_front() else {
                    break;
                };
                contest.enter(&point, false)?;
                if let Some((search, row)) = search.as_mut().zip(contest.rows.get(&point)) {
                    search.learn(&point, row.valid_time());
                }
            }
            Ok::<_, Mistake>(())
        })?;
        if self.cancel.is_cancelled() {
            Ok(())
        } else {
            contest.hold_final()
        }
    }

    /// Finds what is missing or ill-fitting, in any problem, before anything runs. A fault that only
    /// some combinations have costs only their rows.
    fn check_description(&self, contest: &Contest, contests: &[&[Point]]) -> Result<(), Mistake> {
        let plan = contest.plan;
        for points in contests
            .iter()
            .filter(|it| plan.combination(&it[0]).target == self.first.target)
        {
            let (mut complaint, mut checked) = (None, 0);
            for combination in points.iter().map(|point| plan.combination(point)) {
                match contest.refusal(&combination) {
                    Some(Refusal::Size(reason)) => complaint = complaint.or(Some(reason)),
                    Some(_) => {}
                    None if checked == MOST_CHECKED => break,
                    None => {
                        checked += 1;
                        let Some(build) = contest.builder.get(&combination, contest.target) else {
                            return Ok(());
                        };
                        let Some(entrant) = Entrant::new(plan, &combination, &build)? else {
                            continue;
                        };
                        entrant.check_complete()?;
                        let Err(Refusal::Size(reason)) = entrant.launch(None) else {
                            complaint = None;
                            break;
                        };
                        complaint = Some(reason);
                    }
                }
            }
            complaint.map_or(Ok(()), Err)?;
        }
        Ok(())
    }
}
