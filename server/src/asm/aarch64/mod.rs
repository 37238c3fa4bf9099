//! The adapter for AArch64, in GNU and Apple syntax.
//!
//! A statement's operands give a key such as `fmla v.2d,v.2d,v.d[#]`, and the form with that key says
//! what each operand does. Whether an immediate fits its field is left to the assembler.

mod aliases;
mod decode;
mod details;
mod effects;
mod flow;
mod lookup;
mod operand;
mod register;
mod statement;
mod sums;
#[cfg(test)]
mod tests;
mod value;

use super::adapter::{Adapter, MarkerConvention, RegisterDuty};
use super::text::{lowered, split_register_number};
use super::{Instruction, Syntax, Unknown};
use statement::{Statement, split_mnemonic, split_operands};

pub(super) static ADAPTER: Adapter = Adapter {
    parse: |text, _| parse(text),
    flow: flow::classify,
    is_mnemonic,
    is_register,
    is_only_prefixes: |_| false,
    is_only_prefix_bytes: |_| false,
    disassemble: decode::disassemble,
    slot_of_stub: decode::slot_of_stub,
    call_bytes: &[4],
    disassembly_syntax: Syntax::Aarch64,
    instruction_bytes: Some(4),
    word_bytes: 4,
    c_macros: &["__aarch64__ 1", "__AARCH64EL__ 1", "__ARM_NEON 1"],
    marker: MarkerConvention {
        register: "x1",
        other_width: "w1",
        words_that_use_it: &["x1", "w1"],
        duty: RegisterDuty::Argument,
        signature: &[213, 3, 32, 31],
        signature_texts: &["fnmadd s21, s30, s0, s0"],
    },
};

fn parse(text: &str) -> Result<Instruction, Unknown> {
    let text = text.trim().to_ascii_lowercase();
    let (word, operands) = split_operands(&text);
    if !is_mnemonic(word) {
        return Err(lookup::no_mnemonic(word));
    }
    let (form, statement) = lookup::resolve(Statement::parse(word, operands)?)?;
    effects::instruction(form, &statement)
}

fn is_mnemonic(name: &str) -> bool {
    let (mnemonic, _) = split_mnemonic(name);
    lookup::forms().with_mnemonic(mnemonic).next().is_some() || aliases::is_alias(mnemonic)
}

fn is_register(word: &str) -> bool {
    matches!(
        split_register_number(&lowered(word)),
        ("x" | "w" | "v" | "z" | "q" | "d" | "s", true) | ("xzr" | "wzr", _)
    )
}
