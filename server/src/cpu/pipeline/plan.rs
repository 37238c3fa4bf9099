//! What is the same in every iteration, worked out once so that a run only adds and compares times.

use std::ops::Range;

use super::group::Demand;
use super::ports::Work;
use super::program::{Lowered, Path, Stage};
use super::scheduler::Choices;
use crate::cpu::rules::Parameters;
use crate::cpu::{Cycles, PortSet};

/// A step names its parts by their places in the other lists.
#[derive(Default)]
pub(super) struct Plan {
    pub steps: Vec<Step>,
    pub tasks: Vec<Task>,
    pub outputs: Vec<Output>,
    pub waits: Vec<Wait>,
    /// No input comes from further back than this many results.
    pub reach: usize,
}

/// One instruction.
pub(super) struct Step {
    pub demand: Demand,
    pub fetch: Cycles,
    /// The latency of its load, unless it has none or that is renamed away.
    pub load: Option<Cycles>,
    /// The tasks of stage `n` lie from entry `n` to the next.
    pub stages: [usize; 5],
    pub outputs: Range<usize>,
    /// The waits for its address.
    pub address: Range<usize>,
}

/// One micro-op. Within a stage, those that no scheduler holds come first.
pub(super) struct Task {
    pub ports: PortSet,
    pub work: Work,
    /// The number of its scheduler. Without one it stands for a unit, such as a divider.
    pub scheduler: Option<(usize, Choices)>,
    /// The cycles from its stage's start that the instruction's latency already counts.
    pub offset: usize,
}

/// One result.
pub(super) struct Output {
    pub latency: Cycles,
    pub needs_load: bool,
    pub waits: Range<usize>,
}

/// One input.
pub(super) struct Wait {
    /// It was made this many results before the one that waits. For an address, that one is the
    /// instruction's first.
    pub distance: usize,
    pub latency: Cycles,
    /// It comes by way of the load, and so is late if that is.
    pub is_through_load: bool,
}

impl Plan {
    pub fn new(program: &[Lowered], core: &Parameters) -> Plan {
        let mut plan = Plan::default();
        for instruction in program {
            let mut inputs = instruction.results.iter().flat_map(|it| &it.inputs);
            let is_renamed = inputs.any(|input| input.path == Path::Renamed);
            let step = Step {
                demand: instruction.demand,
                fetch: instruction.fetch,
                load: instruction.load.filter(|_| !is_renamed),
                stages: plan.add_tasks(instruction, core),
                address: plan.add_address(instruction),
                outputs: plan.add_outputs(instruction, is_renamed),
            };
            plan.steps.push(step);
        }
        plan.reach = plan.waits.iter().map(|it| it.distance).max().unwrap_or(0);
        plan
    }

    fn add_tasks(&mut self, instruction: &Lowered, core: &Parameters) -> [usize; 5] {
        let mut stages = [self.tasks.len(); 5];
        for stage in Stage::ALL {
            let first = self.tasks.len();
            let own = || instruction.micro_ops.iter().filter(|it| it.stage == stage);
            for (place, micro_op) in own().enumerate() {
                let ports = micro_op.ports;
                let before = own().take(place).filter(|it| it.ports == ports);
                let turns = before.map(|it| it.cycles).sum::<Cycles>() / f64::from(ports.len());
                let scheduler = (core.schedulers.iter()).position(|it| ports.is_within(it.0));
                self.tasks.push(Task {
                    ports,
                    work: Work::new(micro_op.cycles),
                    scheduler: scheduler.map(|it| (it, Choices::new(ports, core.schedulers[it].0))),
                    offset: turns as usize,
                });
            }
            let tasks = &mut self.tasks[first..];
            tasks.sort_by_key(|task| task.scheduler.is_some());
            // The micro-ops of one operation follow each other, spread over its latency.
            if let (Stage::Operation, Some(result)) = (stage, instruction.results.first()) {
                let units = tasks.partition_point(|task| task.scheduler.is_none());
                let count = tasks.len() - units;
                for (number, task) in tasks[units..].iter_mut().enumerate() {
                    task.offset = task.offset.max(result.latency as usize * number / count);
                }
            }
            stages[stage as usize + 1] = self.tasks.len();
        }
        stages
    }

    fn add_address(&mut self, instruction: &Lowered) -> Range<usize> {
        let first = self.waits.len();
        for (place, result) in instruction.results.iter().enumerate() {
            let inputs = result.inputs.iter().filter(|it| it.path == Path::Address);
            for distance in inputs.filter_map(|it| it.distance.checked_sub(place)) {
                if distance > 0 && self.waits[first..].iter().all(|it| it.distance != distance) {
                    self.waits.push(Wait {
                        distance,
                        latency: 0.0,
                        is_through_load: false,
                    });
                }
            }
        }
        first..self.waits.len()
    }

    fn add_outputs(&mut self, instruction: &Lowered, is_renamed: bool) -> Range<usize> {
        let first_output = self.outputs.len();
        for result in &instruction.results {
            let first = self.waits.len();
            let needed = (result.inputs.iter())
                .filter(|it| it.distance > 0 && !(is_renamed && it.path == Path::Address));
            self.waits.extend(needed.map(|input| Wait {
                distance: input.distance,
                latency: input.latency,
                is_through_load: input.path == Path::Address,
            }));
            self.outputs.push(Output {
                latency: result.latency,
                needs_load: result.needs_load,
                waits: first..self.waits.len(),
            });
        }
        first_output..self.outputs.len()
    }
}
