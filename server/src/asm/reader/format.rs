//! What kind of assembly a text is.

use crate::asm::{Isa, Syntax};
use crate::config::Dialect;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Format {
    pub dialect: Dialect,
    /// The syntax that the file starts in.
    pub syntax: Syntax,
    pub object: Object,
    pub has_c_preprocessor: bool,
    /// It has no directive that tells which assembler it is for.
    pub is_bare: bool,
    /// It is a tool's output for people to read, which no assembler takes.
    pub is_listing: bool,
    pub is_32_bit: bool,
    /// The text has too few instructions of its own to be sure, so its expansion may tell otherwise.
    pub is_isa_unsure: bool,
}

/// A kind of assembly that we do not read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Foreign {
    /// The text names the processor.
    Isa(&'static str),
    /// Go's assembler has its own names and operand order.
    Go,
    /// m4 must expand the text first, as in GMP and Nettle.
    M4,
}

/// The object format that a file's directives are for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Object {
    Elf,
    MachO,
    Coff,
}

impl Format {
    /// AMD's GPUs have one assembler, and one disassembler.
    pub(super) fn of_amdgpu(dialect: Dialect) -> Format {
        Format {
            dialect,
            syntax: Syntax::Amdgpu,
            object: Object::Elf,
            has_c_preprocessor: false,
            is_bare: false,
            is_listing: dialect == Dialect::Listing,
            is_32_bit: false,
            is_isa_unsure: false,
        }
    }

    pub fn isa(self) -> Isa {
        self.syntax.isa()
    }

    pub fn is_gas(self) -> bool {
        matches!(self.dialect, Dialect::Gas | Dialect::Intel | Dialect::Apple)
    }
}
