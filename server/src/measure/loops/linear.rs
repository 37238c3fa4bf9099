//! Values as sums of unknowns, which can be solved for the values that a loop should start with.

use std::collections::BTreeMap;

use crate::asm::instruction::Register;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Unknown {
    /// The address of a symbol.
    Symbol(u64),
    /// What a register holds at the start.
    Register(Register),
    /// What the memory at an address holds at the start.
    Memory(Box<Linear>),
    /// A result that is no sum, by the place of its instruction.
    Result(usize, Register),
    /// What a register held before the code that leads into the loop.
    Earlier(Register),
    /// The number of iterations that the loop is to run.
    Trips,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Linear {
    /// No factor is 0.
    pub terms: BTreeMap<Unknown, i64>,
    pub constant: i64,
}

impl From<Unknown> for Linear {
    fn from(unknown: Unknown) -> Linear {
        Linear {
            terms: [(unknown, 1)].into(),
            constant: 0,
        }
    }
}

impl From<i64> for Linear {
    fn from(constant: i64) -> Linear {
        Linear {
            terms: BTreeMap::new(),
            constant,
        }
    }
}

impl Linear {
    /// `self + other × factor`.
    pub fn plus(mut self, other: &Linear, factor: i64) -> Linear {
        self.constant = self
            .constant
            .wrapping_add(other.constant.wrapping_mul(factor));
        for (unknown, own) in &other.terms {
            let sum = self.terms.entry(unknown.clone()).or_default();
            *sum = sum.wrapping_add(own.wrapping_mul(factor));
        }
        self.terms.retain(|_, factor| *factor != 0);
        self
    }

    pub fn as_constant(&self) -> Option<i64> {
        self.terms.is_empty().then_some(self.constant)
    }

    pub fn factor(&self, unknown: &Unknown) -> i64 {
        self.terms.get(unknown).copied().unwrap_or(0)
    }

    /// Puts in the unknowns that have a value.
    pub fn with(&self, value: impl Fn(&Unknown) -> Option<Linear>) -> Linear {
        (self.terms.iter()).fold(self.constant.into(), |sum: Linear, (unknown, &factor)| {
            sum.plus(
                &value(unknown).unwrap_or_else(|| unknown.clone().into()),
                factor,
            )
        })
    }

    pub fn evaluate(&self, value: impl Fn(&Unknown) -> i64) -> i64 {
        (self.terms.iter()).fold(self.constant, |sum, (unknown, &factor)| {
            sum.wrapping_add(value(unknown).wrapping_mul(factor))
        })
    }
}
