//! The one representation of an instruction that every ISA's adapter produces.

use std::hash::{BuildHasher, Hash};

use smallvec::SmallVec;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Instruction {
    pub form: FormId,
    /// Every register that the results depend on, address registers included. A destination that is
    /// only partly written (a byte, a lane, under a merging mask) is read too.
    pub reads: SmallVec<[Access; 4]>,
    pub writes: SmallVec<[Access; 3]>,
    /// This list and the next are large and mostly empty, so they take no room here.
    pub memory: SmallVec<[Memory; 0]>,
    /// The results that are sums of registers and constants, by which addresses are followed.
    pub sums: SmallVec<[(Register, Sum); 0]>,
    pub kind: Kind,
    pub traits: Traits,
    /// How far it moves the top of the register stack: 1 for an x87 pop, -1 for a push. Its reads
    /// and writes name stack registers as they are before the move.
    pub rotation: i8,
    /// About how many bytes it takes. It is 0 where no model asks for that.
    pub length: u8,
}

impl Instruction {
    pub fn loads(&self) -> bool {
        self.memory.iter().any(|memory| memory.loads)
    }

    pub fn stores(&self) -> bool {
        self.memory.iter().any(|memory| memory.stores)
    }
}

bitflags::bitflags! {
    /// What the form leaves open and timing can depend on. A model's rules test these by their
    /// names in lower case.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub(crate) struct Traits: u16 {
        /// The register sources, two or more, are one register: `xor eax, eax`.
        const SAME = 1 << 0;
        /// The destination is also a separately written source: `mov eax, eax`.
        const INPLACE = 1 << 1;
        const LOADS = 1 << 2;
        const STORES = 1 << 3;
        /// The parts of its address: a base register, an index, a scale above 1, a displacement.
        const BASED = 1 << 4;
        const INDEXED = 1 << 5;
        const SCALED = 1 << 6;
        const DISPLACED = 1 << 7;
        /// The address is relative to the instruction pointer.
        const RELATIVE = 1 << 8;
        /// Its immediate is zero, or its source is the zero register.
        const ZERO = 1 << 9;
        /// Its immediate or displacement is from -1024 to 1023.
        const SMALL = 1 << 10;
        /// It names `ah`, `bh`, `ch` or `dh`.
        const HIGH = 1 << 11;
        const LOCKED = 1 << 12;
        const REPEATED = 1 << 13;
        /// Its displacement is below zero.
        const NEGATIVE = 1 << 14;
        /// Its first operand is `al`, which has shorter encodings.
        const ACCUMULATOR = 1 << 15;
    }
}

/// A row of the ISA's table of forms.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct FormId(pub u32);

/// What is renamed as one: all views of a register (`al`, `rax`; `d0`, `z0`) share a number, and
/// each flag or flag group has its own. The adapter chooses the numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Register(pub u16);

impl Register {
    /// In a sum: the integer that the instruction loads or, as the result, stores.
    pub const DATA: Register = Register(247);
    /// The top of the register stack, which takes this number and the next seven.
    pub const STACK_TOP: Register = Register(248);
}

/// A value for some of the registers. It grows as needed, as an ISA may have any number of them.
#[derive(Clone)]
pub(crate) struct RegisterMap<T>(Vec<Option<T>>);

impl<T: Copy> RegisterMap<T> {
    pub fn new() -> Self {
        RegisterMap(Vec::new())
    }

    pub fn get(&self, register: Register) -> Option<T> {
        *self.0.get(usize::from(register.0))?
    }

    pub fn set(&mut self, register: Register, value: T) {
        let index = usize::from(register.0);
        if index >= self.0.len() {
            self.0.resize(index + 1, None);
        }
        self.0[index] = Some(value);
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = (Register, &mut T)> {
        let numbered = self.0.iter_mut().zip(0..=u16::MAX);
        numbered.filter_map(|(value, number)| Some((Register(number), value.as_mut()?)))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Access {
    pub register: Register,
    /// The name as this instruction sees it: `ymm0`.
    pub name: &'static str,
    pub role: Role,
}

/// The part that a register plays, which latencies are keyed by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Role {
    /// An operand of the form, from 0, destination first. Implicit registers follow the written ones.
    Operand(u8),
    /// Read: a base or index. Written: the base's write-back, or the stack pointer of a push.
    Address,
    Flags,
    /// An AVX-512 write mask.
    Mask,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Memory {
    /// In terms of the registers before the instruction; `None` when it is no sum (a gather).
    pub address: Option<Sum>,
    /// 0 when not known.
    pub bytes: u16,
    pub loads: bool,
    pub stores: bool,
}

/// `constant + symbol + Σ register × factor`, and at most one product of two registers.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Sum {
    pub terms: SmallVec<[(Register, i64); 2]>,
    /// The two registers, and a sign.
    pub product: Option<(Register, Register, i8)>,
    /// A hash of the part that only the linker knows, or 0.
    pub symbol: u64,
    pub constant: i64,
}

/// What stands for a symbol in a `Sum`. It is never 0.
pub(super) fn symbol_hash(name: impl Hash) -> u64 {
    rustc_hash::FxBuildHasher.hash_one(name) | 1
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) enum Kind {
    #[default]
    Plain,
    /// An unconditional jump or a return.
    Jump,
    ConditionalBranch,
    Call,
    /// A push or a pop, whose change to the stack pointer a stack engine makes.
    Stack,
}

/// Why a text is no instruction, as a sentence without its full stop.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Unknown(pub String);
