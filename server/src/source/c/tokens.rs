//! The preprocessor's tokens, with each punctuation mark on its own.

use crate::source::{Line, Range, Text};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Token {
    start: u32,
    length: u32,
    pub line: Line,
    column: u32,
    pub in_directive: bool,
    pub starts_directive: bool,
}

impl Token {
    pub fn span(&self) -> std::ops::Range<usize> {
        self.start as usize..(self.start + self.length) as usize
    }

    pub fn range(&self) -> Range {
        Range::in_line(self.line, self.column, self.column + self.length)
    }
}

/// A text and its tokens, without comments.
#[derive(Debug)]
pub(crate) struct Tokens {
    pub text: Text,
    pub tokens: Vec<Token>,
}

impl Tokens {
    /// A token's text. It is empty past the end.
    pub fn word(&self, index: usize) -> &str {
        let token = self.tokens.get(index);
        token.map_or("", |token| &self.text[token.span()])
    }

    pub fn is_identifier(&self, index: usize) -> bool {
        let first = self.word(index).bytes().next();
        first.is_some_and(|byte| is_word_byte(byte) && !byte.is_ascii_digit())
    }
}

pub(super) fn split(text: Text) -> Tokens {
    let mut tokens = Vec::new();
    let (mut at, mut starts_line, mut in_directive) = (0, true, false);
    while at < text.len() {
        let rest = &text.as_bytes()[at..];
        if matches!(rest[0], b'\n' | b'\r') {
            (starts_line, in_directive) = (true, false);
        }
        if let Some(length) = blank_length(rest) {
            at += length;
            continue;
        }
        let starts_directive = starts_line && rest[0] == b'#';
        (starts_line, in_directive) = (false, in_directive || starts_directive);
        let (length, position) = (token_length(rest), text.position(at));
        tokens.push(Token {
            start: at as u32,
            length: length as u32,
            line: position.line,
            column: position.column,
            in_directive,
            starts_directive,
        });
        at += length + splice_length(rest).map_or(0, |splice| splice - 1);
    }
    Tokens { text, tokens }
}

/// Of white space or a comment. A comment that never ends is an error, and so a token.
fn blank_length(rest: &[u8]) -> Option<usize> {
    match rest {
        [b'/', b'*', body @ ..] => Some(memchr::memmem::find(body, b"*/")? + 4),
        [b'/', b'/', ..] => Some(line_length(rest, None)),
        [first, ..] if first.is_ascii_whitespace() => Some(1),
        _ => None,
    }
}

/// Of a backslash and the line end that it hides.
fn splice_length(rest: &[u8]) -> Option<usize> {
    let after = rest.strip_prefix(b"\\")?;
    let blanks = after
        .iter()
        .take_while(|byte| b" \t".contains(byte))
        .count();
    match after[blanks..] {
        [b'\r', b'\n', ..] => Some(blanks + 3),
        [b'\r' | b'\n', ..] => Some(blanks + 2),
        _ => None,
    }
}

/// Up to the line's end, or past the closing `quote` if that comes first.
fn line_length(rest: &[u8], quote: Option<u8>) -> usize {
    let mut at = 1;
    while let Some(&byte) = rest.get(at).filter(|byte| !b"\r\n".contains(byte)) {
        let escape = if byte == b'\\' && quote.is_some() {
            2
        } else {
            1
        };
        at += splice_length(&rest[at..]).unwrap_or(escape);
        if Some(byte) == quote {
            break;
        }
    }
    at.min(rest.len())
}

fn token_length(rest: &[u8]) -> usize {
    match rest {
        [b'/', b'*', ..] => rest.len(),
        [quote @ (b'"' | b'\''), ..] => line_length(rest, Some(*quote)),
        [b'0'..=b'9', ..] => {
            let goes_on = |pair: &&[u8]| match pair {
                [_, b'\''] | [_, b'.'] => true,
                _ => is_word_byte(pair[1]),
            };
            1 + rest.windows(2).take_while(goes_on).count()
        }
        [first, ..] if is_word_byte(*first) => {
            let length = rest.iter().take_while(|&&byte| is_word_byte(byte)).count();
            let may_be_raw = matches!(&rest[..length], b"R" | b"LR" | b"uR" | b"UR" | b"u8R");
            let raw = may_be_raw.then(|| raw_string_length(&rest[length..]));
            length + raw.flatten().unwrap_or(0)
        }
        _ => 1,
    }
}

fn raw_string_length(rest: &[u8]) -> Option<usize> {
    let inside = rest.strip_prefix(b"\"")?;
    let delimiter = &inside[..inside.iter().take(17).position(|&byte| byte == b'(')?];
    let end = [b")", delimiter, b"\""].concat();
    Some(memchr::memmem::find(rest, &end).map_or(rest.len(), |at| at + end.len()))
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_$".contains(&byte) || !byte.is_ascii()
}
