//! The adapter for AMD's GPUs, from GCN to RDNA, in the syntax of LLVM's assembler.
//!
//! The reader treats this ISA as it does any other. But a GPU has no ports or instruction forms, so
//! its statements become an `Instruction` of their own, and a program becomes `Code`.

mod blocks;
mod code;
mod counters;
mod instruction;
mod liveness;
mod operation;
mod registers;
mod roles;
#[cfg(test)]
mod tests;
mod waits;
mod words;

pub(crate) use code::Code;
pub(crate) use counters::Counter;
pub(crate) use instruction::Instruction;
pub(crate) use liveness::Live;
pub(crate) use operation::{Access, Element, Matrix, Operation, Rate, Space};
pub(crate) use registers::{Bank, REGISTERS};

use super::adapter::{Adapter, MarkerConvention};
use super::flow::Flow;
use super::text::{lowered, split_register_number, split_word};
use super::{Syntax, Unknown};

pub(super) static ADAPTER: Adapter = Adapter {
    parse: |_, _| Err(Unknown("no CPU runs the code of a GPU".into())),
    flow,
    is_mnemonic: |name| Operation::named(name).is_some(),
    is_register: |word| {
        matches!(
            split_register_number(&lowered(word)),
            ("v" | "s" | "a", true)
        )
    },
    is_only_prefixes: |_| false,
    is_only_prefix_bytes: |_| false,
    disassemble: |_, _, _| None,
    slot_of_stub: |_, _| None,
    call_bytes: &[],
    disassembly_syntax: Syntax::Amdgpu,
    instruction_bytes: None,
    word_bytes: 2,
    c_macros: &["__AMDGCN__ 1", "__AMDGPU__ 1"],
    marker: MarkerConvention::NONE,
};

fn flow(text: &str) -> (Flow, &str) {
    let (mnemonic, operands) = split_word(text);
    let last_operand = operands.rsplit(',').next().unwrap_or(operands).trim_ascii();
    match &*lowered(mnemonic) {
        "s_branch" => (Flow::Jump, last_operand),
        "s_cbranch_join" | "s_cbranch_g_fork" => (Flow::Next, ""),
        name if name.starts_with("s_cbranch_") => (Flow::Branch, last_operand),
        name if name.starts_with("s_endpgm") || name == "s_code_end" => (Flow::Stop, ""),
        "s_setpc_b64" | "s_rfe_b64" => (Flow::Return, ""),
        "s_swappc_b64" | "s_call_b64" => (Flow::Call, ""),
        _ => (Flow::Next, ""),
    }
}

/// The symbols by which the assembler tells a file its GPU: 9, 0 and 10 for `gfx90a`.
pub(super) fn version_symbols(target: &str) -> Option<[(&'static str, u32); 6]> {
    let digits = target.split(':').next()?.strip_prefix("gfx")?;
    let (major, rest) = digits.split_at_checked(digits.len().checked_sub(2)?)?;
    let (major, rest) = (major.parse().ok()?, u32::from_str_radix(rest, 16).ok()?);
    let (minor, stepping) = (rest / 16, rest % 16);
    Some([
        (".amdgcn.gfx_generation_number", major),
        (".amdgcn.gfx_generation_minor", minor),
        (".amdgcn.gfx_generation_stepping", stepping),
        (".option.machine_version_major", major),
        (".option.machine_version_minor", minor),
        (".option.machine_version_stepping", stepping),
    ])
}
