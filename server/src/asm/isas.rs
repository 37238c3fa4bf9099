//! The adapter of each ISA, and short ways to call it.

use super::adapter::Adapter;
use super::flow::{Flow, never_returns};
use super::instruction::{Instruction, Unknown};
use super::syntax::Syntax;
use super::{aarch64, amdgpu, x86};
use crate::config::Isa;

pub(crate) fn adapter_of(isa: Isa) -> &'static Adapter {
    match isa {
        Isa::X86 => &x86::ADAPTER,
        Isa::Aarch64 => &aarch64::ADAPTER,
        Isa::Amdgpu => &amdgpu::ADAPTER,
    }
}

/// Reads one instruction with its prefixes, in any case, free of labels, comments and macros.
/// A branch target is any symbol or number. The result depends on the arguments alone.
pub(crate) fn parse(text: &str, syntax: Syntax) -> Result<Instruction, Unknown> {
    let adapter = adapter_of(syntax.isa());
    let (_, target) = (adapter.flow)(text);
    match is_spelled_for_people(target) {
        true => (adapter.parse)(
            &[&text[..text.len() - target.len()], "target"].concat(),
            syntax,
        ),
        false => (adapter.parse)(text, syntax),
    }
}

/// Says whether the ISA has an instruction of this lower-case name.
pub(crate) fn is_mnemonic(name: &str, isa: Isa) -> bool {
    (adapter_of(isa).is_mnemonic)(name)
}

/// Says where control goes after an instruction, and gives its target, which may be empty.
pub(super) fn flow_of(text: &str, isa: Isa) -> (Flow, &str) {
    match (adapter_of(isa).flow)(text) {
        (Flow::Call, callee) if never_returns(callee) => (Flow::Stop, callee),
        other => other,
    }
}

/// Gives the ISA that has a register of this name.
pub(super) fn isa_of_register(word: &str) -> Option<Isa> {
    let mut isas = [Isa::X86, Isa::Aarch64].into_iter();
    isas.find(|&isa| (adapter_of(isa).is_register)(word))
}

/// Compiler Explorer shows callees as `std::vector<int>::size() const`, and a label may still
/// be a macro, as in `L(loop)`. No assembler reads either.
fn is_spelled_for_people(target: &str) -> bool {
    target.contains("::")
        || target.starts_with(['"', '<'])
        || target.contains('(') && !target.contains('%') && !target.starts_with(['*', '('])
}
