//! Which instructions are renamed in the same cycle.

use crate::cpu::Cycles;
use crate::cpu::rules::Parameters;

/// What an instruction asks of renaming.
#[derive(Clone, Copy, Debug, Default)]
pub(in crate::cpu) struct Demand {
    pub slots: u32,
    /// It comes from microcode, and shares no cycle of renaming.
    pub is_alone: bool,
    /// Two of its slots are one entry in the queue before renaming, and are split on the way out.
    pub is_unlaminated: bool,
}

/// What the current cycle has taken so far.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Group {
    pub slots: u32,
    unlaminated: u32,
}

impl Group {
    /// Whether the instruction can start in this cycle.
    pub fn admits(self, demand: Demand, core: &Parameters) -> bool {
        let can_unlaminate = || {
            self.slots - self.unlaminated < core.unlaminated_within
                && self.unlaminated < core.unlaminated_per_cycle
        };
        demand.slots == 0
            || self.slots == 0
            || self.slots < core.issue_width
                && !demand.is_alone
                && (!demand.is_unlaminated || can_unlaminate())
    }

    /// Adds an instruction, and gives the number of cycles that it fills before its last one.
    pub fn take(&mut self, demand: Demand, core: &Parameters) -> u32 {
        self.slots += demand.slots;
        self.unlaminated += u32::from(demand.is_unlaminated);
        let mut filled = 0;
        if self.slots > core.issue_width {
            filled = (self.slots - 1) / core.issue_width;
            self.slots -= filled * core.issue_width;
            self.unlaminated = 0;
        }
        if demand.is_alone {
            self.slots = core.issue_width;
        }
        filled
    }
}

/// The cycles per iteration that renaming takes when nothing else holds it up.
pub(in crate::cpu) fn renaming_cycles(
    body: impl Iterator<Item = Demand> + Clone,
    core: &Parameters,
) -> Cycles {
    /// A real core is back in an earlier state after a few iterations.
    const MOST_ITERATIONS: usize = 64;
    let (mut group, mut cycles) = (Group::default(), 0u64);
    let mut starts: Vec<(Group, u64)> = Vec::new();
    let repeated = loop {
        match starts.iter().position(|&(earlier, _)| earlier == group) {
            Some(iteration) => break iteration,
            None if starts.len() == MOST_ITERATIONS => break 0,
            None => starts.push((group, cycles)),
        }
        for demand in body.clone() {
            if !group.admits(demand, core) {
                (group, cycles) = (Group::default(), cycles + 1);
            }
            cycles += u64::from(group.take(demand, core));
        }
    };
    (cycles - starts[repeated].1) as f64 / (starts.len() - repeated) as f64
}
