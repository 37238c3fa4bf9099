//! When each port is taken.

use crate::cpu::{Cycles, PortSet};

/// Longer work on a port is run as this long; the port bound has its true length.
const LONGEST_WORK: Cycles = 64.0;
/// A run that lasts longer is given up, as each port keeps a record of every cycle.
pub(super) const LONGEST_RUN: usize = 1 << 18;

pub(super) struct Ports(Vec<Port>);

#[derive(Clone, Default)]
struct Port {
    /// How much of each cycle is taken.
    taken: Vec<f32>,
    /// The last run of full cycles that a search went through.
    full: std::ops::Range<usize>,
}

impl Ports {
    pub fn new(count: usize) -> Ports {
        Ports(vec![Port::default(); count])
    }

    /// Takes the first of the ports to be free from a cycle on, and gives that cycle. Of
    /// several, it takes `favourite`.
    pub fn book(
        &mut self,
        choices: PortSet,
        favourite: Option<usize>,
        from: usize,
        work: Cycles,
    ) -> Option<usize> {
        let mut best = (LONGEST_RUN, None);
        for port in favourite.into_iter().chain(choices.iter()) {
            let free = self.0[port].first_free(from);
            if free < best.0 {
                best = (free, Some(port));
            }
            if free == from {
                break;
            }
        }
        let (cycle, port) = (best.0, best.1?);
        self.0[port].book(cycle, work.min(LONGEST_WORK) as f32);
        Some(cycle)
    }

    /// The cycles that the run keeps a record of.
    #[cfg(test)]
    pub fn recorded_cycles(&self) -> usize {
        self.0.iter().map(|port| port.taken.len()).sum()
    }
}

impl Port {
    fn first_free(&mut self, from: usize) -> usize {
        let is_full = |cycle: usize| self.taken.get(cycle).is_some_and(|&taken| taken > 0.999);
        if !is_full(from) {
            return from;
        }
        if !self.full.contains(&from) {
            self.full = from..from;
        }
        while is_full(self.full.end) {
            self.full.end += 1;
        }
        self.full.end
    }

    fn book(&mut self, mut cycle: usize, mut work: f32) {
        while work > 0.0 {
            if cycle >= self.taken.len() {
                self.taken.resize((cycle + 1).next_multiple_of(256), 0.0);
            }
            let share = work.min(1.0 - self.taken[cycle]).max(0.0);
            self.taken[cycle] += share;
            work -= share;
            cycle += 1;
        }
    }
}
