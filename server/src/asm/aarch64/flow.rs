//! Where control goes after an AArch64 instruction, told from its text alone.

use crate::asm::flow::Flow;
use crate::asm::text::{lowered, split_word};

pub(super) fn classify(text: &str) -> (Flow, &str) {
    const NONE: (Flow, &str) = (Flow::Next, "");
    let first = text.as_bytes().first().map(u8::to_ascii_lowercase);
    if !matches!(first, Some(b'b' | b'c' | b't' | b'r' | b'e' | b'u')) {
        return NONE;
    }
    let (word, operands) = split_word(text);
    let flow = match &*lowered(word) {
        "b" | "b.al" | "bal" => Flow::Jump,
        "br" | "braa" | "brab" | "braaz" | "brabz" => Flow::IndirectJump,
        "bl" | "blr" | "blraa" | "blrab" | "blraaz" | "blrabz" => Flow::Call,
        "ret" | "retaa" | "retab" | "eret" => return (Flow::Return, ""),
        "brk" | "udf" => return (Flow::Stop, ""),
        "cbz" | "cbnz" | "tbz" | "tbnz" => {
            let last = operands.rsplit(',').next().unwrap_or(operands);
            return (Flow::Branch, last.trim_ascii_start());
        }
        name if name.starts_with("b.") || name.starts_with("bc.") => Flow::Branch,
        "beq" | "bne" | "bcs" | "bhs" | "bcc" | "blo" | "bmi" | "bpl" | "bvs" | "bvc" | "bhi"
        | "bls" | "bge" | "blt" | "bgt" | "ble" => Flow::Branch,
        _ => return NONE,
    };
    (flow, operands)
}
