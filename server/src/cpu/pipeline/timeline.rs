//! Where a loop's instructions spend their time in the simulated core.

use crate::cpu::Cycles;

/// The iterations that are shown have about this many instructions together.
const SHOWN_INSTRUCTIONS: usize = 32;
const MOST_SHOWN_ITERATIONS: usize = 3;

/// Why renaming stands still.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stall {
    FrontEnd,
    /// The reorder buffer is full.
    Window,
    Scheduler,
    /// The core issues in order, and the instruction cannot start yet.
    InOrder,
}

/// One instruction's way through the core.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Passage {
    pub renamed: Cycles,
    /// When its address was ready, and when its load started.
    pub load: Option<(Cycles, Cycles)>,
    pub load_latency: Cycles,
    /// When its operation had all inputs, and when it got its ports.
    pub ready: Cycles,
    pub started: Cycles,
    pub done: Cycles,
    pub retired: Cycles,
    /// What its load and its operation waited for ports, together.
    pub port_wait: Cycles,
    pub takes_port: bool,
    /// The cycles that it held renaming up, by `Stall`.
    pub(super) stalls: [Cycles; 4],
}

pub(crate) struct Timeline {
    /// The cycles of an iteration in this run.
    pub cycles: Cycles,
    /// The first iterations, instruction by instruction. Later ones lie too far apart to be drawn.
    pub shown: Vec<Passage>,
    /// For each instruction of the body, its mean wait for inputs, and for a port.
    pub waits: Vec<(Cycles, Cycles)>,
    /// The cycles of an iteration in which renaming stands still, the most first.
    pub stalls: Vec<(Stall, Cycles)>,
}

impl Passage {
    /// The cycles since renaming that went neither to its own load nor to waiting for a port.
    fn input_wait(&self) -> Cycles {
        let loading = self
            .load
            .map_or(0.0, |(address, start)| start - address + self.load_latency);
        (self.ready - self.renamed - loading).max(0.0)
    }
}

impl Timeline {
    /// From a whole run of a body of this length, whose first third warms the core up.
    pub(super) fn new(run: &[Passage], length: usize, cycles: Cycles) -> Timeline {
        let passages = &run[run.len() / 3..];
        let iterations = passages.len() / length;
        let mean = |sum: Cycles| sum / iterations as f64;
        let waits = |place: usize| {
            let own = || passages[place..].iter().step_by(length);
            (
                mean(own().map(Passage::input_wait).sum()),
                mean(own().map(|it| it.port_wait).sum()),
            )
        };
        let stall = |cause: Stall| {
            (
                cause,
                mean(passages.iter().map(|it| it.stalls[cause as usize]).sum()),
            )
        };
        let mut stalls = [
            Stall::FrontEnd,
            Stall::Window,
            Stall::Scheduler,
            Stall::InOrder,
        ]
        .map(stall)
        .to_vec();
        stalls.retain(|&(_, cycles)| cycles >= 0.05);
        stalls.sort_by(|a, b| b.1.total_cmp(&a.1));
        let shown = (SHOWN_INSTRUCTIONS / length)
            .clamp(1, MOST_SHOWN_ITERATIONS)
            .min(iterations);
        Timeline {
            cycles,
            shown: run[..shown * length].into(),
            waits: (0..length).map(waits).collect(),
            stalls,
        }
    }
}
