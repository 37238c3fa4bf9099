//! A scheduler holds micro-ops from renaming until they start, and chooses their ports.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use smallvec::SmallVec;

use crate::cpu::PortSet;
use crate::cpu::rules::Steering;

/// `Steering::Slots` leaves out a port with this many more micro-ops than the least loaded one. It is 3
/// on Intel's cores with eight ports, and this fits timings of the wider ones.
const IMBALANCE: u32 = 5;
/// One choice by slot in this many is made at random. A run would otherwise settle in a lucky
/// pattern that a real core, whose counts are stale and whose state is disturbed, does not keep.
const STRAY_CHOICES: u64 = 24;

pub(super) struct Scheduler {
    pub ports: PortSet,
    entries: usize,
    /// The most micro-ops that wait for one port.
    entries_per_port: u32,
    steering: Steering,
    /// The micro-ops in it: the cycle in which each gives up its entry, and its port.
    waiting: BinaryHeap<Reverse<(usize, usize)>>,
    /// By port: the micro-ops that wait for it, and those of them that came in this cycle.
    loads: Vec<Load>,
    cycle: usize,
    /// The micro-ops that came in this cycle.
    arrivals: usize,
    last_turn: usize,
    random: u64,
}

#[derive(Clone, Copy, Default)]
struct Load {
    all: u32,
    new: u32,
}

/// An entry, and the port that its micro-op is meant for.
#[derive(Clone, Copy)]
pub(super) struct Entry {
    pub port: usize,
    /// The micro-op can take no other port.
    pub is_tied: bool,
}

impl Scheduler {
    pub fn new(
        ports: PortSet,
        entries: usize,
        entries_per_port: Option<u32>,
        steering: Steering,
        seed: u64,
    ) -> Scheduler {
        Scheduler {
            ports,
            entries: entries.max(1),
            entries_per_port: entries_per_port.unwrap_or(u32::MAX).max(1),
            steering,
            waiting: BinaryHeap::new(),
            loads: vec![Load::default(); ports.iter().last().map_or(0, |port| port + 1)],
            cycle: 0,
            arrivals: 0,
            last_turn: 0,
            random: seed,
        }
    }

    /// Takes a micro-op in the first cycle from `now` in which there is room, and gives that cycle.
    pub fn enter(&mut self, choices: PortSet, now: usize) -> (usize, Entry) {
        self.advance(now);
        // This is Knuth's linear congruential generator, whose high bits are the good ones.
        self.random =
            (self.random.wrapping_mul(6364136223846793005)).wrapping_add(1442695040888963407);
        let port = loop {
            let port = self.choose(choices);
            let has_room =
                self.waiting.len() < self.entries && self.loads[port].all < self.entries_per_port;
            match self.waiting.peek() {
                Some(&Reverse((leaves, _))) if !has_room => self.advance(leaves),
                _ => break port,
            }
        };
        if choices.len() > 1 {
            self.last_turn = port;
        }
        self.loads[port].all += 1;
        self.loads[port].new += 1;
        self.arrivals += 1;
        let is_tied = self.steering != Steering::Ready;
        (self.cycle, Entry { port, is_tied })
    }

    /// An entry is free again only when its micro-op's start is certain, a cycle after that.
    pub fn start(&mut self, entry: Entry, cycle: usize) {
        self.waiting.push(Reverse((cycle + 2, entry.port)));
    }

    fn advance(&mut self, cycle: usize) {
        if cycle <= self.cycle {
            return;
        }
        (self.cycle, self.arrivals) = (cycle, 0);
        self.loads.iter_mut().for_each(|load| load.new = 0);
        while let Some(&Reverse((leaves, port))) = self.waiting.peek()
            && leaves <= cycle
        {
            self.waiting.pop();
            self.loads[port].all -= 1;
        }
    }

    /// A tie goes to the higher port.
    fn choose(&self, choices: PortSet) -> usize {
        let load = |port: usize| self.loads[port];
        let chosen = match self.steering {
            _ if choices.len() == 1 => choices.iter().next(),
            Steering::Slots if (self.random >> 48).is_multiple_of(STRAY_CHOICES) => choices
                .iter()
                .nth((self.random >> 32) as u16 as usize % choices.len() as usize),
            Steering::Ready | Steering::Least => {
                choices.iter().min_by_key(|&it| (load(it).all, Reverse(it)))
            }
            Steering::Turns => (choices.iter())
                .min_by_key(|&it| (load(it).all >= self.entries_per_port, it <= self.last_turn)),
            Steering::Slots => {
                // The micro-ops of one cycle are renamed at once, so none sees the others' choices.
                let earlier = |port: usize| (load(port).all - load(port).new, Reverse(port));
                let mut ranked: SmallVec<[_; 8]> = choices.iter().map(earlier).collect();
                ranked.sort_unstable();
                let close = ranked.partition_point(|(count, _)| *count < ranked[0].0 + IMBALANCE);
                Some(ranked[self.arrivals % close].1.0)
            }
        };
        chosen.expect("a micro-op has a port")
    }
}
