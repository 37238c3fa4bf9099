//! The signs of the ISAs and dialects that we do not read.

use crate::asm::reader::format::Foreign;
use crate::asm::text::{has_word, is_digits, split_word};

/// `line` has no blanks around it.
pub(super) fn foreign_dialect(line: &str) -> Option<Foreign> {
    let (first, rest) = split_word(line);
    // m4 quotes with `these', or in Nettle with <these>.
    let calls_m4 = ["include(", "define(", "ifdef(", "ifelse(", "changequote("].iter();
    let is_m4_call = calls_m4
        .filter_map(|call| line.strip_prefix(call))
        .any(|it| it.contains(['`', '<']));
    match first {
        "TEXT" | "DATA" | "GLOBL" if rest.contains("(SB)") => Some(Foreign::Go),
        _ if first == "dnl" || is_m4_call => Some(Foreign::M4),
        _ => None,
    }
}

/// Many ISAs have `r0` to `r7`, and neither of ours does.
pub(super) fn has_foreign_register(operands: &str) -> bool {
    let is_low = |word: &str| matches!(word.as_bytes(), [b'r', b'0'..=b'7']);
    let is_aarch64 = |word: &str| word.strip_prefix(['x', 'w']).is_some_and(is_digits);
    has_word(operands, is_low) && !has_word(operands, is_aarch64) && !operands.contains("\\r")
}

pub(super) fn foreign_mnemonic(mnemonic: &str) -> Option<&'static str> {
    Some(match mnemonic {
        "addiw" | "slli" | "srli" | "srai" | "auipc" | "mv" | "vsetvli" | "vsetivli" => "RISC-V",
        "addi" | "lw" | "sw" | "sd" | "ld" | "lbu" | "lui" | "li" | "bnez" | "beqz" | "bltu"
        | "jal" | "jalr" | "fsd" | "flw" | "fsw" => "RISC-V or a similar ISA",
        "addiu" | "daddiu" | "addu" => "MIPS",
        "lwz" | "stwu" | "stdu" | "mflr" | "mtctr" | "bdnz" | "cmpwi" => "PowerPC",
        "bx" | "blx" | "vldr" | "vstr" | "stmdb" | "ldmia" => "32-bit Arm",
        "ldi" | "rjmp" | "rcall" | "brne" => "AVR",
        "local.get" | "i32.const" => "WebAssembly",
        _ if mnemonic.starts_with('v') && mnemonic.contains(".f32") => "32-bit Arm",
        _ if mnemonic.starts_with("vld1.") || mnemonic.starts_with("vst1.") => "32-bit Arm",
        _ => return None,
    })
}
