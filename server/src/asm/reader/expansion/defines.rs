//! Single-line macros: `#define` and NASM's `%define`.

use std::borrow::Cow;

use super::budget::Budget;
use super::definitions::Definitions;
use crate::asm::limits::{Limit, MAX_LINE_BYTES, MAX_MACRO_DEPTH};
use crate::asm::text::{
    comma_separated, is_identifier_byte, is_name_byte, runs, split_while, string_end,
};
use crate::source::Line;

#[derive(PartialEq)]
pub(super) struct Defines {
    table: Definitions<Define>,
    /// The bytes that a defined name starts with, so that most words need no look-up.
    initials: [bool; 256],
    is_nasm: bool,
}

#[derive(Clone, PartialEq)]
struct Define {
    parameters: Option<Vec<Box<str>>>,
    /// The last parameter takes all further arguments.
    is_variadic: bool,
    body: Box<str>,
}

pub(super) enum Failure {
    /// The arguments of a macro go on past the end of the text.
    Unclosed,
    Past(Limit),
}

impl Defines {
    pub fn new(is_nasm: bool) -> Defines {
        Defines {
            table: Definitions::default(),
            initials: [false; 256],
            is_nasm,
        }
    }

    pub fn resumed_at(&self, barrier: Line) -> Defines {
        Defines {
            table: self.table.resumed_at(barrier),
            ..*self
        }
    }

    /// The coming definitions follow this line, which may be a barrier.
    pub fn stamp(&mut self, line: Line) {
        self.table.since = line;
    }

    /// Takes `NAME body` or `NAME(a, b) body`.
    pub fn define(&mut self, definition: &str) {
        let (name, rest) = split_while(definition, |byte| self.is_word_byte(byte));
        let Some(&initial) = name.as_bytes().first() else {
            return;
        };
        let listed = rest.strip_prefix('(').and_then(|rest| rest.split_once(')'));
        let parameter = |name: &str| match name.trim_end_matches('.').trim_ascii_end() {
            "" => "__VA_ARGS__".into(),
            name => name.into(),
        };
        let define = Define {
            parameters: listed.map(|(list, _)| comma_separated(list).map(parameter).collect()),
            is_variadic: listed.is_some_and(|(list, _)| list.trim_ascii().ends_with("...")),
            body: listed.map_or(rest, |(_, body)| body).trim_ascii().into(),
        };
        self.initials[usize::from(initial)] = true;
        self.table.insert(name, define);
    }

    pub fn undefine(&mut self, name: &str) {
        self.table.remove(name);
    }

    pub fn contains(&self, name: &str) -> bool {
        self.table.get(name).is_some()
    }

    pub fn may_occur_in(&self, text: &str) -> bool {
        !self.table.is_empty() && text.bytes().any(|byte| self.may_start_with(byte))
    }

    fn may_start_with(&self, byte: u8) -> bool {
        self.initials[usize::from(byte)]
    }

    /// Gives the text with every macro expanded. It is borrowed if it has none.
    pub fn expand<'a>(&self, text: &'a str, budget: &mut Budget) -> Result<Cow<'a, str>, Failure> {
        if !self.may_occur_in(text) || self.next_use(text, &[]).is_none() {
            return Ok(Cow::Borrowed(text));
        }
        let mut expanded = String::new();
        self.expand_into(&mut expanded, text, &mut Vec::new(), budget)?;
        Ok(Cow::Owned(expanded))
    }

    fn is_word_byte(&self, byte: u8) -> bool {
        is_identifier_byte(byte) || self.is_nasm && is_name_byte(byte)
    }

    /// The first macro in the text that is not being expanded: its offset, name and definition.
    fn next_use(&self, text: &str, active: &[&str]) -> Option<(usize, &str, &Define)> {
        let bytes = text.as_bytes();
        let mut at = 0;
        while let Some(&byte) = bytes.get(at) {
            if byte == b'"' {
                at = string_end(bytes, at);
            } else if self.is_word_byte(byte) {
                let (word, rest) = split_while(&text[at..], |byte| self.is_word_byte(byte));
                if self.may_start_with(byte)
                    && let Some((name, define)) = self.table.get_with_name(word)
                    && (define.parameters.is_none() || rest.trim_ascii_start().starts_with('('))
                    && !active.contains(&word)
                {
                    return Some((at, name, define));
                }
                at += word.len();
            } else {
                at += 1;
            }
        }
        None
    }

    fn expand_into<'a>(
        &'a self,
        output: &mut String,
        mut text: &str,
        active: &mut Vec<&'a str>,
        budget: &mut Budget,
    ) -> Result<(), Failure> {
        if active.len() > MAX_MACRO_DEPTH {
            return Err(Failure::Past(Limit::MacroDepth));
        }
        while let Some((at, name, define)) = self.next_use(text, active) {
            (budget.spend(1 + define.body.len() / 64)).map_err(Failure::Past)?;
            output.push_str(&text[..at]);
            text = &text[at + name.len()..];
            let mut body = match &define.parameters {
                Some(parameters) => {
                    let (list, rest) = split_arguments(text).ok_or(Failure::Unclosed)?;
                    text = rest;
                    self.substitute(define, parameters, list, active, budget)?
                }
                None => paste(&define.body).into_owned(),
            };
            // A macro may stand for the name of one that takes the arguments which follow.
            if self
                .table
                .get(&body)
                .is_some_and(|it| it.parameters.is_some())
                && let Some((_, rest)) = split_arguments(text)
            {
                body.push_str(&text[..text.len() - rest.len()]);
                text = rest;
            }
            active.push(name);
            self.expand_into(output, &body, active, budget)?;
            active.pop();
        }
        output.push_str(text);
        check_length(output)
    }

    fn substitute<'a>(
        &'a self,
        define: &Define,
        parameters: &[Box<str>],
        list: &str,
        active: &mut Vec<&'a str>,
        budget: &mut Budget,
    ) -> Result<String, Failure> {
        let mut arguments: Vec<Cow<str>> = comma_separated(list).map(Cow::from).collect();
        if define.is_variadic && arguments.len() > parameters.len() {
            let tail = arguments.split_off(parameters.len() - 1).join(", ");
            arguments.push(tail.into());
        }
        let body = &*define.body;
        let (mut result, mut copied) = (String::new(), 0);
        for (at, word) in runs(body, |byte| self.is_word_byte(byte)) {
            let Some(index) = parameters.iter().position(|it| **it == *word) else {
                continue;
            };
            let argument = arguments.get(index).map_or("", |it| it);
            let before = body[copied..at].trim_ascii_end();
            result.push_str(&body[copied..at]);
            copied = at + word.len();
            if before.ends_with("##") || body[copied..].trim_ascii_start().starts_with("##") {
                result.push_str(argument);
            } else if before.ends_with('#') {
                result.truncate(result.trim_ascii_end().len() - 1);
                result.extend(["\"", argument, "\""]);
            } else {
                // The empty name counts the depth without hiding a macro.
                active.push("");
                self.expand_into(&mut result, argument, active, budget)?;
                active.pop();
            }
            check_length(&result)?;
        }
        result.push_str(&body[copied..]);
        Ok(paste(&result).into_owned())
    }
}

fn check_length(text: &str) -> Result<(), Failure> {
    match text.len() {
        0..=MAX_LINE_BYTES => Ok(()),
        _ => Err(Failure::Past(Limit::LineLength)),
    }
}

/// Joins what stands on both sides of each `##`.
fn paste(text: &str) -> Cow<'_, str> {
    match text.contains("##") {
        true => text.split("##").map(str::trim_ascii).collect(),
        false => text.into(),
    }
}

/// What stands between the parenthesis that opens the text and its match, and what follows.
fn split_arguments(text: &str) -> Option<(&str, &str)> {
    let text = text.trim_ascii_start().strip_prefix('(')?;
    let mut depth = 0;
    for (at, byte) in text.bytes().enumerate() {
        match byte {
            b'(' => depth += 1,
            b')' if depth == 0 => return Some((&text[..at], &text[at + 1..])),
            b')' => depth -= 1,
            _ => {}
        }
    }
    None
}
