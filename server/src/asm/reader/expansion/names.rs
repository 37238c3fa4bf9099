//! The names that a file defines, and the values of expressions and conditions that use them.

use std::borrow::Cow;

use super::budget::Budget;
use super::defines::{Defines, Failure};
use super::symbols::{Symbols, Value};
use crate::asm::expression::{self, NoValue, Rules};
use crate::asm::isas::isa_of_register;
use crate::asm::limits::Limit;
use crate::asm::reader::grammar::directives::Test;
use crate::asm::text::unquote;
use crate::config::Dialect;

pub(super) struct Names {
    dialect: Dialect,
    pub symbols: Symbols,
    /// NASM's `%define`s. The C preprocessor keeps its own.
    pub defines: Defines,
}

impl Names {
    pub fn new(dialect: Dialect) -> Names {
        Names {
            dialect,
            symbols: Symbols::default(),
            defines: Defines::new(true),
        }
    }

    /// Gives `None` for an expression that is malformed or uses a name with no known value.
    pub fn value(&self, text: &str, budget: &mut Budget) -> Result<Option<i64>, Limit> {
        let (rules, text) = match self.dialect {
            Dialect::Nasm => (Rules::Nasm, self.expand_defines(text, budget)?),
            Dialect::Masm => (Rules::Masm, text.into()),
            _ => (Rules::Gas, text.into()),
        };
        NoValue::unless_past_limit(expression::evaluate(&text, rules, &|name| {
            self.symbols.number(name)
        }))
    }

    pub fn expand_defines<'t>(
        &self,
        text: &'t str,
        budget: &mut Budget,
    ) -> Result<Cow<'t, str>, Limit> {
        match self.defines.expand(text, budget) {
            Ok(expanded) => Ok(expanded),
            Err(Failure::Unclosed) => Ok(text.into()),
            Err(Failure::Past(limit)) => Err(limit),
        }
    }

    /// Makes a name stand for a number or a register. It forgets a name that is set to anything else.
    pub fn set(&mut self, name: &str, text: &str, budget: &mut Budget) -> Result<(), Limit> {
        let is_register = text.starts_with('%') || isa_of_register(text).is_some();
        let is_alias = matches!(self.symbols.get(text), Some(Value::Text(_)));
        match self.value(text, budget)? {
            Some(number) => self.symbols.set(name, Value::Number(number)),
            None if is_register || is_alias || self.dialect == Dialect::Masm => {
                self.alias(name, text)
            }
            None => self.symbols.remove(name),
        }
        Ok(())
    }

    pub fn alias(&mut self, name: &str, text: &str) {
        let text = unquote(text);
        let value = self.symbols.get(text).cloned();
        let value = value.unwrap_or_else(|| Value::Text(text.into()));
        self.symbols.set(name, value);
    }

    /// Says whether the test of a conditional holds, or gives `None` if that cannot be told.
    pub fn holds(
        &self,
        test: Test,
        operands: &str,
        budget: &mut Budget,
        is_label: impl FnOnce(&str) -> bool,
    ) -> Result<Option<bool>, Limit> {
        let sides = || {
            operands
                .split_once(',')
                .map(|(a, b)| (unquote(a), unquote(b)))
        };
        Ok(match test {
            Test::NonZero => self.value(operands, budget)?.map(|value| value != 0),
            Test::Positive => self.value(operands, budget)?.map(|value| value > 0),
            Test::Negative => self.value(operands, budget)?.map(|value| value < 0),
            // Only nasm knows which of its own macros, such as `__OUTPUT_FORMAT__`, exist.
            Test::Defined if self.dialect == Dialect::Nasm => {
                (!operands.starts_with("__")).then(|| self.defines.contains(operands))
            }
            Test::Defined => Some(self.symbols.get(operands).is_some() || is_label(operands)),
            Test::Blank => Some(unquote(operands).is_empty()),
            Test::Same => sides().map(|(a, b)| a == b),
            Test::SameInAnyCase => sides().map(|(a, b)| a.eq_ignore_ascii_case(b)),
            Test::Unsupported => None,
        })
    }
}
