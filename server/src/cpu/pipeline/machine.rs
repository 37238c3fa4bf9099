//! The stages that an instruction goes through: fetch, renaming, execution and retirement.

use super::group::Group;
use super::plan::{Plan, Step};
use super::ports::{LONGEST_RUN, Ports};
use super::program::{MOST_MICRO_OPS, Stage};
use super::scheduler::{Entry, Scheduler};
use super::timeline::{Passage, Stall};
use crate::cpu::rules::Parameters;
use crate::cpu::{Cycles, PortSet};

/// The front end gets at most this many cycles ahead of renaming.
const QUEUE_CYCLES: Cycles = 8.0;

pub(super) struct Machine<'a> {
    core: &'a Parameters,
    plan: &'a Plan,
    /// When the front end delivered the latest instruction.
    fetched: Cycles,
    /// The cycle of renaming, and what has been renamed in it.
    now: usize,
    group: Group,
    schedulers: Vec<Scheduler>,
    /// The entries of the current instruction's micro-ops.
    entries: [Entry; MOST_MICRO_OPS],
    ports: Ports,
    /// When each result so far is ready. The first ones stand for those from before the run.
    results: Vec<Cycles>,
    /// When the latest instruction retires, and the slots up to its end.
    retired: (Cycles, u64),
    /// The same for each instruction so far. Those from `oldest` on may still be in the window.
    retirements: Vec<(Cycles, u64)>,
    oldest: usize,
}

impl<'a> Machine<'a> {
    /// `variant` chooses among a scheduler's rules of steering.
    pub fn new(plan: &'a Plan, core: &'a Parameters, port_count: usize, variant: usize) -> Self {
        let scheduler = |&size| Scheduler::new(size, core, variant);
        Machine {
            core,
            plan,
            fetched: 0.0,
            now: 0,
            group: Group::default(),
            schedulers: core.schedulers.iter().map(scheduler).collect(),
            entries: [Entry::default(); MOST_MICRO_OPS],
            ports: Ports::new(port_count),
            results: vec![Cycles::NEG_INFINITY; plan.reach],
            retired: (0.0, 0),
            retirements: vec![(0.0, 0)],
            oldest: 0,
        }
    }

    /// How far the run has come, in cycles.
    fn progress(&self) -> Cycles {
        let share = f64::from(self.group.slots) / f64::from(self.core.issue_width);
        match self.core.is_in_order() {
            true => time_of(self.now) + share,
            false => self.retired.0,
        }
    }

    /// Runs some iterations, and hands each instruction to `listen`. It gives their mean cycles, or
    /// `None` once the run has become too long.
    pub fn run(&mut self, iterations: usize, mut listen: impl FnMut(Passage)) -> Option<Cycles> {
        let start = self.progress();
        self.results.reserve(iterations * self.plan.outputs.len());
        self.retirements.reserve(iterations * self.plan.steps.len());
        for _ in 0..iterations {
            for step in &self.plan.steps {
                let mut passage = Passage::default();
                self.rename(step, &mut passage);
                self.execute(step, &mut passage)?;
                self.retire(step, &mut passage);
                if self.now >= LONGEST_RUN || passage.done >= time_of(LONGEST_RUN) {
                    return None;
                }
                listen(passage);
            }
        }
        Some((self.progress() - start) / iterations as f64)
    }

    #[inline(always)]
    fn wait_until(&mut self, cycle: usize, cause: Stall, passage: &mut Passage) {
        if cycle > self.now {
            passage.stalls[cause as usize] += time_of(cycle - self.now);
            (self.now, self.group) = (cycle, Group::default());
        }
    }

    /// Waits for the front end, for a slot, and for room in the window and in the schedulers.
    ///
    /// The stages are inlined, so that a run without a listener does not fill in the passage.
    #[inline(always)]
    fn rename(&mut self, step: &Step, passage: &mut Passage) {
        self.fetched = later(self.fetched + step.fetch, time_of(self.now) - QUEUE_CYCLES);
        if !self.group.admits(step.demand, self.core) {
            (self.now, self.group) = (self.now + 1, Group::default());
        }
        if step.demand.slots > 0 {
            self.wait_until(cycle_of(self.fetched + 1e-3), Stall::FrontEnd, passage);
        }
        let end = self.retired.1 + u64::from(step.demand.slots);
        while !self.core.is_in_order()
            && end - self.retirements[self.oldest].1 > self.core.window.into()
            && let Some(&(retired, _)) = self.retirements.get(self.oldest + 1)
        {
            self.oldest += 1;
            self.wait_until(cycle_of(retired) + 1, Stall::Window, passage);
        }
        let tasks = &self.plan.tasks[step.stages[0]..step.stages[4]];
        for (place, task) in tasks.iter().enumerate() {
            if let Some((number, choices)) = &task.scheduler {
                let (cycle, entry) = self.schedulers[*number].enter(choices, self.now);
                self.entries[place] = entry;
                self.wait_until(cycle, Stall::Scheduler, passage);
            }
        }
        passage.renamed = time_of(self.now);
        passage.takes_port = !tasks.is_empty();
    }

    #[inline(always)]
    fn execute(&mut self, step: &Step, passage: &mut Passage) -> Option<()> {
        let (plan, now, first) = (self.plan, time_of(self.now), self.results.len());
        let parts = plan.waits[step.address.clone()].iter();
        let address = parts.fold(now, |it, part| {
            later(it, self.results[first - part.distance])
        });
        let load_wait = self.start_stage(step, Stage::Load, address)?;
        let address_wait = self.start_stage(step, Stage::StoreAddress, address)?;
        let loaded = now + step.load.map_or(0.0, |load| load + load_wait);

        let mut ready = now;
        for output in &plan.outputs[step.outputs.clone()] {
            let mut time = output.latency + if output.needs_load { loaded } else { now };
            for wait in &plan.waits[output.waits.clone()] {
                let made = self.results[self.results.len() - wait.distance];
                let delay = if wait.is_through_load { load_wait } else { 0.0 };
                time = later(time, made + wait.latency + delay);
            }
            ready = later(ready, time - output.latency);
            self.results.push(time);
        }
        let wait = self.start_stage(step, Stage::Operation, ready)?;
        let data_wait = self.start_stage(step, Stage::StoreData, ready + wait)?;
        passage.done = later(address + address_wait, ready + wait + data_wait);
        for time in &mut self.results[first..] {
            *time += wait;
            passage.done = later(passage.done, *time);
        }
        passage.ready = ready;
        passage.started = ready + wait;
        passage.port_wait = load_wait + wait;
        passage.load = step.load.map(|_| (address, address + load_wait));
        passage.load_latency = step.load.unwrap_or(0.0);
        Some(())
    }

    #[inline(always)]
    fn retire(&mut self, step: &Step, passage: &mut Passage) {
        if self.core.is_in_order() {
            // A load's own latency holds up only those that use its data.
            let start = passage.started - step.load.unwrap_or(0.0);
            self.wait_until(cycle_of(start), Stall::InOrder, passage);
        }
        passage.retired = later(self.retired.0, passage.done);
        self.retired = (
            passage.retired,
            self.retired.1 + u64::from(step.demand.slots),
        );
        self.retirements.push(self.retired);
        self.now += self.group.take(step.demand, self.core) as usize;
    }

    /// Books the ports of a stage's micro-ops, and gives the longest wait for one. Those that a
    /// scheduler holds must wait for the units too.
    #[inline(always)]
    fn start_stage(&mut self, step: &Step, stage: Stage, ready: Cycles) -> Option<Cycles> {
        let places = step.stages[stage as usize]..step.stages[stage as usize + 1];
        if places.is_empty() {
            return Some(0.0);
        }
        let (ready, mut unit_wait, mut wait) = (cycle_of(ready), 0, 0);
        for place in places {
            let task = &self.plan.tasks[place];
            let due = ready + task.offset;
            let Some((number, _)) = task.scheduler else {
                let lowest = task.ports.0.trailing_zeros() as usize;
                let cycle = self.ports.book(lowest, task.ports, due, task.work)?;
                unit_wait = unit_wait.max(cycle - due);
                continue;
            };
            let scheduler = &mut self.schedulers[number];
            let entry = self.entries[place - step.stages[0]];
            let others = match scheduler.ties_to_port() {
                true => PortSet(0),
                false => task.ports,
            };
            let cycle = (self.ports).book(entry.port.into(), others, due + unit_wait, task.work)?;
            scheduler.start(entry, cycle);
            wait = wait.max(cycle - due);
        }
        Some(time_of(wait.max(unit_wait)))
    }
}

/// No time is ever NaN, and `f64::max` takes several instructions to allow for one.
fn later(first: Cycles, second: Cycles) -> Cycles {
    if first > second { first } else { second }
}

/// A run's cycles fit 32 bits, which convert much faster than 64.
fn cycle_of(time: Cycles) -> usize {
    time as u32 as usize
}

fn time_of(cycle: usize) -> Cycles {
    (cycle as u32).into()
}

#[cfg(test)]
mod tests {
    use smallvec::SmallVec;

    use super::super::{Demand, Lowered, MicroOp, Value};
    use super::*;

    /// However slow a model file makes an instruction, a run's records stay within a fixed size.
    #[test]
    fn the_slowest_instructions_end_the_run_before_its_records_grow() {
        let core = Parameters {
            window: u16::MAX.into(),
            schedulers: vec![(PortSet(1), 1.0)],
            ..Parameters::default()
        };
        let work = MicroOp {
            stage: Stage::Operation,
            ports: PortSet(1),
            cycles: 1e6,
        };
        let chained = Value {
            latency: 1e6,
            needs_load: false,
            inputs: SmallVec::new(),
        };
        let slowest = [
            Lowered {
                demand: Demand {
                    slots: u16::MAX.into(),
                    ..Demand::default()
                },
                ..Lowered::default()
            },
            Lowered {
                micro_ops: vec![work; MOST_MICRO_OPS].into(),
                ..Lowered::default()
            },
            Lowered {
                results: vec![chained].into(),
                ..Lowered::default()
            },
        ];
        for instruction in slowest {
            let plan = Plan::new(&[instruction], &core);
            let mut machine = Machine::new(&plan, &core, 1, 0);
            let steps = (0..1000)
                .take_while(|_| machine.run(1, drop).is_some())
                .count();
            assert!(steps < 50, "{steps}");
            assert!(machine.ports.recorded_cycles() <= LONGEST_RUN + 256);
        }
    }
}
