//! The cost of what one line holds: an instruction, several statements, or a macro's expansion.

use super::code::CostedCode;
use crate::asm::instruction::Kind;
use crate::cpu::{Cycles, InstructionCost};
use crate::source::{Doubt, Figure, Quantity};

pub(crate) struct LineCost {
    pub instructions: usize,
    pub unknown: usize,
    pub doubts: Vec<Doubt>,
    /// The cycles between independent copies.
    pub throughput: Figure<Cycles>,
    pub latency: Figure<Cycles>,
    /// There is a result to wait for, even if the model lacks its latency. The result of a call
    /// is the callee's business.
    pub has_result: bool,
    /// The cycles on each port that it uses, as (port, cycles).
    pub ports: Vec<(usize, Cycles)>,
}

impl LineCost {
    /// The joint cost of the code's instructions with these indexes.
    pub fn of(code: &CostedCode, indexes: &[usize]) -> LineCost {
        let cost = |&index: &usize| code.instructions[index].costed.cost.as_ref().ok();
        let costs: Vec<Option<&InstructionCost>> = indexes.iter().map(cost).collect();
        let known = || costs.iter().flatten();
        let unknown = costs.len() - known().count();
        let has_call = known().any(|cost| cost.instruction.kind == Kind::Call);
        let (throughput, latency, ports) = match costs[..] {
            _ if unknown == costs.len() => (None, None, Vec::new()),
            [Some(only)] => (only.throughput, only.latency, only.ports.clone()),
            _ => {
                let cost = code.core.block_cost(&costs);
                (Some(cost.throughput), Some(cost.latency), cost.ports)
            }
        };
        let guessed = || known().filter(|cost| cost.estimated);
        let doubts = [
            (unknown > 0).then_some(Doubt::UnknownInstructions(unknown as u32)),
            has_call.then_some(Doubt::Call),
            known()
                .any(|cost| cost.is_least())
                .then_some(Doubt::RepeatedString),
            code.model_doubt(),
            guessed().next().map(|_| Doubt::GuessedTiming),
        ];
        let doubts: Vec<Doubt> = doubts.into_iter().flatten().collect();
        let writes = latency.is_some() || guessed().any(|it| !it.instruction.writes.is_empty());
        LineCost {
            instructions: costs.len(),
            unknown,
            throughput: Figure::new(throughput, Quantity::Cycles, &doubts),
            latency: Figure::new(latency, Quantity::Cycles, &doubts),
            has_result: writes && !(has_call && costs.len() == 1),
            ports,
            doubts,
        }
    }

    pub fn is_all_unknown(&self) -> bool {
        self.unknown == self.instructions
    }
}
