//! How far an iteration of a machine loop moves its addresses and its counters.
//!
//! The loop is run a few times on made-up numbers. Every register and every memory word starts as
//! a random 64-bit number, so a difference that comes out small is a constant of the code.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use crate::asm::Instruction;
use crate::asm::instruction::{Register, Sum};
use crate::source::c::hash;

/// The first round lets values that are passed from register to register settle.
const ROUNDS: usize = 4;
const LARGEST_CONSTANT: u64 = 1 << 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Mover {
    Load,
    Store,
    Register,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Motion {
    /// The constant numbers of bytes by which addresses move.
    pub strides: BTreeSet<(Mover, u64)>,
    /// The constants by which registers move.
    pub steps: BTreeSet<(Mover, u64)>,
    /// The bytes that are loaded and stored at addresses that move in any way.
    pub loaded_bytes: u32,
    pub stored_bytes: u32,
    /// The size of the widest of those accesses.
    pub widest_access: u32,
    pub has_gather: bool,
    /// Some address moves in equal steps, whose size is not a constant of the code.
    pub has_unknown_stride: bool,
}

#[derive(Default)]
struct Machine {
    registers: FxHashMap<Register, i64>,
    memory: FxHashMap<i64, i64>,
}

impl Motion {
    pub fn of(body: &[Instruction]) -> Motion {
        let mut machine = Machine::default();
        let rounds: [_; ROUNDS] = std::array::from_fn(|_| {
            let addresses = body.iter().flat_map(|it| machine.execute(it));
            (Vec::from_iter(addresses), machine.registers.clone())
        });
        let [_, first, second, third] = &rounds;
        let mut motion = Motion::default();
        for (register, &value) in &first.1 {
            let step = constant_step([value, second.1[register], third.1[register]]);
            motion.steps.extend(step.map(|it| (Mover::Register, it)));
        }
        let mut seen = BTreeSet::new();
        for (index, access) in body.iter().flat_map(|it| &it.memory).enumerate() {
            let [Some(a), Some(b), Some(c)] = [first, second, third].map(|it| it.0[index]) else {
                motion.has_gather = true;
                continue;
            };
            if a == b || !(access.loads || access.stores) {
                continue;
            }
            motion.has_unknown_stride |=
                b.wrapping_sub(a) == c.wrapping_sub(b) && constant_step([a, b, c]).is_none();
            for (mover, does) in [(Mover::Load, access.loads), (Mover::Store, access.stores)] {
                let stride = constant_step([a, b, c]).filter(|_| does);
                motion.strides.extend(stride.map(|it| (mover, it)));
            }
            let bytes = u32::from(access.bytes);
            motion.widest_access = motion.widest_access.max(bytes);
            motion.loaded_bytes += bytes * u32::from(access.loads && seen.insert((a, false)));
            motion.stored_bytes += bytes * u32::from(access.stores && seen.insert((a, true)));
        }
        motion
    }

    pub fn moved_bytes(&self) -> u32 {
        self.loaded_bytes + self.stored_bytes
    }
}

fn constant_step([first, second, third]: [i64; 3]) -> Option<u64> {
    let step = second.wrapping_sub(first);
    let size = step.unsigned_abs();
    (step == third.wrapping_sub(second) && (1..LARGEST_CONSTANT).contains(&size)).then_some(size)
}

impl Machine {
    /// Gives the address of each memory operand.
    fn execute(&mut self, instruction: &Instruction) -> Vec<Option<i64>> {
        let operands = instruction.memory.iter();
        let addresses: Vec<Option<i64>> = operands
            .map(|it| Some(self.sum(it.address.as_ref()?, 0)))
            .collect();
        let address = addresses.first().copied().flatten();
        let data = address
            .filter(|_| instruction.loads())
            .map_or(0, |address| {
                (self.memory.get(&address).copied()).unwrap_or_else(|| hash(&address) as i64)
            });
        let inputs = Vec::from_iter(
            instruction
                .reads
                .iter()
                .map(|it| self.register(it.register)),
        );
        let stored = instruction.stores().then_some(Register::DATA);
        let written = instruction
            .writes
            .iter()
            .map(|it| it.register)
            .chain(stored);
        let results: Vec<(Register, i64)> = written
            .map(|register| {
                let sum = instruction.sums.iter().find(|(it, _)| *it == register);
                let opaque = || hash(&(instruction.form, register, &inputs, data)) as i64;
                (
                    register,
                    sum.map_or_else(opaque, |(_, sum)| self.sum(sum, data)),
                )
            })
            .collect();
        for (register, value) in results {
            match register {
                Register::DATA => self.memory.extend(address.map(|it| (it, value))),
                _ => self.registers.extend([(register, value)]),
            }
        }
        addresses
    }

    fn register(&self, register: Register) -> i64 {
        (self.registers.get(&register).copied()).unwrap_or_else(|| hash(&register) as i64)
    }

    /// `data` is what the instruction loads.
    fn sum(&self, sum: &Sum, data: i64) -> i64 {
        let value = |it| {
            if it == Register::DATA {
                data
            } else {
                self.register(it)
            }
        };
        let terms = sum
            .terms
            .iter()
            .map(|&(it, factor)| value(it).wrapping_mul(factor));
        let product = (sum.product)
            .map(|(a, b, sign)| value(a).wrapping_mul(value(b)).wrapping_mul(sign.into()));
        (terms.chain(product)).fold(
            sum.constant.wrapping_add(sum.symbol as i64),
            i64::wrapping_add,
        )
    }
}
