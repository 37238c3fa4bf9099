//! A scheduler that cannot keep all of its ports busy with micro-ops that it has to wake.
//!
//! Zen 5 runs six independent additions a cycle, but under four of those that wait for a result or
//! for loaded data, however long the loop and however loose its chains. The cause is not published.

use super::program::{Lowered, MicroOp, Stage};
use crate::cpu::rules::Parameters;
use crate::cpu::{Cycles, PortSet};

/// The least cycles per iteration that the core's `sustained` rates allow. A store counts as a
/// micro-op that waits.
pub(super) fn bound(program: &[Lowered], core: &Parameters) -> Cycles {
    let of_scheduler = |&(ports, rate): &(PortSet, f64)| {
        let mut first_result = 0;
        let of_instruction = |instruction: &Lowered| {
            let waits =
                instruction.load.is_some() || waits_within_iteration(instruction, first_result);
            first_result += instruction.results.len();
            let cycles = |micro_op: &MicroOp| match micro_op.stage {
                Stage::StoreAddress => 1.0 / rate,
                _ if !micro_op.ports.is_within(ports) => 0.0,
                _ if waits => micro_op.cycles / rate,
                _ => micro_op.cycles / f64::from(ports.len()),
            };
            instruction.micro_ops.iter().map(cycles).sum::<Cycles>()
        };
        program.iter().map(of_instruction).sum::<Cycles>()
    };
    core.sustained.iter().map(of_scheduler).fold(0.0, f64::max)
}

/// `first_result` is the number of its first result in the body.
fn waits_within_iteration(instruction: &Lowered, first_result: usize) -> bool {
    (first_result..)
        .zip(&instruction.results)
        .any(|(own, value)| {
            (value.inputs.iter()).any(|input| input.distance <= own && input.latency > 0.0)
        })
}
