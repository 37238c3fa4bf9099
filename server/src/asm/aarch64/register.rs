//! Register names, and the numbers that the engine knows them by.

use std::sync::LazyLock;

use crate::asm::instruction::{Access, Register, Role};

const FIRST_VECTOR: u8 = 32;
const FIRST_PREDICATE: u8 = 64;
pub(super) const FLAGS: Register = Register(80);
pub(super) const FIRST_FAULT: Register = Register(81);
/// The SVE vector length in units of 16 bytes: a term of sums that nothing writes.
pub(super) const VECTOR_SCALE: Register = Register(82);

const VIEWS: [&str; 11] = ["x", "w", "b", "h", "s", "d", "q", "v", "z", "p", "pn"];
const STACK_POINTER: u8 = 31;
const ZERO: u8 = 32;

/// One view of a register, such as `w3` or `q0`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Name {
    /// The letters before the number.
    pub view: &'static str,
    pub number: u8,
}

impl Name {
    pub fn parse(text: &str) -> Option<Name> {
        let (view, number) = match text {
            "sp" => ("x", STACK_POINTER),
            "wsp" => ("w", STACK_POINTER),
            "xzr" | "x31" => ("x", ZERO),
            "wzr" | "w31" => ("w", ZERO),
            "ip0" => ("x", 16),
            "ip1" => ("x", 17),
            "fp" => ("x", 29),
            "lr" => ("x", 30),
            _ => {
                let (letters, digits) = text.split_at(text.find(|c: char| c.is_ascii_digit())?);
                let view = VIEWS.into_iter().find(|view| *view == letters)?;
                let count = if view.starts_with('p') { 16 } else { 32 };
                let number = digits.parse().ok().filter(|&number| number < count)?;
                (view, number)
            }
        };
        Some(Name { view, number })
    }

    pub fn is_general(self) -> bool {
        matches!(self.view, "x" | "w")
    }

    /// The zero register of its width.
    pub fn zero(self) -> Name {
        Name {
            number: ZERO,
            ..self
        }
    }

    pub fn is_zero(self) -> bool {
        self.number == ZERO
    }

    /// As in a form's key.
    pub fn shape(self) -> &'static str {
        match (self.view, self.number) {
            ("x", STACK_POINTER) => "sp",
            ("w", STACK_POINTER) => "wsp",
            _ => self.view,
        }
    }

    /// `None` for the zero register, which carries nothing.
    pub fn register(self) -> Option<Register> {
        let first = match self.view {
            "x" | "w" => 0,
            "p" | "pn" => FIRST_PREDICATE,
            _ => FIRST_VECTOR,
        };
        (!self.is_zero()).then_some(Register(u16::from(first + self.number)))
    }

    pub fn access(self, role: Role) -> Option<Access> {
        static TEXTS: LazyLock<[[String; 32]; VIEWS.len()]> = LazyLock::new(|| {
            VIEWS.map(|view| std::array::from_fn(|number| format!("{view}{number}")))
        });
        let register = self.register()?;
        let view = VIEWS.iter().position(|view| *view == self.view)?;
        let name = match self.shape() {
            stack_pointer @ ("sp" | "wsp") => stack_pointer,
            _ => &TEXTS[view][usize::from(self.number)],
        };
        Some(Access {
            register,
            name,
            role,
        })
    }
}
