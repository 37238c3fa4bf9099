//! The registers that an operand names, and sets of registers.

use std::ops::Range;

use smallvec::SmallVec;

use crate::asm::expression::{self, Rules};
use crate::asm::text::{is_identifier_byte, runs, split_register_number};

/// All registers share one numbering, which is below this.
pub(crate) const REGISTERS: usize = 640;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Bank {
    Vector,
    /// CDNA's AGPRs.
    Accumulator,
    Scalar,
    /// The two halves of `vcc`.
    Condition,
}

impl Bank {
    pub fn numbers(self) -> Range<u16> {
        match self {
            Bank::Vector => 0..256,
            Bank::Accumulator => 256..512,
            Bank::Scalar => 512..618,
            Bank::Condition => 618..620,
        }
    }
}

/// Runs of registers, such as `v[4:7]`, in the shared numbering.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Registers(SmallVec<[Range<u16>; 4]>);

impl Registers {
    /// Adds the registers of a lower-case operand. Gives `None` if a number could not be evaluated.
    pub(super) fn add_named_in(&mut self, operand: &str) -> Option<()> {
        for (at, word) in runs(operand, is_identifier_byte) {
            let (letters, has_number) = split_register_number(word);
            let bank = match letters {
                "v" => Bank::Vector,
                // After an operand, `a16` is a modifier of images.
                "a" if word == "a16" && operand[..at].ends_with(' ') => continue,
                "a" | "acc" => Bank::Accumulator,
                "s" => Bank::Scalar,
                "vcc" | "vcc_lo" | "vcc_hi" => {
                    self.0.push(Bank::Condition.numbers());
                    continue;
                }
                _ => continue,
            };
            let after = operand[at + word.len()..].trim_ascii_start();
            let bounds = match after.strip_prefix('[') {
                _ if has_number => &word[letters.len()..],
                Some(rest) => rest.split_once(']')?.0,
                None => continue,
            };
            let (first, last) = bounds.split_once(':').unwrap_or((bounds, bounds));
            let number = |text: &str| {
                let plain = text.parse().ok();
                let value =
                    plain.or_else(|| expression::evaluate(text, Rules::Gas, &|_| None).ok());
                let number = u16::try_from(value?)
                    .ok()?
                    .checked_add(bank.numbers().start)?;
                bank.numbers().contains(&number).then_some(number)
            };
            self.0.push(number(first)?..number(last)? + 1);
        }
        Some(())
    }

    pub(super) fn add_condition(&mut self) {
        self.0.push(Bank::Condition.numbers());
    }

    pub fn numbers(&self) -> impl Iterator<Item = usize> {
        self.0.iter().cloned().flatten().map(usize::from)
    }

    /// How many VGPRs and AGPRs there are.
    pub fn vector_count(&self) -> u32 {
        let vectors = self
            .0
            .iter()
            .filter(|it| it.start < Bank::Scalar.numbers().start);
        vectors.map(|run| run.len() as u32).sum()
    }

    /// One more than the highest number in a bank, or 0 if it has none of these registers.
    pub fn end_in(&self, bank: Bank) -> u32 {
        let numbers = bank.numbers();
        let own = self.0.iter().filter(|run| numbers.contains(&run.start));
        let end = own.map(|run| run.end - numbers.start).max();
        end.map_or(0, u32::from)
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct RegisterSet([u64; REGISTERS / 64]);

impl RegisterSet {
    pub fn insert(&mut self, numbers: impl Iterator<Item = usize>) {
        numbers.for_each(|it| self.0[it / 64] |= 1 << (it % 64));
    }

    pub fn remove(&mut self, numbers: impl Iterator<Item = usize>) {
        numbers.for_each(|it| self.0[it / 64] &= !(1 << (it % 64)));
    }

    pub fn contains(&self, number: usize) -> bool {
        self.0[number / 64] >> (number % 64) & 1 == 1
    }

    pub fn union(&self, other: &RegisterSet) -> RegisterSet {
        RegisterSet(std::array::from_fn(|at| self.0[at] | other.0[at]))
    }

    pub fn intersection(&self, other: &RegisterSet) -> RegisterSet {
        RegisterSet(std::array::from_fn(|at| self.0[at] & other.0[at]))
    }

    pub fn count_in(&self, bank: Bank) -> u16 {
        let Range { start, end } = bank.numbers();
        let in_word = |word: u16| {
            let bits = (end - 64 * word).min(64);
            (self.0[usize::from(word)] & (u64::MAX >> (64 - bits))).count_ones() as u16
        };
        debug_assert!(start % 64 == 0);
        (start / 64..end.div_ceil(64)).map(in_word).sum()
    }
}
