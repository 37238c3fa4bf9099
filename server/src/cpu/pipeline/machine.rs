//! The stages that an instruction goes through: fetch, renaming, execution and retirement.

use smallvec::SmallVec;

use super::ports::{LONGEST_RUN, Ports};
use super::program::{Input, Lowered, MicroOp, Path, Stage};
use super::scheduler::{Entry, Scheduler};
use super::timeline::{Passage, Stall};
use crate::cpu::rules::{Parameters, Steering};
use crate::cpu::{Cycles, PortSet};

/// The front end gets at most this many cycles ahead of renaming.
const QUEUE_CYCLES: Cycles = 8.0;

pub(super) struct Machine<'a> {
    core: &'a Parameters,
    /// When the front end delivered the latest instruction.
    fetched: Cycles,
    /// The cycle of renaming, and the slots that are taken in it.
    now: usize,
    slots: u32,
    schedulers: Vec<Scheduler>,
    ports: Ports,
    /// When each result so far is ready.
    results: Vec<Cycles>,
    /// For each instruction so far, when it retires and the slots up to its end. Those from
    /// `oldest` on may still be in the window.
    retirements: Vec<(Cycles, u64)>,
    oldest: usize,
}

/// For each micro-op of an instruction, its scheduler and its entry there.
type Entries = SmallVec<[Option<(usize, Entry)>; 4]>;

impl<'a> Machine<'a> {
    /// `variant` chooses among a scheduler's rules of steering.
    pub fn new(core: &'a Parameters, port_count: usize, variant: usize) -> Machine<'a> {
        let scheduler = |&(ports, entries): &(PortSet, f64)| {
            let rules = core
                .steering
                .iter()
                .find(|(steered, _)| ports.is_within(*steered));
            let rule = rules.and_then(|(_, rules)| rules.get(variant).or(rules.last()));
            let queue = core
                .port_queues
                .iter()
                .find(|(queued, _)| ports.is_within(*queued));
            let per_port = queue.map(|&(_, entries)| entries as u32);
            Scheduler::new(
                ports,
                entries as usize,
                per_port,
                rule.copied().unwrap_or(Steering::Ready),
                variant as u64,
            )
        };
        Machine {
            core,
            fetched: 0.0,
            now: 0,
            slots: 0,
            schedulers: core.schedulers.iter().map(scheduler).collect(),
            ports: Ports::new(port_count),
            results: Vec::new(),
            retirements: vec![(0.0, 0)],
            oldest: 0,
        }
    }

    /// How far the run has come, in cycles.
    pub fn progress(&self) -> Cycles {
        match self.core.is_in_order() {
            true => self.now as f64 + f64::from(self.slots) / f64::from(self.core.issue_width),
            false => self.latest_retirement().0,
        }
    }

    /// `None` once the run has become too long.
    pub fn run(&mut self, instruction: &Lowered) -> Option<Passage> {
        let mut passage = Passage::default();
        let entries = self.rename(instruction, &mut passage);
        self.execute(instruction, &entries, &mut passage)?;
        if self.core.is_in_order() {
            // A load's own latency holds up only those that use its data.
            let start = passage.started - instruction.load.unwrap_or(0.0);
            self.wait_until(start as usize, Stall::InOrder, &mut passage);
        }
        let (latest, slots) = self.latest_retirement();
        passage.retired = latest.max(passage.done);
        self.retirements
            .push((passage.retired, slots + u64::from(instruction.slots)));

        let width = self.core.issue_width;
        let taken = self.slots + instruction.slots;
        let whole_cycles = taken.saturating_sub(1) / width;
        self.now += whole_cycles as usize;
        self.slots = if instruction.is_alone {
            width
        } else {
            taken - whole_cycles * width
        };
        (self.now.max(passage.done as usize) < LONGEST_RUN).then_some(passage)
    }

    fn latest_retirement(&self) -> (Cycles, u64) {
        self.retirements[self.retirements.len() - 1]
    }

    fn wait_until(&mut self, cycle: usize, cause: Stall, passage: &mut Passage) {
        if cycle > self.now {
            passage.stalls[cause as usize] += (cycle - self.now) as f64;
            (self.now, self.slots) = (cycle, 0);
        }
    }

    /// Waits for the front end, for a slot, and for room in the window and in the schedulers.
    fn rename(&mut self, instruction: &Lowered, passage: &mut Passage) -> Entries {
        let width = self.core.issue_width;
        self.fetched = (self.fetched + instruction.fetch).max(self.now as f64 - QUEUE_CYCLES);
        if instruction.slots > 0 {
            let needs_whole_cycle = instruction.is_alone && self.slots > 0;
            let would_be_split = instruction.slots <= self.core.unsplit_slots
                && self.slots + instruction.slots > width;
            if self.slots >= width || needs_whole_cycle || would_be_split {
                (self.now, self.slots) = (self.now + 1, 0);
            }
            self.wait_until((self.fetched + 1e-3) as usize, Stall::FrontEnd, passage);
        }
        let end = self.latest_retirement().1 + u64::from(instruction.slots);
        while !self.core.is_in_order()
            && end - self.retirements[self.oldest].1 > self.core.window.into()
            && let Some(&(retired, _)) = self.retirements.get(self.oldest + 1)
        {
            self.oldest += 1;
            self.wait_until(retired as usize + 1, Stall::Window, passage);
        }
        let enter = |micro_op: &MicroOp| {
            let number =
                (self.schedulers.iter()).position(|it| micro_op.ports.is_within(it.ports))?;
            let (cycle, entry) = self.schedulers[number].enter(micro_op.ports, self.now);
            self.wait_until(cycle, Stall::Scheduler, passage);
            Some((number, entry))
        };
        let entries = instruction.micro_ops.iter().map(enter).collect();
        passage.renamed = self.now as f64;
        entries
    }

    fn execute(
        &mut self,
        instruction: &Lowered,
        entries: &Entries,
        passage: &mut Passage,
    ) -> Option<()> {
        let (now, first) = (self.now as f64, self.results.len());
        let (mut address, mut is_renamed) = (now, false);
        for (own, value) in (first..).zip(&instruction.results) {
            for input in &value.inputs {
                is_renamed |= input.path == Path::Renamed;
                if input.path == Path::Address {
                    address = address.max(self.arrival(own, input));
                }
            }
        }
        let load_wait = self.start_stage(instruction, entries, Stage::Load, address)?;
        let address_wait = self.start_stage(instruction, entries, Stage::StoreAddress, address)?;

        let mut ready = now;
        for (own, value) in (first..).zip(&instruction.results) {
            let load = instruction.load.filter(|_| value.needs_load && !is_renamed);
            let through = |input: &Input| match input.path {
                Path::Address if is_renamed => 0.0,
                Path::Address => self.arrival(own, input) + input.latency + load_wait,
                _ => self.arrival(own, input) + input.latency,
            };
            let earliest = now + load.map_or(0.0, |load| load + load_wait) + value.latency;
            let time = value.inputs.iter().map(through).fold(earliest, f64::max);
            ready = ready.max(time - value.latency);
            self.results.push(time);
        }
        let wait = self.start_stage(instruction, entries, Stage::Operation, ready)?;
        self.results[first..]
            .iter_mut()
            .for_each(|time| *time += wait);
        let data_wait = self.start_stage(instruction, entries, Stage::StoreData, ready + wait)?;

        let ends = [address + address_wait, ready + wait + data_wait];
        passage.done = self.results[first..]
            .iter()
            .chain(&ends)
            .copied()
            .fold(now, f64::max);
        passage.started = ready + wait;
        passage.port_wait = load_wait + wait;
        passage.load = instruction
            .load
            .filter(|_| !is_renamed)
            .map(|_| (address, address + load_wait));
        passage.load_latency = instruction.load.unwrap_or(0.0);
        passage.takes_port = !entries.is_empty();
        passage.ready = ready;
        Some(())
    }

    /// When an input of the result with this number was made. One from before the run is there at once.
    fn arrival(&self, own: usize, input: &Input) -> Cycles {
        let maker = own
            .checked_sub(input.distance)
            .and_then(|it| self.results.get(it));
        maker.copied().unwrap_or(Cycles::NEG_INFINITY)
    }

    /// Books the ports of a stage's micro-ops, and gives the longest wait for one. Those that no
    /// scheduler holds stand for units such as a divider, which the others must wait for too.
    fn start_stage(
        &mut self,
        instruction: &Lowered,
        entries: &Entries,
        stage: Stage,
        ready: Cycles,
    ) -> Option<Cycles> {
        let own =
            || (instruction.micro_ops.iter().zip(entries)).filter(move |(it, _)| it.stage == stage);
        // An instruction's latency already counts the turns that its own micro-ops take on a port.
        let turns = |place: usize, ports: PortSet| {
            let before = own().take(place).filter(|(it, _)| it.ports == ports);
            (before.map(|(it, _)| it.cycles).sum::<Cycles>() / f64::from(ports.len())) as usize
        };
        let (ready, mut unit_wait) = (ready as usize, 0);
        for (place, (micro_op, _)) in own().enumerate().filter(|(_, (_, entry))| entry.is_none()) {
            let due = ready + turns(place, micro_op.ports);
            let cycle = self
                .ports
                .book(micro_op.ports, None, due, micro_op.cycles)?;
            unit_wait = unit_wait.max(cycle - due);
        }
        // The micro-ops of one operation follow each other, spread over its latency.
        let scheduled = || {
            own()
                .enumerate()
                .filter_map(|(place, (it, entry))| Some((place, it, (*entry)?)))
        };
        let latency = instruction
            .results
            .first()
            .filter(|_| stage == Stage::Operation);
        let mut wait = unit_wait;
        for (number, (place, micro_op, (scheduler, entry))) in scheduled().enumerate() {
            let spread = latency
                .filter(|_| number > 0)
                .map_or(0, |it| it.latency as usize * number / scheduled().count());
            let due = ready + spread.max(turns(place, micro_op.ports));
            let choices = if entry.is_tied {
                PortSet(0)
            } else {
                micro_op.ports
            };
            let cycle =
                (self.ports).book(choices, Some(entry.port), due + unit_wait, micro_op.cycles)?;
            self.schedulers[scheduler].start(entry, cycle);
            wait = wait.max(cycle - due);
        }
        Some(wait as f64)
    }
}

#[cfg(test)]
mod tests {
    use super::super::program::Value;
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
                slots: u16::MAX.into(),
                ..Lowered::default()
            },
            Lowered {
                micro_ops: vec![work; 500].into(),
                ..Lowered::default()
            },
            Lowered {
                results: vec![chained].into(),
                ..Lowered::default()
            },
        ];
        for instruction in slowest {
            let mut machine = Machine::new(&core, 1, 0);
            let steps = (0..1000)
                .take_while(|_| machine.run(&instruction).is_some())
                .count();
            assert!(steps < 10, "{steps}");
            assert!(machine.ports.recorded_cycles() <= LONGEST_RUN + 256);
        }
    }
}
