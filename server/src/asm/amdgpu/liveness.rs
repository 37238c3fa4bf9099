//! How many registers hold a value that is still needed, at each instruction.
//!
//! Code that skips a block when no lane is active has paths on which a register is read and never
//! written. So a register counts only where it is needed later and may hold a value already.

use index_vec::{IndexVec, index_vec};
use rustc_hash::FxHashMap;

use super::blocks::{self, Block, Direction};
use super::instruction::Instruction;
use super::registers::{Bank, RegisterSet};
use crate::asm::program::{FunctionId, Program, StatementId};

/// The hardware starts a kernel with the work-item's IDs in up to this many VGPRs.
const PRELOADED_VGPRS: usize = 3;
/// It also fills up to this many SGPRs, with the user's data and the work-group's IDs.
const PRELOADED_SGPRS: usize = 21;

/// The registers that are live just before or just after an instruction, whichever are more.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Live {
    pub vgprs: u16,
    pub agprs: u16,
    pub sgprs: u16,
}

type Instructions = IndexVec<StatementId, Option<Instruction>>;

impl Live {
    fn of(set: &RegisterSet) -> Live {
        Live {
            vgprs: set.count_in(Bank::Vector),
            agprs: set.count_in(Bank::Accumulator),
            sgprs: set.count_in(Bank::Scalar),
        }
    }

    /// The higher count of each kind.
    pub fn max(self, other: Live) -> Live {
        Live {
            vgprs: self.vgprs.max(other.vgprs),
            agprs: self.agprs.max(other.agprs),
            sgprs: self.sgprs.max(other.sgprs),
        }
    }
}

pub(super) fn of(program: &Program, instructions: &Instructions) -> IndexVec<StatementId, Live> {
    let blocks = blocks::of(program);
    let known = |block: &Block| {
        let own = &instructions.raw[block.first.index()..block.end.index()];
        own.iter().flatten()
    };
    let join =
        |set: &mut RegisterSet, more: &RegisterSet| std::mem::replace(set, set.union(more)) != *set;
    let write = |block: &Block, set: &mut RegisterSet| {
        known(block).for_each(|it| set.insert(it.writes.numbers()));
    };
    let need = |block: &Block, set: &mut RegisterSet| {
        known(block).rev().for_each(|it| step_back(it, set));
    };
    let written = blocks::settle(&blocks, Direction::Forward, write, join);
    let needed = blocks::settle(&blocks, Direction::Backward, need, join);

    // A function's inputs are the registers that it reads where no write can have come before.
    let mut inputs: FxHashMap<Option<FunctionId>, RegisterSet> = FxHashMap::default();
    for (block, mut written) in blocks.iter().zip(written.iter().copied()) {
        let inputs = inputs.entry(program.function_of(block.first));
        let inputs = inputs.or_insert_with(preloaded);
        for instruction in known(block) {
            inputs.insert(
                instruction
                    .reads
                    .numbers()
                    .filter(|&it| !written.contains(it)),
            );
            written.insert(instruction.writes.numbers());
        }
    }

    let mut live = index_vec![Live::default(); instructions.len()];
    for ((block, written), mut needed) in blocks.iter().zip(written).zip(needed) {
        let mut filled = written.union(&inputs[&program.function_of(block.first)]);
        let mut filled_before = Vec::new();
        for id in block.statements() {
            filled_before.push(filled);
            filled.insert(instructions[id].iter().flat_map(|it| it.writes.numbers()));
        }
        for (id, filled) in block.statements().rev().zip(filled_before.iter().rev()) {
            let mut after = needed.intersection(filled);
            if let Some(instruction) = &instructions[id] {
                after.insert(instruction.writes.numbers());
                step_back(instruction, &mut needed);
            }
            live[id] = Live::of(&after).max(Live::of(&needed.intersection(filled)));
        }
    }
    live
}

/// Turns the registers that are needed after an instruction into those needed before it.
fn step_back(instruction: &Instruction, needed: &mut RegisterSet) {
    if !instruction.is_partial_write {
        needed.remove(instruction.writes.numbers());
    }
    needed.insert(instruction.reads.numbers());
}

fn preloaded() -> RegisterSet {
    let first = |bank: Bank, count| bank.numbers().map(usize::from).take(count);
    let mut set = RegisterSet::default();
    set.insert(first(Bank::Vector, PRELOADED_VGPRS).chain(first(Bank::Scalar, PRELOADED_SGPRS)));
    set
}
