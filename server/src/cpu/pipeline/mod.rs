//! A cycle-level model of a core, for what the bounds miss: micro-ops are tied to ports before it is
//! known when those will be free, and the core sees only a window of the loop.
//!
//! The loop is run for some iterations in one pass, instruction by instruction. An older micro-op
//! always goes first, so its times are known once all before it have theirs.

mod crowding;
mod group;
mod machine;
mod plan;
mod ports;
mod program;
mod scheduler;
mod timeline;

pub(super) use group::{Demand, renaming_cycles};
pub(super) use program::{Input, Lowered, MOST_MICRO_OPS, MicroOp, Path, Stage, Value};
pub(crate) use timeline::{Passage, Stall, Timeline};

use super::Cycles;
use super::rules::Parameters;
use machine::Machine;
use plan::Plan;

/// The instructions that fill the window before the clock starts. Up to twice as many are timed.
const WARM_UP: usize = 300;
/// A smaller loss is within the noise of a short run.
const CLEARLY_SLOWER: f64 = 1.03;
/// A loop that starts within this of its bound stays there.
const NO_SLOWER: f64 = 1.01;

/// Cycles per iteration, if the loop is clearly slower than its `bound`. A loop that is too slow to
/// run gets none either.
///
/// Where a core's rule for choosing ports is not published, its model names several that come
/// close, and this is the mean of a run with each.
pub(super) fn cycles(
    program: &[Lowered],
    core: &Parameters,
    port_count: usize,
    bound: Cycles,
) -> Option<Cycles> {
    let rules = core.steering.iter().map(|(_, rules)| rules.len());
    let runs = rules.max().unwrap_or(1);
    let plan = Plan::new(program, core);
    let start = |variant| Machine::new(&plan, core, port_count, variant);
    let warm_up = warm_up(program)?;

    // Most loops lose nothing even under the last rule, and the warm-up shows that.
    let mut last = start(runs - 1);
    last.run(warm_up.div_ceil(2), drop)?;
    let mut mean = last.run(warm_up.div_ceil(2), drop)?;
    if mean > bound * NO_SLOWER {
        let mut sum = last.run(2 * warm_up, drop)?;
        drop(last);
        // The mean evens out the noise of these shorter runs.
        for mut machine in (0..runs - 1).map(start) {
            machine.run(warm_up, drop)?;
            sum += machine.run(warm_up, drop)?;
        }
        mean = sum / runs as f64;
    }
    Some(mean.max(crowding::bound(program, core))).filter(|&it| it > bound * CLEARLY_SLOWER)
}

/// The run with the last rule, which is the one that ties micro-ops to ports.
pub(super) fn timeline(
    program: &[Lowered],
    core: &Parameters,
    port_count: usize,
) -> Option<Timeline> {
    let (plan, mut passages) = (Plan::new(program, core), Vec::new());
    let mut machine = Machine::new(&plan, core, port_count, usize::MAX);
    let warm_up = warm_up(program)?;
    let mut listen = |passage| passages.push(passage);
    machine.run(warm_up, &mut listen)?;
    let cycles = machine.run(2 * warm_up, &mut listen)?;
    Some(Timeline::new(&passages, program.len(), cycles))
}

/// In iterations.
fn warm_up(program: &[Lowered]) -> Option<usize> {
    Some(WARM_UP.checked_div(program.len())?.max(1))
}
