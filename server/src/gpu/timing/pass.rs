//! The time of one pass through a loop, for a wave alone and for a SIMD that is full of waves.
//!
//! The waves of a SIMD fill each other's waits. So a pass costs each wave the time of its busiest
//! unit, unless there are too few waves: then it costs the time of one wave alone, shared among them.

use std::collections::{BTreeMap, VecDeque};

use super::chip::Chip;
use super::cost::{Resource, Work};
use crate::asm::amdgpu::{Counter, Instruction, Operation, REGISTERS, Space};

/// The loads of a pipelined loop are waited for this many passes later at most, in real code.
const WARM_UP_PASSES: u64 = 4;
/// A common multiple of the depths of such pipelines, as their passes take unequal times.
const TIMED_PASSES: u64 = 12;
/// A body this long has no such pipeline, and gets fewer passes to keep an edit quick.
const LONG_BODY: usize = 500;

/// How long after its issue an access is taken to be done. These are assumptions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Latencies {
    pub vector_memory: u32,
    pub lds: u32,
    pub scalar_memory: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Pass {
    pub work: Work,
    /// The time that it takes a wave which has the compute unit to itself.
    pub alone: f64,
    pub latencies: Latencies,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Limit {
    Unit(Resource),
    /// There are too few waves to keep any unit busy.
    Latency,
}

impl Latencies {
    pub fn with_vector_memory(vector_memory: u32) -> Latencies {
        Latencies {
            vector_memory,
            lds: 50,
            scalar_memory: 30,
        }
    }

    fn of(self, operation: Operation) -> u32 {
        match operation {
            Operation::Memory(Space::Lds | Space::Lanes, _) | Operation::Export => self.lds,
            Operation::Memory(Space::Scalar, _) => self.scalar_memory,
            _ => self.vector_memory,
        }
    }
}

impl Pass {
    /// `body` is run over and over, and `taken_branches` of its instructions jump.
    pub fn of(
        chip: Chip,
        body: &[&Instruction],
        taken_branches: u32,
        latencies: Latencies,
    ) -> Pass {
        let mut work = Work::default();
        body.iter().for_each(|it| work += chip.cost(it));
        let mut wave = Wave::new(chip, latencies);
        let mut run = |passes: u64| {
            for _ in 0..passes {
                body.iter().for_each(|it| wave.issue(it));
                wave.now += u64::from(taken_branches) * u64::from(chip.taken_branch());
            }
            wave.now
        };
        let (warm_up, timed) = match body.len() {
            ..LONG_BODY => (WARM_UP_PASSES, TIMED_PASSES),
            _ => (1, 1),
        };
        let start = run(warm_up);
        Pass {
            work,
            alone: (run(timed) - start) as f64 / timed as f64,
            latencies,
        }
    }

    pub fn busiest(&self) -> Option<(Resource, u32)> {
        self.work.ranked().first().copied()
    }

    /// With this many waves on each SIMD, the busiest unit is never idle.
    pub fn waves_to_hide_latency(&self) -> Option<u32> {
        let (_, busy) = self.busiest()?;
        Some(((self.alone / f64::from(busy)).ceil() as u32).max(1))
    }

    /// The SIMD's time for one pass of one wave, and its cause. `None` stands for enough waves.
    pub fn cycles_with(&self, waves: Option<u32>) -> (f64, Limit) {
        let shared = waves.map_or(0.0, |waves| self.alone / f64::from(waves.max(1)));
        match self.busiest() {
            Some((unit, busy)) if f64::from(busy) >= shared => (busy.into(), Limit::Unit(unit)),
            _ => (shared, Limit::Latency),
        }
    }
}

/// One wave, which issues in order. Every field but the first two is a time.
struct Wave {
    chip: Chip,
    latencies: Latencies,
    now: u64,
    register_ready: Vec<u64>,
    unit_free: BTreeMap<Resource, u64>,
    /// When each unfinished access will be done, the oldest first.
    in_flight: BTreeMap<Counter, VecDeque<u64>>,
}

impl Wave {
    fn new(chip: Chip, latencies: Latencies) -> Wave {
        Wave {
            chip,
            latencies,
            now: 0,
            register_ready: vec![0; REGISTERS],
            unit_free: BTreeMap::new(),
            in_flight: BTreeMap::new(),
        }
    }

    fn issue(&mut self, instruction: &Instruction) {
        let cost = self.chip.cost(instruction);
        for &(counter, count) in &instruction.waits_until {
            let queue = self.in_flight.entry(counter).or_default();
            let done = queue.drain(..queue.len().saturating_sub(count.into()));
            self.now = done.fold(self.now, u64::max);
        }
        let inputs = instruction
            .reads
            .numbers()
            .map(|it| self.register_ready[it]);
        self.now = inputs.fold(self.now, u64::max);
        let mut served = self.now;
        for (resource, cycles) in cost.uses() {
            let free = self.unit_free.entry(resource).or_default();
            served = served.max(*free);
            // Memory has queues, so that the wave need not wait for its turn there.
            if matches!(resource, Resource::Lds | Resource::VectorMemory) {
                *free = served + u64::from(cycles.div_ceil(self.chip.simds()));
            } else {
                self.now = served;
                *free = served + u64::from(cycles);
            }
        }
        for register in instruction.writes.numbers() {
            self.register_ready[register] = self.now + u64::from(cost.latency);
        }
        for &counter in &instruction.raises {
            let done = served + u64::from(self.latencies.of(instruction.operation));
            self.in_flight.entry(counter).or_default().push_back(done);
        }
        self.now += u64::from(cost.issue);
    }
}
