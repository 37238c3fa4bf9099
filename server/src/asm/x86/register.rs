//! Register names.

use crate::asm::instruction::Register;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Named {
    pub name: &'static str,
    /// As the keys of forms have it: `r32`, `ymm`.
    pub class: &'static str,
    pub register: Register,
}

macro_rules! numbered {
    ($prefix:literal, $suffix:literal: $($number:literal)*) => { [$(concat!($prefix, $number, $suffix)),*] };
    ($prefix:literal) => {
        numbered!($prefix, "": 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31)
    };
}

const VECTORS: u16 = 16;
pub(super) const STACK_POINTER: Named = Named {
    name: "rsp",
    class: "r64",
    register: Register(4),
};
/// The groups of flags that cores rename apart, by their letters in the table of forms.
pub(super) const FLAGS: [(u8, &str, Register); 3] = [
    (b'c', "CF", Register(64)),
    (b'o', "OF", Register(65)),
    (b'z', "flags", Register(66)),
];

/// (class, number of the first, names).
const FAMILIES: &[(&str, u16, &[&str])] = &[
    (
        "r64",
        0,
        &["rax", "rcx", "rdx", "rbx", "rsp", "rbp", "rsi", "rdi"],
    ),
    ("r64", 8, &numbered!("r", "": 8 9 10 11 12 13 14 15)),
    (
        "r32",
        0,
        &["eax", "ecx", "edx", "ebx", "esp", "ebp", "esi", "edi"],
    ),
    ("r32", 8, &numbered!("r", "d": 8 9 10 11 12 13 14 15)),
    ("xmm", VECTORS, &numbered!("xmm")),
    ("ymm", VECTORS, &numbered!("ymm")),
    ("zmm", VECTORS, &numbered!("zmm")),
    ("r16", 0, &["ax", "cx", "dx", "bx", "sp", "bp", "si", "di"]),
    ("r16", 8, &numbered!("r", "w": 8 9 10 11 12 13 14 15)),
    (
        "r8",
        0,
        &["al", "cl", "dl", "bl", "spl", "bpl", "sil", "dil"],
    ),
    ("r8", 8, &numbered!("r", "b": 8 9 10 11 12 13 14 15)),
    ("r8", 8, &numbered!("r", "l": 8 9 10 11 12 13 14 15)),
    ("r8", 0, &["ah", "ch", "dh", "bh"]),
    ("k", 48, &numbered!("k", "": 0 1 2 3 4 5 6 7)),
    ("mm", 56, &numbered!("mm", "": 0 1 2 3 4 5 6 7)),
    (
        "st",
        Register::STACK_TOP.0,
        &numbered!("st", "": 0 1 2 3 4 5 6 7),
    ),
    ("tmm", 72, &numbered!("tmm", "": 0 1 2 3 4 5 6 7)),
    ("seg", 80, &["es", "cs", "ss", "ds", "fs", "gs"]),
    ("cr", 88, &numbered!("cr", "": 0 1 2 3 4 5 6 7 8)),
    ("dr", 104, &numbered!("dr", "": 0 1 2 3 4 5 6 7)),
    ("ip", 120, &["rip", "eip"]),
    // The index that disassemblers print for an address that has none.
    ("none", 122, &["riz", "eiz"]),
];

impl Named {
    /// In any case, without `%`.
    pub fn find(text: &str) -> Option<Named> {
        if let Some(number) = text
            .strip_suffix(')')
            .and_then(|rest| rest.split_once('('))
            .filter(|(stem, _)| stem.trim().eq_ignore_ascii_case("st"))
        {
            return Named::find(&format!("st{}", number.1.trim()));
        }
        if text.eq_ignore_ascii_case("st") {
            return Some(Named::stack(0));
        }
        if !(2..=5).contains(&text.len()) {
            return None;
        }
        // In a family of more than eight, all names start with the same letter.
        let initial = text.as_bytes()[0].to_ascii_lowercase();
        let may_hold = |names: &[&str]| names.len() <= 8 || names[0].as_bytes()[0] == initial;
        let mut families = FAMILIES.iter().filter(|family| may_hold(family.2));
        families.find_map(|&(class, first, names)| {
            let place = names
                .iter()
                .position(|name| name.eq_ignore_ascii_case(text))?;
            Some(Named {
                name: names[place],
                class,
                register: Register(first + place as u16),
            })
        })
    }

    pub fn stack(depth: u8) -> Named {
        let name = ["st0", "st1"][usize::from(depth)];
        Named {
            name,
            class: "st",
            register: Register(Register::STACK_TOP.0 + u16::from(depth)),
        }
    }

    pub fn general_bits(self) -> Option<u16> {
        self.class.strip_prefix('r')?.parse().ok()
    }

    /// Writing it keeps the rest of the register.
    pub fn is_partial(self) -> bool {
        matches!(self.class, "r8" | "r16")
    }

    pub fn is_high_byte(self) -> bool {
        self.class == "r8" && self.name.ends_with('h')
    }

    pub fn is_vector(self) -> bool {
        matches!(self.class, "xmm" | "ymm" | "zmm")
    }

    pub fn needs_evex(self) -> bool {
        self.is_vector() && self.register.0 >= VECTORS + 16
    }
}
