//! A text as tokens, with a fingerprint of its code.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::{Deref, Range as Span};
use std::sync::LazyLock;

use regex::Regex;

use super::outline::{self, Function};
use super::tokens::{self, Tokens};
use crate::source::{Line, Position, Range, Text};

/// A text and its tokens, without comments.
#[derive(Debug)]
pub(crate) struct Source {
    tokenised: Tokens,
    /// Definitions outside classes, in file order.
    pub functions: Vec<Function>,
    /// The same for texts that differ only in comments, indentation and blank lines.
    pub fingerprint: u64,
}

impl Deref for Source {
    type Target = Tokens;

    fn deref(&self) -> &Tokens {
        &self.tokenised
    }
}

impl Source {
    pub fn new(text: Text) -> Source {
        let tokenised = tokens::split(text);
        let mut source = Source {
            functions: outline::functions(&tokenised),
            tokenised,
            fingerprint: 0,
        };
        source.fingerprint = source.fingerprint_of(0..source.tokens.len());
        source
    }

    pub fn function_named(&self, name: &str) -> Option<&Function> {
        (self.functions.iter()).find(|function| self.word(function.name) == name)
    }

    /// The functions whose name or body is on a line.
    pub fn functions_on(&self, line: Line) -> impl Iterator<Item = &Function> {
        let later = (self.functions).partition_point(|found| self.tokens[found.close].line < line);
        let functions = self.functions[later..].iter();
        functions.take_while(move |function| self.tokens[function.name].line <= line)
    }

    /// The index of the token that `token_at` gives.
    pub fn token_near(&self, position: Position) -> usize {
        self.token_from(self.token_at(position).start)
    }

    /// The first token that ends after a position.
    pub fn token_from(&self, position: Position) -> usize {
        (self.tokens).partition_point(|token| token.range().end <= position)
    }

    /// The token at a position, or the one that it follows, as a missing semicolon's does.
    pub fn token_at(&self, position: Position) -> Range {
        let at = self.token_from(position);
        let range = |index: usize| self.tokens.get(index).map(|token| token.range());
        let here = range(at).filter(|range| range.start.line == position.line);
        let before = || range(at.checked_sub(1)?).filter(|range| range.end == position);
        here.or_else(before).unwrap_or(Range::at(position))
    }

    pub fn line_range(&self, line: Line) -> Option<Range> {
        let start = self.tokens.partition_point(|token| token.line < line);
        let end = self.tokens.partition_point(|token| token.line <= line);
        let tokens = &self.tokens[start..end];
        Some(Range {
            start: tokens.first()?.range().start,
            end: tokens.last()?.range().end,
        })
    }

    /// Like `line_range`, with the start of the line where it has no token.
    pub fn whole_line(&self, line: Line) -> Range {
        (self.line_range(line)).unwrap_or(Range::in_line(line, 0, 0))
    }

    /// The tokens of each preprocessor directive, from its `#`.
    pub fn directives(&self) -> impl Iterator<Item = Span<usize>> {
        let starts = (0..self.tokens.len()).filter(|&index| self.tokens[index].starts_directive);
        starts.map(|start| {
            let rest = self.tokens[start + 1..].iter();
            let length = rest.take_while(|token| token.in_directive && !token.starts_directive);
            start..start + 1 + length.count()
        })
    }

    pub fn fingerprint_of(&self, tokens: Span<usize>) -> u64 {
        let mut hasher = DefaultHasher::new();
        for index in tokens.clone() {
            let token = &self.tokens[index];
            let previous = (index > tokens.start).then(|| &self.tokens[index - 1]);
            let starts_line = previous.is_none_or(|previous| previous.line != token.line);
            let is_joined = previous.is_some_and(|previous| {
                let is_bracket = |index| ",;(){}[]".contains(self.word(index));
                let spacing_matters = !is_bracket(index - 1) && !is_bracket(index)
                    || token.in_directive && self.word(index) == "(";
                spacing_matters && previous.span().end == token.span().start
            });
            let flags = [
                starts_line,
                is_joined,
                token.in_directive,
                token.starts_directive,
            ];
            hasher.write(self.word(index).as_bytes());
            hasher.write_u8(
                flags
                    .iter()
                    .fold(0xF, |bits, &flag| bits << 1 | u8::from(flag)),
            );
        }
        hasher.finish()
    }

    /// The fingerprint, made to change when code moves to another line.
    pub fn fingerprint_with_lines(&self) -> u64 {
        let lines: Vec<Line> = self.tokens.iter().map(|token| token.line).collect();
        hash(&(self.fingerprint, lines))
    }

    /// The text for a compiler: blanks in place of `dropped` tokens, and of `#line` directives,
    /// which would make it report other lines than the editor shows.
    pub fn for_compiler(&self, dropped: impl IntoIterator<Item = usize>) -> Text {
        let renumbers = |directive: &Span<usize>| {
            let name = self.word(directive.start + 1);
            name == "line" || name.starts_with(|first: char| first.is_ascii_digit())
        };
        let renumbering = self.directives().filter(renumbers).flatten();
        let mut dropped = dropped.into_iter().chain(renumbering).peekable();
        if dropped.peek().is_none() {
            return self.text.clone();
        }
        let mut bytes = self.text.as_bytes().to_vec();
        for index in dropped {
            let token = bytes[self.tokens[index].span()].iter_mut();
            token
                .filter(|byte| !b"\r\n".contains(byte))
                .for_each(|byte| *byte = b' ');
        }
        Text::decode(&bytes)
    }
}

/// Whether a text's code may depend on the numbers of its lines.
pub(crate) fn mentions_line_numbers(text: &str) -> bool {
    static WORDS: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?-u:\b)(__LINE__|__builtin_LINE|assert)(?-u:\b)")
            .expect("the pattern is valid")
    });
    WORDS.is_match(text)
}

pub(crate) fn hash(value: &(impl Hash + ?Sized)) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn same(left: &str, right: &str) -> bool {
        Source::new(left.into()).fingerprint == Source::new(right.into()).fingerprint
    }

    #[test]
    fn comments_and_blank_lines_do_not_count() {
        let plain = "#define A 1\nf(a, b);\ng();";
        assert!(same(
            plain,
            "// x\n\n#define A 1 /* y\n */\n  f(a /* z */, b); // \"\ng();\n"
        ));
        assert!(same(plain, &plain.replace('\n', "\r\n")));
    }

    #[test]
    fn what_only_looks_like_a_comment_or_a_blank_counts() {
        for (left, right) in [
            ("s = \"// a\";", "s = \"// b\";"),
            ("s = R\"x(\n)\" // a\n)x\";", "s = R\"x(\n)\" // b\n)x\";"),
            ("n = 1'0; c = '\"'; // \"\nx", "n = 1'0; c = '\"'; // \"\ny"),
            ("a++ + b", "a+ ++b"),
            ("#define F(x) x", "#define F (x) x"),
            ("// a\nx;", "// a\\\nx;"),
            ("#define A \\\nx", "#define A\nx"),
            ("x; /* a */", "x; /* a"),
        ] {
            assert!(!same(left, right), "{left:?} and {right:?}");
        }
    }

    #[test]
    fn line_directives_are_blanked() {
        let source = Source::new("#line 9 \"é\"\n# 3\nx".into());
        assert_eq!(&*source.for_compiler([]), "            \n   \nx");
    }
}
