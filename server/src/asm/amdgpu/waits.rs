//! Which memory accesses each wait is for.
//!
//! An access raises a counter, and lowers it when it is done. Those of one counter finish in order,
//! so a wait for a count of N is for all but the newest N. Scalar loads are the exception: they
//! finish in any order, and only a count of 0 is sure to cover them.

use std::collections::BTreeMap;

use index_vec::IndexVec;
use rustc_hash::FxHashMap;

use super::blocks::{self, Block, Direction};
use super::counters::Counter;
use super::instruction::Instruction;
use crate::asm::program::{Program, StatementId};

/// Real code has far fewer accesses in flight. This keeps the work on any text linear.
const MOST_PENDING: usize = 512;

/// The accesses that may be unfinished. Each has bit N set if on some path N more came after it.
/// One that 64 have followed is done, as no counter goes that high.
type Pending = BTreeMap<(Counter, StatementId), u64>;

/// For each wait, the accesses that it is the first to cover on some path, in program order.
pub(super) fn awaited(
    program: &Program,
    instructions: &IndexVec<StatementId, Option<Instruction>>,
) -> FxHashMap<StatementId, Vec<StatementId>> {
    let blocks = blocks::of(program);
    let pass = |block: &Block, pending: &mut Pending| {
        for id in block.statements() {
            step(id, instructions[id].as_ref(), pending);
        }
    };
    let mut awaited = FxHashMap::default();
    let at_starts = blocks::settle(&blocks, Direction::Forward, pass, join);
    for (block, mut pending) in blocks.iter().zip(at_starts) {
        for id in block.statements() {
            let covered = step(id, instructions[id].as_ref(), &mut pending);
            awaited.extend((!covered.is_empty()).then_some((id, covered)));
        }
    }
    awaited
}

fn join(pending: &mut Pending, more: &Pending) -> bool {
    let mut has_changed = false;
    for (&key, &ages) in more {
        if pending.len() < MOST_PENDING || pending.contains_key(&key) {
            let known = pending.entry(key).or_default();
            has_changed |= ages & !*known != 0;
            *known |= ages;
        }
    }
    has_changed
}

/// Runs one instruction, and gives the accesses that it waits for.
fn step(
    id: StatementId,
    instruction: Option<&Instruction>,
    pending: &mut Pending,
) -> Vec<StatementId> {
    let mut covered = Vec::new();
    let Some(instruction) = instruction else {
        return covered;
    };
    for &(counter, count) in &instruction.waits_until {
        let newest = (1 << count) - 1;
        pending.retain(|&(own, access), ages| {
            if own == counter && *ages & !newest != 0 && (counter != Counter::Scalar || count == 0)
            {
                covered.push(access);
                *ages &= newest;
            }
            *ages != 0
        });
    }
    for &counter in &instruction.raises {
        pending.retain(|&(own, _), ages| {
            *ages <<= u32::from(own == counter);
            *ages != 0
        });
        *pending.entry((counter, id)).or_default() |= 1;
    }
    covered.sort_unstable();
    covered.dedup();
    covered
}
