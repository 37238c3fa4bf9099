//! Machine code to text, for `.inst` and for binaries.
//!
//! Each line of `encodings.txt` is `MASK VALUE TEMPLATE`. In a template, `<64+16:6*-1>` is a sum of a
//! constant and of bit fields (`FIRST_BIT:LENGTH`, times a factor). Register 31 is the stack pointer
//! after a capital `X` or `W`, and the zero register after a small one. `imm` stands for an immediate
//! that is no such sum: a bit mask, a fraction or a name.

use std::cmp::Reverse;
use std::sync::LazyLock;

use super::flow;
use crate::asm::adapter::{NameOf, Reference};
use crate::asm::text::split_word;

const PAGE_BYTES: u64 = 4096;

pub(super) struct Pattern {
    pub mask: u32,
    pub value: u32,
    template: &'static str,
}

/// Those with the most fixed bits first, as they are special cases of others.
pub(super) static PATTERNS: LazyLock<Vec<Pattern>> = LazyLock::new(|| {
    let lines = include_str!("../../../models/aarch64/encodings.txt").lines();
    let mut patterns: Vec<Pattern> = lines.filter_map(Pattern::parse).collect();
    patterns.sort_by_key(|pattern| Reverse(pattern.mask.count_ones()));
    patterns
});

/// The patterns that a word may match, by the word's top byte. A library has millions of words.
static BY_TOP_BYTE: LazyLock<[Vec<&Pattern>; 256]> = LazyLock::new(|| {
    std::array::from_fn(|byte| {
        let may_match = |it: &&Pattern| byte as u32 & it.mask >> 24 == it.value >> 24;
        PATTERNS.iter().filter(may_match).collect()
    })
});

pub(super) fn disassemble(
    bytes: &[u8],
    address: u64,
    name_of: Option<NameOf>,
) -> Option<(String, usize)> {
    let word = bytes.first_chunk()?;
    let (mut text, length) = (text(u32::from_le_bytes(*word))?, word.len());
    if let Some(name_of) = name_of
        && let Some((start, target)) = reference(&text, address)
    {
        text.replace_range(start.., &name_of(Reference { target, length }));
    }
    Some((text, length))
}

/// Finds a last operand that is a distance. It gives where that starts, and where it leads.
fn reference(text: &str, address: u64) -> Option<(usize, u64)> {
    let start = text.rfind('#')?;
    let distance = text[start + 1..].parse().ok()?;
    let is_literal_load =
        |mnemonic: &str| (mnemonic.starts_with("ldr") || mnemonic == "prfm") && !text.contains('[');
    let from = match split_word(text).0 {
        "adrp" => address - address % PAGE_BYTES,
        "adr" => address,
        mnemonic if is_literal_load(mnemonic) || !flow::classify(text).1.is_empty() => address,
        _ => return None,
    };
    Some((start, from.wrapping_add_signed(distance)))
}

/// A stub starts with `adrp x16, page` and `ldr x17, [x16, #offset]`.
pub(super) fn slot_of_stub(stub: &[u8], address: u64) -> Option<u64> {
    let [page, load] = [stub, stub.get(4..)?].map(|it| disassemble(it, address, None));
    let (_, page) = reference(&page?.0, address)?;
    let (load, _) = load?;
    let offset = load
        .strip_prefix("ldr x17, [x16")?
        .trim_matches([',', ' ', '#', ']']);
    Some(page.wrapping_add(offset.parse().unwrap_or(0)))
}

pub(super) fn text(word: u32) -> Option<String> {
    BY_TOP_BYTE[(word >> 24) as usize]
        .iter()
        .find(|pattern| word & pattern.mask == pattern.value)?
        .fill(word)
}

impl Pattern {
    fn parse(line: &'static str) -> Option<Pattern> {
        let mut columns = line.splitn(3, ' ');
        let mut hexadecimal = || u32::from_str_radix(columns.next()?, 16).ok();
        Some(Pattern {
            mask: hexadecimal()?,
            value: hexadecimal()?,
            template: columns.next()?,
        })
    }

    fn fill(&self, word: u32) -> Option<String> {
        let mut text = String::new();
        let mut rest = self.template;
        while let Some((before, hole)) = rest.split_once('<') {
            let (formula, after) = hole.split_once('>')?;
            let value = formula
                .split('+')
                .map(|term| evaluate(term, word))
                .sum::<Option<i64>>()?;
            let (before, letter) = before.split_at(before.len() - 1);
            text += before;
            text += &match (letter, value) {
                ("X", 31) => "sp".into(),
                ("W", 31) => "wsp".into(),
                ("x" | "w", 31) => format!("{letter}zr"),
                ("v" | "z", _) => format!("{letter}{}", value % 32),
                _ => format!("{}{value}", letter.to_lowercase()),
            };
            rest = after;
        }
        Some(text + rest)
    }
}

fn evaluate(term: &str, word: u32) -> Option<i64> {
    let Some((first_bit, rest)) = term.split_once(':') else {
        return term.parse().ok();
    };
    let (length, factor) = rest.split_once('*').unwrap_or((rest, "1"));
    let field = word >> first_bit.parse::<u32>().ok()? & ((1 << length.parse::<u32>().ok()?) - 1);
    i64::from(field).checked_mul(factor.parse().ok()?)
}
