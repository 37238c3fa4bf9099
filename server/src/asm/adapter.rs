//! What an ISA has to tell the rest of `asm`. A new ISA fills in one `Adapter`.

use super::flow::Flow;
use super::instruction::{Instruction, Unknown};
use super::syntax::Syntax;

/// Every function here is pure: its result depends on its arguments alone.
pub(crate) struct Adapter {
    /// Reads one instruction, which is free of labels, comments and macros.
    pub parse: fn(&str, Syntax) -> Result<Instruction, Unknown>,
    /// Says where control goes after an instruction, and gives its target. The target is the end
    /// of the text, and is empty if there is none. This works on half-typed instructions too.
    pub flow: fn(&str) -> (Flow, &str),
    /// Says whether the ISA has an instruction of this lower-case name.
    pub is_mnemonic: fn(&str) -> bool,
    /// Says whether a word, in any case, names one of the ISA's common registers.
    pub is_register: fn(&str) -> bool,
    /// Says whether a text is only prefixes, which belong to the instruction after it.
    pub is_only_prefixes: fn(&str) -> bool,
    /// Says the same of machine code. Prefixes are written as bytes to pad an instruction.
    pub is_only_prefix_bytes: fn(&[u8]) -> bool,
    /// Gives the text and the length of the first instruction in some bytes, which lie at an address.
    pub disassemble: Disassemble,
    /// Gives the address from which a linker's stub at an address loads the target of its jump.
    pub slot_of_stub: fn(&[u8], u64) -> Option<u64>,
    /// The lengths that a call to a named function can have.
    pub call_bytes: &'static [usize],
    /// The syntax that `disassemble` writes.
    pub disassembly_syntax: Syntax,
    /// The length that all instructions have, if they have one length.
    pub instruction_bytes: Option<usize>,
    /// The size of GAS's `.word`.
    pub word_bytes: usize,
    /// What C compilers predefine for the ISA, each as it would follow `#define`.
    pub c_macros: &'static [&'static str],
    pub marker: MarkerConvention,
}

/// Gives the text that is to stand for a reference. Without it, a reference is a bare number.
pub(crate) type NameOf<'a> = &'a mut dyn FnMut(Reference) -> String;

/// An address that an instruction gives as a distance from itself.
#[derive(Clone, Copy)]
pub(crate) struct Reference {
    pub target: u64,
    /// The length of the instruction.
    pub length: usize,
}

/// A byte marker moves a number into a register, and is followed by a fixed run of bytes.
pub(crate) struct MarkerConvention {
    /// The register, as markers write it.
    pub register: &'static str,
    /// The other name under which a marker may write the register.
    pub other_width: &'static str,
    /// Every name of the register, and the mnemonics that use it without naming it.
    pub words_that_use_it: &'static [&'static str],
    pub duty: RegisterDuty,
    pub signature: &'static [u8],
    /// The instruction that the signature encodes, in each spelling that disassemblers use.
    pub signature_texts: &'static [&'static str],
}

impl MarkerConvention {
    /// An ISA without byte markers has this, which no code matches.
    pub const NONE: MarkerConvention = MarkerConvention {
        register: "",
        other_width: "",
        words_that_use_it: &[],
        duty: RegisterDuty::Argument,
        signature: &[],
        signature_texts: &[],
    };
}

/// What the calling convention uses a register for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum RegisterDuty {
    CalleeSaved,
    Argument,
}

type Disassemble = fn(&[u8], u64, Option<NameOf>) -> Option<(String, usize)>;
