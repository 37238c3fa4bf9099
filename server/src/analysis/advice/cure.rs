//! Advice as data. A *place* is an index of the loop's body.

use crate::asm::instruction::Register;
use crate::cpu::Cycles;

/// A change to a loop, and the cycles that the work of one iteration would then take.
#[derive(Clone, Debug)]
pub(crate) struct Advice {
    pub cure: Cure,
    pub cycles: Cycles,
    /// The edits that make the change, by place, where they leave the results as they are.
    pub changes: Vec<(usize, Change)>,
}

#[derive(Clone, Debug)]
pub(crate) enum Cure {
    /// Split reductions over this many accumulators in all.
    Accumulators {
        count: usize,
        changes_rounding: bool,
    },
    /// Zero a register before each of these instructions, which wait for its old value in vain.
    ZeroFirst {
        places: Vec<usize>,
        /// The name of the first one's register.
        name: &'static str,
        /// The registers of which this also clears the upper lanes.
        cleared: Vec<Register>,
    },
    /// Make this store and this load alike in width, and `others` more such pairs.
    MatchStoreAndLoad {
        store: usize,
        load: usize,
        others: usize,
    },
    /// Keep in a register what this instruction stores in every iteration.
    KeepInRegister { store: usize },
    /// Multiply in place of these divisions, whose divisors do not change.
    Reciprocal {
        places: Vec<usize>,
        is_integer: bool,
    },
    /// Write `to` in place of `from`, and likewise at the other places.
    Equivalent {
        places: Vec<usize>,
        from: &'static str,
        to: String,
    },
    /// Unroll the loop this many times.
    Unroll(usize),
}

/// Each holds the text of an instruction, in the syntax of the one that it is for.
#[derive(Clone, Debug)]
pub(crate) enum Change {
    InsertBefore(String),
    Replace(String),
}

impl Cure {
    /// Whether it holds whatever the loop does off its assumed path. The other cures rest on what
    /// the loop does *not* do, such as storing a sum or changing a divisor.
    pub fn holds_on_any_path(&self) -> bool {
        matches!(
            self,
            Cure::ZeroFirst { .. } | Cure::Equivalent { .. } | Cure::MatchStoreAndLoad { .. }
        )
    }
}
