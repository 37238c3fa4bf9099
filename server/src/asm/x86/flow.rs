//! Where control goes after an x86 instruction, told from its text alone.

use crate::asm::flow::Flow;
use crate::asm::text::{is_digits, lowered, split_word, strip_prefix_in_any_case};

/// Says whether a word is a prefix, which belongs to the instruction after it.
fn is_prefix(word: &str) -> bool {
    let word = &*lowered(word);
    matches!(word, "cs" | "ds" | "es" | "fs" | "gs" | "ss")
        || matches!(word, "rep" | "repe" | "repz" | "repne" | "repnz")
        || matches!(word, "lock" | "xacquire" | "xrelease" | "bnd" | "notrack")
        || matches!(word, "data16" | "addr32" | "rex" | "rex64")
        || word.starts_with("rex.")
        || word.starts_with('{') && word.ends_with('}')
}

pub(super) fn is_only_prefixes(text: &str) -> bool {
    may_be_prefix_or_jump(text) && text.split_ascii_whitespace().all(is_prefix)
}

/// The first letter spares most instructions a closer look.
fn may_be_prefix_or_jump(text: &str) -> bool {
    !matches!(
        text.as_bytes().first(),
        Some(b'v' | b'm' | b'p' | b'k' | b'o' | b't')
    )
}

pub(super) fn classify(text: &str) -> (Flow, &str) {
    const NONE: (Flow, &str) = (Flow::Next, "");
    if !may_be_prefix_or_jump(text) {
        return NONE;
    }
    let (mut word, mut operand) = split_word(text);
    while is_prefix(word) {
        (word, operand) = split_word(operand);
    }
    let flow = match &*lowered(word) {
        "jmp" | "jmpq" | "jmpl" | "jmp.d32" => Flow::Jump,
        "call" | "callq" | "calll" => Flow::Call,
        "ret" | "retq" | "retl" | "retn" | "retf" | "iret" | "iretq" | "sysret" | "sysretq" => {
            return (Flow::Return, "");
        }
        "ud2" | "ud2a" | "ud1" | "ud1l" => return (Flow::Stop, ""),
        name if is_loop(name) => Flow::Branch,
        name if name.starts_with('j') => Flow::Branch,
        _ => return NONE,
    };
    for distance in ["short ", "strict ", "near ", "ptr "] {
        let rest = strip_prefix_in_any_case(operand, distance);
        operand = rest.map_or(operand, str::trim_ascii_start);
    }
    let indirect = operand.starts_with(['*', '%']) || operand.ends_with(']');
    if flow == Flow::Jump && (indirect || is_address_register(operand)) {
        return (Flow::IndirectJump, operand);
    }
    (flow, operand)
}

pub(super) fn is_address_register(word: &str) -> bool {
    let word = lowered(word);
    let Some(name) = word.strip_prefix(['r', 'e']) else {
        return false;
    };
    matches!(name, "ax" | "bx" | "cx" | "dx" | "si" | "di" | "bp" | "sp")
        || word.starts_with('r') && is_digits(name)
}

/// GNU as takes a suffix for the size of the counter, as in `loopq`.
fn is_loop(mnemonic: &str) -> bool {
    let name = mnemonic.strip_suffix(['q', 'l']).unwrap_or(mnemonic);
    matches!(name, "loop" | "loope" | "loopz" | "loopne" | "loopnz")
}
