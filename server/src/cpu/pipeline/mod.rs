//! A cycle-level model of a core, for what the bounds miss: micro-ops are tied to ports before it is
//! known when those will be free, and the core sees only a window of the loop.
//!
//! The loop is run for some iterations in one pass, instruction by instruction. An older micro-op
//! always goes first, so its times are known once all before it have theirs.

mod crowding;
mod machine;
mod ports;
mod program;
mod scheduler;
mod timeline;

pub(super) use program::{Input, Lowered, MicroOp, Path, Stage, Value};
pub(crate) use timeline::{Passage, Stall, Timeline};

use super::Cycles;
use super::rules::Parameters;
use machine::Machine;

/// The instructions that fill the window before the clock starts. Twice as many are timed.
const WARM_UP: usize = 300;

/// Cycles per iteration, or `None` for a loop that is too slow to run.
///
/// Where a core's rule for choosing ports is not published, its model names several that come
/// close, and this is the mean of a run with each.
pub(super) fn cycles(program: &[Lowered], core: &Parameters, port_count: usize) -> Option<Cycles> {
    let runs = core
        .steering
        .iter()
        .map(|(_, rules)| rules.len())
        .max()
        .unwrap_or(1);
    let each = (0..runs).map(|variant| run(program, core, port_count, variant, |_| {}));
    let mean = each.sum::<Option<Cycles>>()? / runs as f64;
    Some(mean.max(crowding::bound(program, core)))
}

/// The run with the last rule, which is the one that ties micro-ops to ports.
pub(super) fn timeline(
    program: &[Lowered],
    core: &Parameters,
    port_count: usize,
) -> Option<Timeline> {
    let mut passages = Vec::new();
    let cycles = run(program, core, port_count, usize::MAX, |it| {
        passages.push(it)
    })?;
    Some(Timeline::new(&passages, program.len(), cycles))
}

/// `listen` gets each instruction of the run.
fn run(
    program: &[Lowered],
    core: &Parameters,
    port_count: usize,
    variant: usize,
    mut listen: impl FnMut(Passage),
) -> Option<Cycles> {
    let mut machine = Machine::new(core, port_count, variant);
    let warm_up = WARM_UP.checked_div(program.len())?.max(1);
    for instruction in program.iter().cycle().take(warm_up * program.len()) {
        listen(machine.run(instruction)?);
    }
    let start = machine.progress();
    for instruction in program.iter().cycle().take(2 * warm_up * program.len()) {
        listen(machine.run(instruction)?);
    }
    Some((machine.progress() - start) / (2 * warm_up) as f64)
}
