//! Reads a text line by line, with the lines that a backslash continues joined.

use std::borrow::Cow;

use crate::asm::text::split_word;
use crate::source::{Line, Text};

pub(in crate::asm::reader) struct Lines<'a> {
    text: &'a Text,
    /// The line that will be read next.
    pub next: Line,
}

impl<'a> Lines<'a> {
    pub fn new(text: &'a Text) -> Lines<'a> {
        Lines {
            text,
            next: Line::FIRST,
        }
    }

    pub fn has_more(&self) -> bool {
        self.next <= self.text.last_line()
    }

    /// Gives the next line as it is written, and stays where it is.
    pub fn peek(&self) -> &'a str {
        self.text.line(self.next)
    }

    pub fn advance(&mut self) -> &'a str {
        let line = self.peek();
        self.next = self.next.next();
        line
    }

    /// Gives the next line with those that continue it. The result is owned only if there are any.
    pub fn advance_joined(&mut self) -> Cow<'a, str> {
        let mut text = Cow::Borrowed(self.advance());
        while text.ends_with('\\') && self.has_more() {
            let joined = text.to_mut();
            joined.pop();
            joined.push_str(self.advance());
        }
        text
    }
}

/// Reads a line marker such as `# 12 "file" 2`, which names the line after it and that line's file.
pub(in crate::asm::reader) fn line_marker(text: &str) -> Option<(Line, &str)> {
    let (number, rest) = split_word(text.strip_prefix("# ")?);
    let (file, _) = rest.strip_prefix('"')?.rsplit_once('"')?;
    let line = Line::from_number(number.parse().ok()?).unwrap_or(Line::FIRST);
    Some((line, file))
}
