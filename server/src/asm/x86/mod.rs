//! The adapter for x86-64: AT&T, Intel and NASM text to a form and its effects.

mod candidates;
mod decode;
mod effects;
pub(crate) mod encode;
mod expression;
mod flow;
mod length;
mod matching;
mod mnemonic;
mod operand;
mod register;
pub mod sample;
mod statement;
mod sums;
#[cfg(test)]
mod tests;

use super::adapter::{Adapter, MarkerConvention, RegisterDuty};
use super::text::{lowered, split_register_number};
use super::{Instruction, Syntax, Unknown};
use statement::Statement;

pub(super) static ADAPTER: Adapter = Adapter {
    parse,
    flow: flow::classify,
    is_mnemonic,
    is_register,
    is_only_prefixes: flow::is_only_prefixes,
    is_only_prefix_bytes,
    disassemble: decode::disassemble,
    slot_of_stub: decode::slot_of_stub,
    call_bytes: &[5, 6],
    disassembly_syntax: Syntax::Intel,
    instruction_bytes: None,
    word_bytes: 2,
    c_macros: &["__x86_64__ 1", "__x86_64 1", "__amd64__ 1", "__SSE2__ 1"],
    marker: MarkerConvention {
        register: "ebx",
        other_width: "rbx",
        words_that_use_it: &[
            "rbx",
            "ebx",
            "bx",
            "bl",
            "bh",
            "cpuid",
            "cmpxchg8b",
            "cmpxchg16b",
            "xlat",
            "xlatb",
        ],
        duty: RegisterDuty::CalleeSaved,
        signature: &[100, 103, 144],
        signature_texts: &["fs addr32 nop", "addr32 fs nop"],
    },
};

/// The processor refuses an instruction that is longer than this many bytes.
const LONGEST_INSTRUCTION: usize = 15;

fn parse(text: &str, syntax: Syntax) -> Result<Instruction, Unknown> {
    let statement = Statement::parse(text, syntax).map_err(Unknown)?;
    let (form, operands) = matching::find(&statement, syntax).map_err(Unknown)?;
    Ok(effects::instruction(form, &operands, &statement))
}

fn is_mnemonic(name: &str) -> bool {
    statement::is_prefix(name) || !mnemonic::readings(name, Syntax::Att).is_empty()
}

fn is_register(word: &str) -> bool {
    let word = lowered(word);
    match split_register_number(&word) {
        ("xmm" | "ymm" | "zmm" | "mm", true) => true,
        ("rip" | "al" | "cl" | "dl" | "bl" | "ax" | "cx" | "dx" | "bx" | "st", _) => true,
        _ => flow::is_address_register(word.strip_suffix(['d', 'w', 'b']).unwrap_or(&word)),
    }
}

/// These are the segment, REX, size and repeat prefixes.
fn is_only_prefix_bytes(bytes: &[u8]) -> bool {
    let is_prefix = |byte: &u8| matches!(byte, 0x26 | 0x2e | 0x36 | 0x3e | 0x40..=0x4f | 0x64..=0x67 | 0xf2 | 0xf3);
    bytes.len() < LONGEST_INSTRUCTION && bytes.iter().all(is_prefix)
}
