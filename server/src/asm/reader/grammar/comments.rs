//! Where a line's comments are, and where its statements end.

use std::borrow::Cow;

use super::labels::split_label;
use crate::asm::reader::format::Format;
use crate::asm::text::{byte_set, string_end};
use crate::asm::{self, Isa, Syntax};
use crate::config::Dialect;

/// Reads lines in order, as a block comment spans several.
pub(in crate::asm::reader) struct Comments {
    format: Format,
    in_block: bool,
}

impl Comments {
    pub fn new(format: Format) -> Comments {
        Comments {
            format,
            in_block: false,
        }
    }

    pub fn in_block(&self) -> bool {
        self.in_block
    }

    /// The line without its comments, with every other byte in its column. In a directive of the C
    /// preprocessor only C's comments count.
    pub fn strip<'a>(&mut self, line: &'a str, is_c_directive: bool) -> Cow<'a, str> {
        let bytes = line.as_bytes();
        let mut code = Cow::Borrowed("");
        let (mut copied, mut at) = (0, 0);
        loop {
            if self.in_block {
                let Some(length) = line[at..].find("*/") else {
                    return code;
                };
                self.in_block = false;
                at += length + 2;
                code.to_mut().extend(std::iter::repeat_n(' ', at - copied));
                copied = at;
            }
            const SPECIAL: [bool; 256] = byte_set(b"\"'/#;");
            let skipped = bytes[at..].iter().position(|&it| SPECIAL[usize::from(it)]);
            at = skipped.map_or(bytes.len(), |skipped| at + skipped);
            let ends = match bytes[at..] {
                [] => true,
                [b'/', b'/', ..] => self.format.is_gas(),
                [b'/', b'*', ..] if self.format.is_gas() => {
                    self.in_block = true;
                    true
                }
                [b'#', ..] => !is_c_directive && self.is_hash_comment(&line[..at]),
                [b';', ..] => !is_c_directive && self.is_semicolon_comment(&line[at + 1..]),
                _ => false,
            };
            if !ends {
                at = token_end(bytes, at, self.format.is_gas());
                continue;
            }
            code += &line[copied..at];
            if !self.in_block {
                return code;
            }
            copied = at;
            at += 2;
        }
    }

    fn is_hash_comment(&self, before: &str) -> bool {
        match self.format.syntax.isa() {
            Isa::X86 if self.format.is_gas() => true,
            Isa::X86 => before.is_empty() || before.ends_with([' ', '\t']),
            Isa::Aarch64 | Isa::Amdgpu => {
                before.trim_ascii().is_empty() || before.trim_ascii().ends_with(':')
            }
        }
    }

    fn is_semicolon_comment(&self, after: &str) -> bool {
        match self.format.dialect {
            _ if self.format.syntax == Syntax::Amdgpu => true,
            Dialect::Gas | Dialect::Intel => self.format.is_bare && !self.is_statement(after),
            Dialect::Apple => self.format.syntax == Syntax::Aarch64,
            Dialect::Nasm | Dialect::Masm | Dialect::Listing => true,
        }
    }

    /// A snippet with no directive may come from any assembler, so what follows its semicolon tells
    /// whether that starts a comment.
    fn is_statement(&self, text: &str) -> bool {
        let text = text.split(';').next().unwrap_or(text);
        let comment = match self.format.syntax.isa() {
            Isa::X86 => "#",
            Isa::Aarch64 | Isa::Amdgpu => "//",
        };
        let text = text.split(comment).next().unwrap_or(text).trim_ascii();
        let text = split_label(text).map_or(text, |(_, rest)| rest);
        text.starts_with('.') || asm::parse(text, self.format.syntax).is_ok()
    }
}

/// The offset after the string, character constant or plain byte at `start`.
fn token_end(bytes: &[u8], start: usize, is_gas: bool) -> usize {
    match bytes[start..] {
        [b'"', ..] => string_end(bytes, start),
        // GAS's character constants need no closing quote.
        [b'\'', b'\\', _, b'\'', ..] if is_gas => start + 4,
        [b'\'', _, b'\'', ..] if is_gas => start + 3,
        [b'\'', b'#' | b';' | b'"', ..] if is_gas => start + 2,
        [b'\'', ..] if !is_gas => string_end(bytes, start),
        _ => start + 1,
    }
}

/// The statements of a line that is free of comments, with their offsets.
pub(in crate::asm::reader) fn statements(
    code: &str,
    format: Format,
) -> impl Iterator<Item = (usize, &str)> {
    let separator = match (format.dialect, format.syntax) {
        (Dialect::Apple, Syntax::Aarch64) => "%%",
        _ => ";",
    };
    let bytes = code.as_bytes();
    let is_single = !format.is_gas() || memchr::memchr(separator.as_bytes()[0], bytes).is_none();
    let mut start = 0;
    std::iter::from_fn(move || {
        let rest = code.get(start..)?;
        let mut end = if is_single { bytes.len() } else { start };
        while end < bytes.len() && !bytes[end..].starts_with(separator.as_bytes()) {
            end = token_end(bytes, end, true);
        }
        let statement = rest[..end - start].trim_ascii_start();
        start = end + separator.len();
        Some((end - statement.len(), statement.trim_ascii_end()))
    })
    .filter(|(_, statement)| !statement.is_empty())
}
