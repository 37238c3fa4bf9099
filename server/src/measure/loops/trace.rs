//! Runs one iteration on unknown values, to learn how its addresses and its branches depend on them.

use std::collections::BTreeMap;

use iced_x86::{Mnemonic, OpKind};

use super::body::Decoded;
use super::linear::{Linear, Unknown};
use crate::asm::instruction::{Memory, Register, Role, Sum};
use crate::asm::x86::encode::tracked;

/// A string instruction is given this much room at each of its pointers.
const STRING_BYTES: i64 = 4096;

pub(super) struct Access {
    /// The place of its instruction.
    pub place: usize,
    pub address: Linear,
    pub bytes: i64,
    pub loads: bool,
    pub stores: bool,
}

#[derive(Default)]
pub(super) struct Trace {
    /// The new values of the registers and memory that were written, by their values at the start.
    pub written: BTreeMap<Unknown, Linear>,
    pub accesses: Vec<Access>,
    /// The conditional branches that test a sum, each with the difference that it compares with 0.
    pub tests: Vec<(usize, Linear)>,
    /// What the flags say the sign of.
    compared: Option<Linear>,
}

impl Trace {
    pub fn of<'a>(statements: impl IntoIterator<Item = &'a Decoded>) -> Trace {
        let mut trace = Trace::default();
        for (place, statement) in statements.into_iter().enumerate() {
            trace.run(place, statement);
        }
        trace
    }

    /// What an iteration adds to an unknown, if that is the same in every iteration.
    pub fn step(&self, unknown: &Unknown) -> Option<Linear> {
        let step = match (unknown, self.written.get(unknown)) {
            (Unknown::Result(..), _) => return None,
            (Unknown::Memory(address), _) if !self.is_invariant(address) => return None,
            (_, None) => return Some(Linear::default()),
            (_, Some(end)) => end.clone().plus(&unknown.clone().into(), -1),
        };
        self.is_invariant(&step).then_some(step)
    }

    /// What an iteration adds to a value, apart from its parts that have no step.
    pub fn stride(&self, value: &Linear) -> Linear {
        let varying = value.clone().plus(&value.constant.into(), -1);
        varying.with(|unknown| Some(self.step(unknown).unwrap_or_default()))
    }

    fn is_invariant(&self, value: &Linear) -> bool {
        value.terms.keys().all(|unknown| match unknown {
            Unknown::Result(..) => false,
            Unknown::Memory(address) if !self.is_invariant(address) => false,
            _ => self.value(unknown.clone()) == unknown.clone().into(),
        })
    }

    fn value(&self, location: Unknown) -> Linear {
        (self.written.get(&location).cloned()).unwrap_or_else(|| location.into())
    }

    fn register(&self, register: iced_x86::Register) -> Linear {
        tracked(register).map_or_else(Linear::default, |it| self.value(Unknown::Register(it)))
    }

    fn run(&mut self, place: usize, statement: &Decoded) {
        let effects = &statement.effects;
        let first = self.accesses.len();
        for memory in &effects.memory {
            let accesses = self.accesses_of(place, statement, memory);
            self.accesses.extend(accesses);
        }
        let at = |access: &Access| Unknown::Memory(access.address.clone().into());
        let loaded = self.accesses[first..].iter().find(|access| access.loads);
        let loaded = loaded
            .map(|access| self.value(at(access)))
            .unwrap_or_default();
        let sums = (effects.sums.iter()).map(|(register, sum)| (*register, self.sum(sum, &loaded)));
        let sums: Vec<_> = sums.collect();
        let result = |register: Register| {
            let sum = sums.iter().find(|(target, _)| *target == register);
            (sum.and_then(|(_, value)| value.clone()))
                .unwrap_or_else(|| Unknown::Result(place, register).into())
        };
        if statement.is_conditional_branch() && statement.encoding.is_jcc_short_or_near() {
            self.tests
                .extend(self.compared.clone().map(|it| (place, it)));
        }
        if effects.writes.iter().any(|write| write.role == Role::Flags) {
            let result = sums.first().map(|(register, _)| result(*register));
            self.compared = self.comparison(&statement.encoding, &loaded, result);
        }
        for write in effects.writes.iter().filter(|it| it.role != Role::Flags) {
            self.written
                .insert(Unknown::Register(write.register), result(write.register));
        }
        for access in self.accesses[first..].iter().filter(|access| access.stores) {
            self.written.insert(at(access), result(Register::DATA));
        }
    }

    fn accesses_of(&self, place: usize, statement: &Decoded, memory: &Memory) -> Vec<Access> {
        let encoding = &statement.encoding;
        let access = |address, bytes| Access {
            place,
            address,
            bytes,
            loads: memory.loads,
            stores: memory.stores,
        };
        let bytes = i64::from(memory.bytes).max(1);
        if let Some(address) = memory
            .address
            .as_ref()
            .and_then(|it| self.sum(it, &0.into()))
        {
            return vec![access(address, bytes)];
        }
        let pointer = |kind| match kind {
            OpKind::MemorySegRSI => Some(iced_x86::Register::RSI),
            OpKind::MemoryESRDI | OpKind::MemorySegRDI => Some(iced_x86::Register::RDI),
            _ => None,
        };
        if !encoding.op_kinds().any(|kind| kind == OpKind::Memory) {
            let pointers = encoding.op_kinds().filter_map(pointer);
            return pointers
                .map(|it| access(self.register(it), STRING_BYTES))
                .collect();
        }
        let mut address = Linear::default();
        if let Some(symbol) = symbol_of(statement, place) {
            address = address.plus(&symbol.into(), 1);
        }
        // What is left is a gather or a scatter, whose vector of indexes is no sum.
        if !encoding.is_ip_rel_memory_operand() {
            address = (address.plus(&self.register(encoding.memory_base()), 1))
                .plus(&(encoding.memory_displacement64() as i64).into(), 1)
                .plus(&Unknown::Result(place, Register::DATA).into(), 8);
        }
        vec![access(address, bytes)]
    }

    /// `None` for a product of two unknowns.
    fn sum(&self, sum: &Sum, loaded: &Linear) -> Option<Linear> {
        let value = |register| match register {
            Register::DATA => loaded.clone(),
            _ => self.value(Unknown::Register(register)),
        };
        let mut total = Linear::from(sum.constant);
        if sum.symbol != 0 {
            total = total.plus(&Unknown::Symbol(sum.symbol).into(), 1);
        }
        if let Some((left, right, sign)) = sum.product {
            let (left, right) = (value(left), value(right));
            let scaled = (left.as_constant().map(|factor| (&right, factor)))
                .or_else(|| Some((&left, right.as_constant()?)))?;
            total = total.plus(scaled.0, scaled.1.wrapping_mul(sign.into()));
        }
        Some((sum.terms.iter()).fold(total, |total, &(it, factor)| total.plus(&value(it), factor)))
    }

    fn comparison(
        &self,
        encoding: &iced_x86::Instruction,
        loaded: &Linear,
        result: Option<Linear>,
    ) -> Option<Linear> {
        let operand = |index| match encoding.op_kind(index) {
            OpKind::Register => self.register(encoding.op_register(index)),
            OpKind::Memory => loaded.clone(),
            OpKind::Immediate32 => i64::from(encoding.immediate32() as i32).into(),
            _ => (encoding.immediate(index) as i64).into(),
        };
        match encoding.mnemonic() {
            Mnemonic::Cmp => Some(operand(0).plus(&operand(1), -1)),
            Mnemonic::Test => Some(operand(0)).filter(|first| *first == operand(1)),
            Mnemonic::Add | Mnemonic::Sub | Mnemonic::Inc | Mnemonic::Dec => result,
            _ => None,
        }
    }
}

/// The symbol in a statement's address. A listing names none, so each of its offsets from the
/// instruction pointer counts as a symbol of its own.
pub(super) fn symbol_of(statement: &Decoded, place: usize) -> Option<Unknown> {
    match statement.symbol {
        0 if statement.encoding.is_ip_rel_memory_operand() => {
            Some(Unknown::Symbol(2 * place as u64))
        }
        0 => None,
        symbol => Some(Unknown::Symbol(symbol)),
    }
}
