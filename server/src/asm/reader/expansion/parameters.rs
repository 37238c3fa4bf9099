//! The parameters and arguments of macros, and their substitution into a body.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use crate::asm::limits::{Limit, MAX_LINE_BYTES};
use crate::asm::text::{comma_separated, is_identifier_byte, split_while, string_end, unquote};

/// How a body names a parameter.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Style {
    /// `\name`
    Gas,
    /// `\name`, or `$0` in a macro that declares none.
    Apple,
    /// `name`, joined to its neighbours by `&`: MASM and GAS's `.altmacro`.
    Bare,
    /// `%1`
    Nasm,
}

#[derive(PartialEq)]
pub(super) struct Parameter {
    name: String,
    default: String,
    takes_the_rest: bool,
}

/// Reads `a, b=1, c:req, d:vararg`.
pub(super) fn declared(list: &str) -> Vec<Parameter> {
    let parameter = |text: String| {
        let (name, rest) = split_while(&text, is_identifier_byte);
        let default = rest.split_once('=').map_or("", |(_, default)| default);
        Parameter {
            name: name.into(),
            default: unquote(default).into(),
            takes_the_rest: rest.to_ascii_lowercase().contains(":vararg"),
        }
    };
    split(list, Style::Gas).into_iter().map(parameter).collect()
}

impl Style {
    /// What goes around an argument that holds commas.
    fn quotes(self) -> (char, char) {
        match self {
            Style::Nasm => ('{', '}'),
            Style::Bare => ('<', '>'),
            Style::Gas | Style::Apple => ('"', '"'),
        }
    }
}

pub(super) fn split(list: &str, style: Style) -> Vec<String> {
    let (open, close) = style.quotes();
    let mut arguments = Vec::new();
    let mut rest = Some(list.trim_ascii()).filter(|list| !list.is_empty());
    while let Some(list) = rest {
        let (argument, after) = list.split_at(argument_length(list, style));
        let argument = argument.trim_ascii_end();
        let inner = argument
            .strip_prefix(open)
            .and_then(|it| it.strip_suffix(close));
        arguments.push(inner.unwrap_or(argument).into());
        rest = (!after.is_empty()).then(|| after[1..].trim_ascii_start());
    }
    arguments
}

/// A comma ends an argument even within square brackets: `[x0, x1]` is two. For GAS, so does a
/// blank that has no operator beside it.
fn argument_length(list: &str, style: Style) -> usize {
    let bytes = list.as_bytes();
    let is_gas = matches!(style, Style::Gas | Style::Apple);
    let is_operator = |byte: u8| b"+-*/<>=&|^,".contains(&byte);
    let (open, close) = style.quotes();
    let quoted = list
        .strip_prefix(open)
        .filter(|_| !is_gas)
        .and_then(|it| it.find(close));
    let (mut at, mut parentheses, mut in_brackets) = (quoted.unwrap_or(0), 0u32, false);
    while let Some(&byte) = bytes.get(at) {
        match byte {
            b'"' => at = string_end(bytes, at) - 1,
            b'(' => parentheses += 1,
            b')' => parentheses = parentheses.saturating_sub(1),
            b'[' | b']' => in_brackets = byte == b'[',
            b',' if parentheses == 0 => break,
            b' ' | b'\t' if is_gas && parentheses == 0 && !in_brackets => {
                let after = list[at..].trim_ascii_start();
                let joins = bytes[..at]
                    .last()
                    .is_some_and(|&it| is_operator(it) || it == b'%')
                    || after.bytes().next().is_some_and(is_operator)
                    || after.starts_with("% ")
                    || after.starts_with("!=");
                if !joins {
                    break;
                }
                at = list.len() - after.len() - 1;
            }
            _ => {}
        }
        at += 1;
    }
    at
}

/// What the parameters stand for in one run of a body.
pub(super) struct Arguments<'a> {
    named: FxHashMap<Cow<'a, str>, Cow<'a, str>>,
    /// The arguments of a macro that declares no parameters.
    numbered: Option<Vec<String>>,
    style: Style,
    /// Makes the labels of this run unique.
    serial: u32,
}

impl<'a> Arguments<'a> {
    pub fn new(
        parameters: &'a [Parameter],
        values: Vec<String>,
        style: Style,
        serial: u32,
    ) -> Self {
        let defaults = parameters.iter();
        let defaults = defaults.map(|it| (Cow::from(&it.name), Cow::from(&it.default)));
        let mut arguments = Arguments {
            named: defaults.collect(),
            numbered: None,
            style,
            serial,
        };
        match parameters {
            [] => arguments.numbered = Some(values),
            _ => arguments.bind(parameters, &values),
        }
        arguments
    }

    fn bind(&mut self, parameters: &'a [Parameter], values: &[String]) {
        let mut positional = parameters.iter();
        for (index, value) in values.iter().enumerate() {
            let (name, rest) = split_while(value, is_identifier_byte);
            let keyword = rest.trim_ascii_start().strip_prefix('=');
            if let Some(value) = keyword.filter(|value| !value.starts_with('='))
                && let Some(slot) = self.named.get_mut(name)
            {
                *slot = unquote(value).to_owned().into();
                continue;
            }
            match positional.next() {
                Some(parameter) if parameter.takes_the_rest => {
                    let rest = values[index..].join(", ");
                    self.named.insert(Cow::from(&parameter.name), rest.into());
                    return;
                }
                Some(parameter) if !value.is_empty() => {
                    let name = Cow::from(&parameter.name);
                    self.named.insert(name, value.clone().into());
                }
                _ => {}
            }
        }
    }

    /// `LOCAL a, b` gives each name a label of this run's own.
    pub fn add_locals(&mut self, names: &str) {
        for name in comma_separated(names) {
            let label = format!("{name}_{}", self.serial);
            self.named.insert(name.to_owned().into(), label.into());
        }
    }

    pub fn substitute<'t>(&self, text: &'t str) -> Result<Cow<'t, str>, Limit> {
        let may_start = |byte: u8| match self.style {
            Style::Gas => byte == b'\\',
            Style::Apple => byte == b'\\' || byte == b'$',
            Style::Bare => byte == b'\\' || is_identifier_byte(byte),
            Style::Nasm => byte == b'%',
        };
        let (mut result, mut copied, mut at) = (String::new(), 0, 0);
        while let Some(skipped) = text.as_bytes()[at..].iter().position(|&it| may_start(it)) {
            at += skipped;
            let (length, replacement) = self.replacement(&text[at..]);
            if let Some(replacement) = replacement {
                let joins = if self.style == Style::Bare { "&" } else { "" };
                let before = &text[copied..at];
                result.extend([before.strip_suffix(joins).unwrap_or(before), &replacement]);
                copied = at + length;
                copied += usize::from(self.style == Style::Bare && text[copied..].starts_with('&'));
                if result.len() > MAX_LINE_BYTES {
                    return Err(Limit::LineLength);
                }
            }
            at += length;
        }
        Ok(match copied {
            0 => text.into(),
            _ => (result + &text[copied..]).into(),
        })
    }

    /// The length of the reference that the text starts with, and what it stands for.
    fn replacement(&self, text: &str) -> (usize, Option<Cow<'_, str>>) {
        let named = |name: &str| self.named.get(name).map(|value| Cow::from(&**value));
        let numbered = |index: usize| {
            let values = self.numbered.as_ref()?;
            Some(values.get(index).map_or("", String::as_str).into())
        };
        let count = || Some(self.numbered.as_ref()?.len().to_string().into());
        match text.as_bytes() {
            [b'\\', b'(', b')', ..] => (3, Some("".into())),
            [b'\\', b'@', ..] => (2, Some(self.serial.to_string().into())),
            [b'\\', ..] => {
                let (name, _) = split_while(&text[1..], is_identifier_byte);
                (1 + name.len(), named(name))
            }
            [b'$', b'n', ..] | [b'%', b'0', ..] => (2, count()),
            [b'$', digit @ b'0'..=b'9', ..] => (2, numbered(usize::from(digit - b'0'))),
            [b'%', b'%', next, ..] if is_identifier_byte(*next) => {
                (2, Some(format!("..@{}.", self.serial).into()))
            }
            [b'%', b'1'..=b'9', ..] => {
                let (digits, _) = split_while(&text[1..], |byte| byte.is_ascii_digit());
                let index = digits.parse::<usize>().ok();
                (1 + digits.len(), index.and_then(|it| numbered(it - 1)))
            }
            [b'$' | b'%', ..] => (1, None),
            _ => {
                let (name, _) = split_while(text, is_identifier_byte);
                (name.len(), named(name))
            }
        }
    }
}
