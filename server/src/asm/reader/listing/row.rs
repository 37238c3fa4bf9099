//! The parts of one line of a listing.

use crate::asm::text::{is_digits, split_while, split_word, starts_with_digit};

pub(crate) enum Row<'a> {
    Section,
    /// `0000000000001180 <kernel>:`
    Symbol {
        name: &'a str,
        is_unaddressed: bool,
    },
    /// `<L0>:`, from llvm-objdump's `--symbolize-operands`.
    Label(&'a str),
    Instruction {
        address: u64,
        text: &'a str,
        /// More than a number and a colon, which could be a label of GAS, comes before the text.
        is_decorated: bool,
    },
    /// Source code, or an instruction that perf shows without its address.
    Other(&'a str),
}

pub(in crate::asm::reader) fn is_perf_heading(line: &str) -> bool {
    let (word, _) = split_while(line.trim_ascii_start(), |byte| byte.is_ascii_alphabetic());
    matches!(word, "Percent" | "Samples" | "Period")
}

pub(super) fn is_perf_line(line: &str) -> bool {
    is_perf_heading(line) || !line.is_ascii() && line.contains(['│', '↑', '↓'])
}

pub(super) fn is_local_label(name: &str) -> bool {
    name.strip_prefix('L').is_some_and(is_digits)
}

/// Wrapped bytes leave no text, and relocations and literal pools have addresses too.
pub(super) fn is_instruction(text: &str) -> bool {
    let is_data = text.starts_with('.') && !text.starts_with(".inst");
    !(text.is_empty() || text.starts_with("R_") || text.contains("_RELOC_") || is_data)
}

pub(crate) fn row(line: &str) -> Row<'_> {
    let text = without_margin(line);
    let has_margin = text.len() < line.trim_ascii_start().len();
    if text.contains("Disassembly of section") {
        return Row::Section;
    }
    if let Some(name) = text.strip_prefix("Dump of assembler code for function ") {
        let name = name.trim_ascii_end().trim_end_matches(':');
        return Row::Symbol {
            name,
            is_unaddressed: false,
        };
    }
    if let Some((before, name)) = text
        .trim_ascii_end()
        .strip_suffix(">:")
        .and_then(|it| it.split_once('<'))
        && before
            .split_ascii_whitespace()
            .all(|it| hexadecimal(it).is_some())
    {
        let is_unaddressed = before.is_empty();
        return match is_unaddressed && is_local_label(name) {
            true => Row::Label(name),
            false => Row::Symbol {
                name,
                is_unaddressed,
            },
        };
    }
    // lldb writes `a.out[0x1000]` for a program that is not running.
    let (word, _) = split_word(text);
    let start = word.find("[0x").map_or(0, |at| at + 1);
    let (digits, rest) = split_while(&text[start..], |byte| byte.is_ascii_alphanumeric());
    let rest = rest.strip_prefix(']').unwrap_or(rest);
    let after_symbol = rest.strip_prefix(" <").and_then(|rest| {
        let (_, after) = rest.split_once(">:").or_else(|| rest.split_once("> "))?;
        Some(after)
    });
    let is_long = digits.len() >= 6 && rest.starts_with([' ', '\t']) && starts_with_digit(digits);
    let code = after_symbol
        .or(rest.strip_prefix(':'))
        .or(is_long.then_some(rest));
    let Some((address, code)) = hexadecimal(digits).zip(code) else {
        return Row::Other(text);
    };
    let code = without_arrows(code);
    let instruction = without_arrows(without_bytes(code));
    Row::Instruction {
        address,
        text: without_comment(instruction),
        is_decorated: has_margin
            || instruction.len() < code.len()
            || digits.len() >= 6
            || after_symbol.is_some()
            || instruction.contains(" <"),
    }
}

pub(in crate::asm::reader) fn has_address(line: &str) -> bool {
    let (word, _) = split_word(line.trim_ascii_start());
    word.strip_suffix(':').and_then(hexadecimal).is_some()
}

/// A line of `objdump --no-addresses`: how many bytes of machine code it shows, and its text.
pub(in crate::asm::reader) fn unaddressed(line: &str) -> Option<(usize, &str)> {
    let code = line.trim_start_matches(' ');
    let code = without_arrows(code.strip_prefix('\t').unwrap_or(code));
    let text = without_bytes(code);
    let digits = code[..code.len() - text.len()]
        .bytes()
        .filter(u8::is_ascii_hexdigit);
    let is_indented = line.starts_with([' ', '\t']) && line.contains('\t');
    let (bytes, code) = (digits.count() / 2, without_comment(text));
    let is_source_code = text.trim_ascii_end().ends_with([';', '{']) || code.contains('=');
    (is_indented && (bytes > 0 || !is_source_code)).then_some((bytes, code))
}

/// Without perf's percentages, counts and rule, and a debugger's pointer.
fn without_margin(line: &str) -> &str {
    let mut text = line.trim_ascii_start();
    loop {
        let (number, rest) = split_while(text, |byte| matches!(byte, b'0'..=b'9' | b'.' | b','));
        let is_share = number.len() >= 4 && number.contains(['.', ',']);
        let is_count = !number.is_empty() && rest.starts_with(" :");
        if !is_share && !is_count {
            break;
        }
        text = rest.trim_start_matches(['%', ' ', '\t']);
    }
    let text = text.strip_prefix([':', '|']).unwrap_or(text);
    without_arrows(text.strip_prefix("=>").unwrap_or(text))
}

/// Without the jump arrows that perf and `objdump --visualize-jumps` draw.
fn without_arrows(text: &str) -> &str {
    text.trim_start_matches(|it: char| {
        matches!(
            it,
            ' ' | '\t' | '/' | '\\' | '|' | '-' | '+' | '>' | ',' | '\'' | '←'..='◿'
        )
    })
}

/// Without the machine code: x86's bytes, or the words of other ISAs.
fn without_bytes(mut text: &str) -> &str {
    loop {
        let (word, rest) = split_word(text);
        let is_code =
            matches!(word.len(), 2 | 4 | 8) && word.bytes().all(|it| it.is_ascii_hexdigit());
        // `addb`, `fadd` and `dc zva, x0` are no numbers.
        let is_mnemonic = word.len() == 4 && word.bytes().all(|it| it.is_ascii_alphabetic())
            || word.eq_ignore_ascii_case("dc") && split_word(rest).0.ends_with(',');
        if !is_code || is_mnemonic {
            return text;
        }
        text = rest;
    }
}

/// `# 4010 <table>` is a comment, and `#16` is an operand of AArch64.
pub(super) fn without_comment(text: &str) -> &str {
    let bytes = text.as_bytes();
    let starts_comment = |&at: &usize| {
        matches!(
            bytes[at..],
            [b';', ..] | [b'/', b'/', ..] | [b'#', b' ' | b'#', ..]
        )
    };
    let end = memchr::memchr3_iter(b';', b'/', b'#', bytes).find(starts_comment);
    text[..end.unwrap_or(text.len())].trim_ascii_end()
}

/// The instruction, and the name in its `<kernel+0x4>`.
pub(in crate::asm::reader) fn split_symbol(text: &str) -> (&str, &str) {
    match text.split_once('<') {
        Some((text, symbol)) if symbol.ends_with('>') => {
            (text.trim_ascii_end(), &symbol[..symbol.len() - 1])
        }
        _ => (text, ""),
    }
}

pub(super) fn hexadecimal(word: &str) -> Option<u64> {
    let digits = word.trim_start_matches('#').trim_end_matches(['h', 'H']);
    let digits = digits
        .strip_prefix("0x")
        .or(digits.strip_prefix("0X"))
        .unwrap_or(digits);
    u64::from_str_radix(digits, 16).ok()
}

/// The length of the offset and bytes that start a line of MSVC's `.cod` listings.
pub(in crate::asm::reader) fn machine_code_length(line: &str) -> usize {
    let is_hexadecimal = |word: &str| {
        word.bytes()
            .all(|it| matches!(it, b'0'..=b'9' | b'a'..=b'f'))
    };
    let mut rest = line.trim_ascii_start();
    loop {
        let (word, after) = split_word(rest);
        if !(matches!(word.len(), 2 | 5 | 8) && is_hexadecimal(word)) {
            return line.len() - rest.len();
        }
        rest = after;
    }
}
