//! The loops of C, C++ and Rust, found among their tokens.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::written::WrittenLoop;
use crate::source::c::Source;
use crate::source::{Position, Range, Text};

/// Statements without braces nest no deeper than this in real code. It keeps the work linear.
const MOST_HEADS: usize = 64;

struct Tokens<'a> {
    source: &'a Source,
    closing: Vec<usize>,
}

/// For each token that opens a bracket, this gives the one that closes it. Any other token, and a
/// bracket that stays open, gives itself.
pub(crate) fn closing_brackets(source: &Source) -> Vec<usize> {
    let mut closing = Vec::from_iter(0..source.tokens.len());
    let mut open = Vec::new();
    for (index, token) in source.tokens.iter().enumerate() {
        match source.word(index) {
            _ if token.in_directive => {}
            "(" | "[" | "{" => open.push(index),
            ")" | "]" | "}" => open.pop().into_iter().for_each(|it| closing[it] = index),
            _ => {}
        }
    }
    closing
}

pub(crate) fn loops_of_c(text: &Text) -> Vec<WrittenLoop> {
    let source = Source::new(text.clone());
    let tokens = Tokens::new(&source);
    let mut loops = Vec::new();
    let mut tails = Vec::new();
    for first in (0..source.tokens.len()).filter(|&it| !source.tokens[it].in_directive) {
        match (source.word(first), source.word(first + 1)) {
            ("for" | "while", "(") if !tails.contains(&first) => {
                let head_end = tokens.close(first + 1);
                let written = tokens.written(first, tokens.statement_end(first), first, head_end);
                loops.extend(written.map(|it| tokens.with_pragma(first, it)));
            }
            ("do", _) => {
                let tail = tokens.statement_end(first + 1) + 1;
                let last = tokens.close(tail + 1);
                let runs_once = last == tail + 3 && matches!(source.word(tail + 2), "0" | "false");
                tails.retain(|&it| it > first);
                tails.push(tail);
                if source.word(tail) == "while" && !runs_once {
                    // Clang puts the branch on the brace that ends the body.
                    let head = tail - usize::from(source.word(tail - 1) == "}");
                    loops.extend(tokens.written(first, last, head, last));
                }
            }
            _ => {}
        }
    }
    loops
}

pub(super) fn loops_of_rust(text: &Text) -> Vec<WrittenLoop> {
    let source = Source::new(without_what_c_misreads(text));
    let tokens = Tokens::new(&source);
    let find = |from: usize, wanted: &str| {
        let mut outer = tokens
            .outer(from)
            .take_while(|&it| !matches!(source.word(it), ";" | "}"));
        outer.find(|&it| source.word(it) == wanted)
    };
    let written = |first: usize| {
        let condition = match (source.word(first), source.word(first + 1)) {
            // Neither `impl Trait for Type` nor `for<'a>` has an `in`.
            ("for", _) => find(first, "in")?,
            ("while", "let") => find(first, "=")?,
            ("while" | "loop", _) => first,
            _ => return None,
        };
        let body = find(condition, "{")?;
        tokens.written(first, tokens.close(body), first, body - 1)
    };
    (0..source.tokens.len()).filter_map(written).collect()
}

/// Blanks Rust's strings, which may span lines, and its lifetimes and attribute signs.
fn without_what_c_misreads(text: &Text) -> Text {
    static MISREAD: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(
            r###"(?s)//[^\n]*|/\*.*?\*/|\bb?r(?:##".*?"##|#".*?"#|".*?")|"(?:\\.|[^"\\])*"|'(?:\\.[^'\n]*|[^'\\])'|['#]"###,
        )
        .expect("the pattern is valid")
    });
    let blank = |byte| {
        if b"\r\n".contains(&byte) {
            byte as char
        } else {
            ' '
        }
    };
    Text::new(MISREAD.replace_all(text, |found: &Captures| {
        String::from_iter(found[0].bytes().map(blank))
    }))
}

impl Tokens<'_> {
    fn new(source: &Source) -> Tokens<'_> {
        Tokens {
            closing: closing_brackets(source),
            source,
        }
    }

    fn close(&self, index: usize) -> usize {
        self.closing.get(index).copied().unwrap_or(index)
    }

    /// Gives the tokens from one on, without directives and without what brackets enclose.
    fn outer(&self, from: usize) -> impl Iterator<Item = usize> {
        let all = std::iter::successors(Some(from), |&index| Some(self.close(index) + 1));
        let tokens = &self.source.tokens;
        (all.take_while(|&it| it < tokens.len())).filter(|&it| !tokens[it].in_directive)
    }

    /// Gives the last token of the statement of C that starts at a token.
    fn statement_end(&self, first: usize) -> usize {
        let word = |index| self.source.word(index);
        let (mut open_ifs, mut heads) = (0, 0);
        let mut outer = self.outer(first).peekable();
        while let Some(index) = outer.next().filter(|_| heads < MOST_HEADS) {
            match word(index) {
                "if" => (open_ifs, heads) = (open_ifs + 1, heads + 1),
                "for" | "while" | "do" => heads += 1,
                "}" => return index - 1,
                ";" | "{" if open_ifs > 0 && outer.peek().is_some_and(|&it| word(it) == "else") => {
                    open_ifs -= 1;
                }
                ";" | "{" => return self.close(index),
                _ => {}
            }
        }
        first
    }

    /// Clang puts the step of a loop of OpenMP on the line of its pragma.
    fn with_pragma(&self, keyword: usize, mut written: WrittenLoop) -> WrittenLoop {
        let (source, tokens) = (self.source, &self.source.tokens);
        let mut before = (0..keyword).rev().take_while(|&it| tokens[it].in_directive);
        let pragma = before.find(|&it| source.word(it) == "pragma" && source.word(it + 1) == "omp");
        if let Some(pragma) = pragma {
            let start = Position {
                line: tokens[pragma].line,
                column: 0,
            };
            (written.range.start, written.head.start) = (start, start);
            written.is_openmp = true;
        }
        written
    }

    fn written(
        &self,
        first: usize,
        last: usize,
        head: usize,
        head_end: usize,
    ) -> Option<WrittenLoop> {
        let range = |first: usize, last: usize| {
            Some(Range {
                start: self.source.tokens.get(first)?.range().start,
                end: self.source.tokens.get(last)?.range().end,
            })
        };
        Some(WrittenLoop {
            range: range(first, last.max(head_end))?,
            head: range(head, head_end)?,
            is_openmp: false,
            line: self.source.tokens.get(first)?.line,
        })
    }
}
