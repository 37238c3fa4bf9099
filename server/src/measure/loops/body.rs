//! A loop as it is handed over to be timed, and what can come of that.

use iced_x86::FlowControl;

use crate::asm::x86::encode::{self, Encodable};
use crate::asm::{self, Instruction, Isa, Syntax};

/// A loop along one path through it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Body {
    /// What always runs just before the loop. It is not run, but tells which pointers are related.
    pub lead_in: Vec<Statement>,
    pub statements: Vec<Statement>,
    /// The last statement is the branch back to the first. Without one, the body is repeated.
    pub is_closed: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Statement {
    pub text: String,
    pub syntax: Syntax,
    /// It is a branch that the path takes.
    pub is_taken: bool,
}

pub(crate) type Timed = Result<Measurement, Refusal>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Measurement {
    /// Core cycles per iteration.
    pub cycles: f64,
    /// Nothing in the loop could be set to end it, so it ran with a `dec` and a `jnz` added.
    pub has_added_counter: bool,
}

/// Why a loop has no measurement. A number is the place of a statement in the body.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Refusal {
    /// This machine is not Linux on x86-64.
    UnsupportedMachine,
    OtherIsa,
    UnknownInstruction(usize),
    Calls(usize),
    /// It jumps to a computed address, or returns.
    Leaves(usize),
    /// The register stack's depth and values cannot be set from the loop alone.
    UsesX87(usize),
    /// This CPU lacks the instruction.
    Illegal(Option<usize>),
    Faults(Option<usize>),
    DivisionFails(Option<usize>),
    SystemCall,
    NeverEnds,
    /// With made-up data, the branch goes now one way and now the other.
    BranchVaries(usize),
    /// It needs a counter, and leaves no register free for one.
    NoFreeRegister,
    /// Even a few iterations touch more than the first-level cache holds.
    TooMuchData,
    /// Other work kept sharing the core.
    Disturbed,
    /// Its time does not grow evenly with its trip count.
    Unsteady,
    /// The timer could not run. The text says why.
    Timer(String),
}

/// A statement as both its effects and its encoding.
#[derive(Clone)]
pub(super) struct Decoded {
    pub effects: Instruction,
    pub encoding: iced_x86::Instruction,
    pub symbol: u64,
    pub is_taken: bool,
}

impl Statement {
    pub(super) fn decode(&self, place: usize) -> Result<Decoded, Refusal> {
        if self.syntax.isa() != Isa::X86 {
            return Err(Refusal::OtherIsa);
        }
        let effects = asm::parse(&self.text, self.syntax).ok();
        let encodable = encode::encodable(&self.text, self.syntax);
        let (
            effects,
            Encodable {
                instruction,
                symbol,
            },
        ) = (effects.zip(encodable)).ok_or(Refusal::UnknownInstruction(place))?;
        let decoded = Decoded {
            effects,
            encoding: instruction,
            symbol,
            is_taken: self.is_taken,
        };
        match instruction.flow_control() {
            FlowControl::Call | FlowControl::IndirectCall if decoded.effects.stores() => {
                Err(Refusal::Calls(place))
            }
            FlowControl::IndirectBranch | FlowControl::Return | FlowControl::XbeginXabortXend => {
                Err(Refusal::Leaves(place))
            }
            _ if decoded.mnemonic().starts_with('f') => Err(Refusal::UsesX87(place)),
            _ => Ok(decoded),
        }
    }
}

impl Decoded {
    pub fn mnemonic(&self) -> &'static str {
        asm::forms::Forms::of(Isa::X86)
            .row(self.effects.form)
            .parts()
            .0
    }

    pub fn is_branch(&self) -> bool {
        self.is_conditional_branch()
            || self.encoding.flow_control() == FlowControl::UnconditionalBranch
    }

    pub fn is_conditional_branch(&self) -> bool {
        self.encoding.flow_control() == FlowControl::ConditionalBranch
    }

    pub fn is_floating_point(&self) -> bool {
        let name = self.mnemonic().trim_start_matches('v');
        !name.starts_with('p') && ["ps", "pd", "ss", "sd"].iter().any(|it| name.ends_with(it))
    }
}
