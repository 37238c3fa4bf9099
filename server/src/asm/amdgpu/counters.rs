//! The counters of unfinished memory accesses: which ones an access raises, and a wait names.

use smallvec::{SmallVec, smallvec};

use super::operation::{Access, Operation, Space};
use crate::asm::expression::{self, Rules};

/// No counter goes higher, so a wait for this count is no wait.
const HIGHEST_COUNT: u32 = 63;

/// These are RDNA 4's counters. Earlier GPUs have one counter for several of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Counter {
    /// `vmcnt`, or `loadcnt`.
    Load,
    /// `vscnt`, or `storecnt`.
    Store,
    Sample,
    RayTracer,
    /// The part of `lgkmcnt` that is in order, or `dscnt`.
    Lds,
    /// The rest of `lgkmcnt`, or `kmcnt`.
    Scalar,
    Export,
}

pub(super) type Limits = SmallVec<[(Counter, u8); 4]>;

pub(super) fn raised_by(
    operation: Operation,
    has_result: bool,
    generation: u32,
) -> SmallVec<[Counter; 2]> {
    let (space, access) = match operation {
        Operation::Memory(space, access) if access != Access::Cache => (space, access),
        Operation::Export => return smallvec![Counter::Export],
        _ => return SmallVec::new(),
    };
    let of_vector_memory = match access != Access::Load && !has_result && generation >= 10 {
        true => Counter::Store,
        false => Counter::Load,
    };
    match space {
        Space::Lds | Space::Lanes => smallvec![Counter::Lds],
        Space::Scalar => smallvec![Counter::Scalar],
        Space::Flat => smallvec![of_vector_memory, Counter::Lds],
        Space::Sampler if generation >= 12 => smallvec![Counter::Sample],
        Space::RayTracer if generation >= 12 => smallvec![Counter::RayTracer],
        _ => smallvec![of_vector_memory],
    }
}

/// Reads a wait, which is in lower case.
pub(super) fn limits(mnemonic: &str, operands: &str, generation: u32) -> Limits {
    let mut limits = Limits::new();
    let mut add = |name: &str, count: Option<u32>| {
        let count = count.filter(|&it| it < HIGHEST_COUNT);
        limits.extend(count.and_then(|it| Some((counter_named(name)?, it as u8))));
        limits.extend((name == "lgkmcnt" && count == Some(0)).then_some((Counter::Scalar, 0)));
    };
    let number = operands.rsplit(',').next().and_then(value);
    let name = mnemonic.splitn(3, '_').nth(2).unwrap_or("");
    match (name, number) {
        ("", Some(bits)) => unpack(bits, generation)
            .into_iter()
            .for_each(|it| add(it.0, it.1)),
        ("", None) => {
            for (at, _) in operands.match_indices("cnt") {
                let start = operands[..at].trim_end_matches(|it: char| it.is_ascii_alphabetic());
                add(
                    &operands[start.len()..at + 3],
                    in_parentheses(&operands[at..]).and_then(value),
                );
            }
        }
        ("loadcnt_dscnt" | "storecnt_dscnt", Some(bits)) => {
            add(&name[..name.len() - "_dscnt".len()], Some(bits >> 8 & 63));
            add("dscnt", Some(bits & 63));
        }
        ("idle", _) => {
            let all = [
                "loadcnt",
                "storecnt",
                "samplecnt",
                "bvhcnt",
                "lgkmcnt",
                "expcnt",
            ];
            all.into_iter().for_each(|name| add(name, Some(0)));
        }
        _ => add(name, number),
    }
    limits
}

fn counter_named(name: &str) -> Option<Counter> {
    Some(match name {
        "vmcnt" | "loadcnt" => Counter::Load,
        "vscnt" | "storecnt" => Counter::Store,
        "samplecnt" => Counter::Sample,
        "bvhcnt" => Counter::RayTracer,
        "lgkmcnt" | "dscnt" => Counter::Lds,
        "kmcnt" => Counter::Scalar,
        "expcnt" => Counter::Export,
        _ => return None,
    })
}

/// The fields of `s_waitcnt 0xf70`. One that has all its bits set asks for no wait.
fn unpack(bits: u32, generation: u32) -> [(&'static str, Option<u32>); 3] {
    let field = |value: u32, mask: u32| Some(value & mask).filter(|&it| it != mask);
    let split_count = bits & 15 | bits >> 10 & 48;
    let [memory, lds, exports] = match generation {
        ..9 => [field(bits, 15), field(bits >> 8, 15), field(bits >> 4, 7)],
        9 => [
            field(split_count, 63),
            field(bits >> 8, 15),
            field(bits >> 4, 7),
        ],
        10 => [
            field(split_count, 63),
            field(bits >> 8, 63),
            field(bits >> 4, 7),
        ],
        _ => [field(bits >> 10, 63), field(bits >> 4, 63), field(bits, 7)],
    };
    [("vmcnt", memory), ("lgkmcnt", lds), ("expcnt", exports)]
}

/// The first parenthesised part of a text, with its parentheses.
fn in_parentheses(text: &str) -> Option<&str> {
    let text = &text[text.find('(')?..];
    let mut depth = 0;
    let end = text.find(|it| {
        depth += i32::from(it == '(') - i32::from(it == ')');
        depth == 0
    })?;
    Some(&text[..=end])
}

/// Evaluates an operand that is a count.
pub(super) fn value(text: &str) -> Option<u32> {
    let value = expression::evaluate(text, Rules::Gas, &|_| None).ok()?;
    value.try_into().ok()
}
