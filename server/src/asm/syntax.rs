//! The ways in which one instruction can be written.

use crate::config::Isa;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Syntax {
    Att,
    /// The operand order of GAS's `.intel_syntax`, MASM and Intel listings.
    Intel,
    Nasm,
    /// GNU and Apple spellings alike.
    Aarch64,
    Amdgpu,
}

impl Syntax {
    pub fn isa(self) -> Isa {
        match self {
            Syntax::Aarch64 => Isa::Aarch64,
            Syntax::Amdgpu => Isa::Amdgpu,
            Syntax::Att | Syntax::Intel | Syntax::Nasm => Isa::X86,
        }
    }
}
