//! A file that is being read: which line is next, and whether a block comment is open.

use std::borrow::Cow;

use super::budget::Budget;
use super::defines::{Defines, Failure};
use crate::asm::Syntax;
use crate::asm::limits::{Limit, MAX_LINE_BYTES};
use crate::asm::reader::format::Format;
use crate::asm::reader::grammar::comments::Comments;
use crate::asm::reader::grammar::lines::Lines;
use crate::asm::text::byte_set;
use crate::config::Dialect;
use crate::source::{Range, Text};

pub(super) struct Cursor<'a> {
    pub lines: Lines<'a>,
    pub comments: Comments,
    /// GAS by itself is the only assembler that continues no line after a backslash.
    joins_lines: bool,
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a Text, format: Format) -> Cursor<'a> {
        Cursor {
            lines: Lines::new(text),
            comments: Comments::new(format),
            joins_lines: format.has_c_preprocessor || !format.is_gas(),
        }
    }

    /// Gives the next line without the blanks around it, and its range.
    pub fn peek_trimmed(&self) -> (&'a str, Range) {
        let line = self.lines.peek().trim_ascii_end();
        let text = line.trim_ascii_start();
        let (start, end) = ((line.len() - text.len()) as u32, line.len() as u32);
        (text, Range::in_line(self.lines.next, start, end))
    }

    pub fn advance(&mut self) -> Cow<'a, str> {
        match self.joins_lines {
            true => self.lines.advance_joined(),
            false => self.lines.advance().into(),
        }
    }

    /// Gives the code with C's macros expanded, if it has any. It reads on where the arguments of a
    /// macro go on in the next line.
    pub fn expand(
        &mut self,
        code: &str,
        defines: &Defines,
        budget: &mut Budget,
    ) -> Result<Option<String>, Limit> {
        let mut code = Cow::Borrowed(code);
        loop {
            match defines.expand(&code, budget) {
                Ok(Cow::Borrowed(_)) => return Ok(None),
                Ok(Cow::Owned(expanded)) => return Ok(Some(expanded)),
                Err(Failure::Past(limit)) => return Err(limit),
                Err(Failure::Unclosed) => {}
            }
            // A line that ends anywhere else is half typed.
            if !code.trim_ascii_end().ends_with([',', '(']) || !self.lines.has_more() {
                return Ok(Some(code.into_owned()));
            }
            budget.spend_on(&code)?;
            let next = self.lines.advance_joined();
            code.to_mut().push_str(&self.comments.strip(&next, false));
        }
    }
}

/// Says whether a trimmed line is one statement, with no label, comment or continuation.
pub(super) fn is_plain(text: &str, format: Format) -> bool {
    let special = match (format.dialect, format.syntax) {
        (Dialect::Masm, _) if format.is_listing => return false,
        (Dialect::Apple, Syntax::Aarch64) => const { &byte_set(b":;/\\%") },
        (_, Syntax::Aarch64) => const { &byte_set(b":;/\\") },
        _ => const { &byte_set(b":;/\\#") },
    };
    // There is no early exit, as most lines are read to their end and a branch a byte is slower.
    let has_special = (text.bytes()).fold(false, |seen, byte| seen | special[usize::from(byte)]);
    text.len() <= MAX_LINE_BYTES && !has_special && !text.starts_with('#')
}
