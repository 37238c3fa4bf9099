//! What advice needs to know of the model, beyond a loop's cost. `analysis::advice` chooses it.

use super::memory;
use crate::cpu::Body;
use crate::cpu::{Cycles, InstructionCost, PortSet};

/// A load that waits for a store to finish, as it needs more bytes than the store holds.
pub(crate) struct FailedForward {
    /// Both are places in the body.
    pub store: usize,
    pub load: usize,
    /// The same load, but of bytes that the store does hold.
    pub mended_load: InstructionCost,
}

impl InstructionCost {
    /// Whether the model lets a chain of it be split over several accumulators.
    pub fn is_associative(&self) -> bool {
        self.timing.associative
    }

    /// The part of `pressure` that is not for its loads and stores.
    pub fn operation_pressure(&self) -> impl Iterator<Item = (PortSet, Cycles)> {
        self.timing.ports.iter().flatten().copied()
    }
}

pub(crate) fn failed_forwards(lead_in: &[&InstructionCost], body: &Body) -> Vec<FailedForward> {
    let mut failed = memory::trace_loop(lead_in, body).forwards;
    failed.retain(|forward| !forward.whole);
    let mut found = Vec::new();
    // Each load is narrowed to one byte, which moves along until it lies within the same store.
    for offset in 0..64 {
        if failed.is_empty() {
            break;
        }
        let narrowed = |place: usize| Some((place, one_byte_of(body[place]?, offset)));
        let loads: Vec<_> = failed.iter().filter_map(|it| narrowed(it.load)).collect();
        let mut trial = body.to_vec();
        for (place, load) in &loads {
            trial[*place] = Some(load);
        }
        for forward in memory::trace_loop(lead_in, &trial).forwards {
            let (store, load) = (forward.store, forward.load);
            let same = failed
                .iter()
                .position(|it| (it.store, it.load) == (store, load));
            if let (Some(index), Some(mended)) = (same, trial[load]) {
                failed.remove(index);
                let mended_load = mended.clone();
                found.push(FailedForward {
                    store,
                    load,
                    mended_load,
                });
            }
        }
    }
    found.sort_by_key(|forward| forward.load);
    found
}

fn one_byte_of(load: &InstructionCost, offset: i64) -> InstructionCost {
    let mut narrowed = load.clone();
    for memory in narrowed.instruction.memory.iter_mut().filter(|it| it.loads) {
        memory.bytes = 1;
        if let Some(address) = &mut memory.address {
            address.constant = address.constant.wrapping_add(offset);
        }
    }
    narrowed
}
