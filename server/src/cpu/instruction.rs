//! The cost of one instruction, from its timing.

use std::sync::Arc;

use super::model::Model;
use super::timing::Timing;
use super::{Cycles, InstructionCost};
use crate::asm::Instruction;
use crate::asm::instruction::{Access, Role};

pub(crate) struct PairLatency {
    pub input: Access,
    pub result: Access,
    pub cycles: Cycles,
    /// When the input comes from another instruction like this one, where that is less.
    pub chained: Option<Cycles>,
}

impl Model<'_> {
    pub(super) fn cost_with(&self, written: &Instruction, timing: Arc<Timing>) -> InstructionCost {
        let instruction = as_renamed(written, &timing);
        let (latency, address_latency) = latencies(&instruction, &timing);
        let operations = timing.ports.iter().flatten();
        let mut cost = InstructionCost {
            instruction,
            throughput: None,
            latency,
            address_latency,
            micro_ops: timing.slots,
            pressure: operations.chain(&timing.memory).copied().collect(),
            ports: Vec::new(),
            estimated: timing.is_guess(),
            remarks: remarks(&timing),
            timing,
        };
        let alone = self.cost_alone(&cost);
        cost.throughput = cost.timing.ports.is_some().then_some(alone.throughput);
        cost.ports = alone.ports;
        cost
    }
}

impl InstructionCost {
    /// Whether its figures are those of its least count of repeats.
    pub fn is_least(&self) -> bool {
        self.timing.is_least
    }

    /// Whether it waits for the old value of a register that it only writes.
    pub fn has_false_dependency(&self) -> bool {
        !self.timing.waits.is_empty()
    }

    /// Empty when the model has no latency for it.
    pub fn pair_latencies(&self) -> Vec<PairLatency> {
        let (instruction, timing) = (&self.instruction, &self.timing);
        let pairs = instruction
            .writes
            .iter()
            .flat_map(|result| instruction.reads.iter().map(move |input| (*input, *result)));
        let latency = |(input, result): (Access, Access)| {
            let cycles = timing
                .latency
                .and(timing.pair_latency(input.role, result.role, None))?;
            let chained = timing.pair_latency(input.role, result.role, Some(timing));
            Some(PairLatency {
                input,
                result,
                cycles,
                chained: chained.filter(|&chained| chained < cycles),
            })
        };
        pairs.filter_map(latency).collect()
    }
}

/// The instruction with the inputs that this core waits for, which are not always those it needs.
fn as_renamed(instruction: &Instruction, timing: &Timing) -> Instruction {
    let mut renamed = instruction.clone();
    if timing.breaks {
        renamed
            .reads
            .retain(|read| !matches!(read.role, Role::Operand(_)));
    }
    renamed.reads.extend(
        instruction
            .writes
            .iter()
            .copied()
            .filter(|write| timing.waits.contains(&write.role)),
    );
    renamed
}

/// The longest latency from the register inputs, and from the address where that is longer.
fn latencies(instruction: &Instruction, timing: &Timing) -> (Option<Cycles>, Option<Cycles>) {
    let results = || {
        instruction
            .writes
            .iter()
            .map(|write| write.role)
            .filter(|&role| role != Role::Address)
    };
    let longest = results()
        .map(|result| timing.result_latency(result))
        .reduce(f64::max);
    let Some(longest) = longest.filter(|_| timing.latency.is_some()) else {
        return (None, None);
    };
    let from =
        |input: Role| results().filter_map(move |result| timing.pair_latency(input, result, None));
    let is_data = |read: &&Access| read.role != Role::Address;
    let from_registers = instruction
        .reads
        .iter()
        .filter(is_data)
        .flat_map(|read| from(read.role))
        .reduce(f64::max);
    let loads = instruction.loads();
    let from_address = from(Role::Address).reduce(f64::max).filter(|_| loads);
    let latency = from_registers.or(from_address).unwrap_or(longest);
    (
        Some(latency),
        from_address.filter(|&cycles| cycles > latency),
    )
}

fn remarks(timing: &Timing) -> Vec<&'static str> {
    let is_free = timing.ports.as_ref().is_some_and(Vec::is_empty) && timing.memory.is_empty();
    let remarks = [
        (timing.breaks, "an idiom: it waits for none of its operands"),
        (is_free, "done at renaming: it takes no port"),
        (
            !timing.waits.is_empty(),
            "false dependency: it waits for the old value of what it writes",
        ),
        (
            timing.ports.is_none(),
            "the model has no ports or throughput for it",
        ),
        (timing.latency.is_none(), "the model has no latency for it"),
        (timing.is_least, "these are the figures for its least count"),
        (timing.estimate, "its figures are an estimate"),
    ];
    remarks
        .into_iter()
        .filter_map(|(holds, remark)| holds.then_some(remark))
        .collect()
}
