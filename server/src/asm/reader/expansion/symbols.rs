//! Names that stand for constants and registers: `.set`, `equ`, `=` and `.req`.

use std::borrow::Cow;
use std::fmt::Write;

use super::definitions::Definitions;
use crate::asm::Syntax;
use crate::asm::limits::{Limit, MAX_LINE_BYTES};
use crate::asm::text::{is_name_byte, runs, split_word};

#[derive(Default, PartialEq)]
pub(super) struct Symbols {
    pub table: Definitions<Value>,
}

#[derive(Clone, PartialEq)]
pub(super) enum Value {
    Number(i64),
    Text(Box<str>),
}

impl Symbols {
    pub fn set(&mut self, name: &str, value: Value) {
        self.table.insert(name, value);
    }

    pub fn remove(&mut self, name: &str) {
        self.table.remove(name);
    }

    pub fn get(&self, name: &str) -> Option<&Value> {
        self.table.get(name)
    }

    pub fn number(&self, name: &str) -> Option<i64> {
        match self.get(name)? {
            Value::Number(number) => Some(*number),
            Value::Text(_) => None,
        }
    }

    /// An instruction with the known names in its operands replaced.
    pub fn substitute<'a>(&self, text: &'a str, syntax: Syntax) -> Result<Cow<'a, str>, Limit> {
        if self.table.is_empty() {
            return Ok(text.into());
        }
        let operands = text.len() - split_word(text).1.len();
        let (mut result, mut copied) = (String::new(), 0);
        for (at, word) in runs(&text[operands..], is_name_byte) {
            let mut at = operands + at;
            let name = match syntax {
                Syntax::Att if text[..at].ends_with('%') => continue,
                Syntax::Att if word.starts_with('$') => {
                    at += 1;
                    &word[1..]
                }
                // An alias takes an arrangement as a register does: `sum.4s`.
                Syntax::Aarch64 if self.get(word).is_none() => {
                    word.split_once('.').map_or(word, |(name, _)| name)
                }
                // These are the `v` of `v[0:3]`, and the `offset` of `offset:16`.
                Syntax::Amdgpu if is_keyword(&text[..at], &text[at + word.len()..]) => continue,
                _ => word,
            };
            let Some(value) = self.get(name) else {
                continue;
            };
            result.push_str(&text[copied..at]);
            copied = at + name.len();
            let follows_operator = result.trim_ascii_end().ends_with(['+', '-', '*', '/']);
            let _ = match value {
                Value::Number(number @ ..0) if follows_operator => write!(result, "({number})"),
                Value::Number(number) => write!(result, "{number}"),
                Value::Text(alias) => write!(result, "{alias}"),
            };
            if result.len() > MAX_LINE_BYTES {
                return Err(Limit::LineLength);
            }
        }
        Ok(match copied {
            0 => text.into(),
            _ => (result + &text[copied..]).into(),
        })
    }
}

/// Says whether a word between these two texts is part of a GPU's syntax, and so no symbol.
fn is_keyword(before: &str, after: &str) -> bool {
    let is_in_brackets = || before.rfind('[') > before.rfind(']');
    after.starts_with(['[', '(']) || after.starts_with(':') && !is_in_brackets()
}
