//! The macros, constants and `typedef`s that are in force, found by following `#if` and `#include`.
//! Where a condition cannot be decided, both branches are read, and a name that they give different
//! meanings has none: a guess would launch the kernel with the wrong sizes.

use std::cell::Cell;
use std::collections::HashMap;
use std::ops::Range as Span;

use super::files::Code;
use super::heads::Head;
use crate::analysis::sweep::defines::constant_at;
use crate::analysis::sweep::expression::{Expression, Value};
use crate::measure::kernels::Element;
use crate::source::c::Source;

/// It stops macros that expand to each other without end.
const MOST_EXPANSIONS: usize = 64;
const QUALIFIERS: &str = "const volatile restrict __restrict __restrict__ __grid_constant__";

#[derive(Default)]
pub(crate) struct Declarations {
    /// `None` is a name with several meanings.
    macros: HashMap<String, Option<String>>,
    constants: HashMap<String, Option<String>>,
    types: HashMap<String, Option<String>>,
    /// Swept names, whose values overrule the file's own.
    given: HashMap<String, String>,
    /// Names whose values are still open.
    open: Vec<String>,
    pub kernels: Vec<Head>,
    /// The `__constant__` and `__device__` arrays of CUDA, each with its type.
    pub variables: Vec<(String, String)>,
}

/// Why a name has no value.
pub(crate) enum Lookup {
    Unknown,
    Ambiguous,
    Failed(String),
}

/// One `#if` that the reader is inside.
#[derive(Clone, Copy)]
struct Branch {
    /// `None` is undecided.
    is_taken: Option<bool>,
    was_any_taken: Option<bool>,
}

impl Declarations {
    pub fn read(code: &Code, given: &[(String, String)], open: &[String]) -> Declarations {
        let define = |(name, value): &(String, String)| (name.clone(), Some(value.clone()));
        let mut found = Declarations {
            macros: code.defines.iter().map(define).collect(),
            given: given.iter().cloned().collect(),
            open: open.to_vec(),
            ..Declarations::default()
        };
        let mut seen = Vec::new();
        for &index in &code.in_front {
            found.read_source(code, &code.headers[index].1, true, &mut seen);
        }
        found.read_source(code, &code.own, true, &mut seen);
        found
    }

    pub fn is_template_parameter(&self, name: &str) -> bool {
        let mut parameters = self
            .kernels
            .iter()
            .flat_map(|head| &head.template_parameters);
        parameters.any(|(own, _)| own == name)
    }

    /// The text that a macro or a constant stands for.
    pub fn text_of(&self, name: &str) -> Result<&str, Lookup> {
        if let Some(given) = self.given.get(name) {
            return Ok(given);
        }
        let meaning = self.macros.get(name).or(self.constants.get(name));
        meaning
            .ok_or(Lookup::Unknown)?
            .as_deref()
            .ok_or(Lookup::Ambiguous)
    }

    /// `known` gives the values that come before the file's own.
    pub fn value_of(
        &self,
        name: &str,
        known: &dyn Fn(&str) -> Option<Value>,
    ) -> Result<Value, Lookup> {
        self.expand(name, known, &Cell::new(0))
    }

    /// The type behind macros and `typedef`s. `None` for a struct, and for what is not certain.
    pub fn element(&self, type_name: &str) -> Option<Element> {
        let mut name = type_name.to_owned();
        for _ in 0..MOST_EXPANSIONS {
            let words = name
                .split(' ')
                .filter(|word| !QUALIFIERS.split(' ').any(|it| it == *word));
            name = words.collect::<Vec<_>>().join(" ").replace(" : : ", "::");
            let meaning = self
                .text_of(&name)
                .ok()
                .or_else(|| self.types.get(&name)?.as_deref());
            match (Element::named(&name), meaning) {
                (_, Some(meaning)) if meaning != name => name = meaning.to_owned(),
                (element, _) => return element,
            }
        }
        None
    }

    fn expand(
        &self,
        name: &str,
        known: &dyn Fn(&str) -> Option<Value>,
        expansions: &Cell<usize>,
    ) -> Result<Value, Lookup> {
        if let Some(value) = known(name) {
            return Ok(value);
        }
        if let Some(type_name) = name.strip_prefix("sizeof ") {
            let swept = known(type_name).map(|value| value.to_string());
            let element = self.element(swept.as_deref().unwrap_or(type_name));
            let element = element.ok_or(Lookup::Ambiguous)?;
            return Ok(Value::Whole(
                (element.number.bytes() * element.lanes) as i128,
            ));
        }
        let text = self.text_of(name)?;
        if expansions.replace(expansions.get() + 1) > MOST_EXPANSIONS {
            return Err(Lookup::Failed(format!("`{name}` expands without end")));
        }
        if self.element(text).is_some() {
            return Ok(Value::Text(text.to_owned()));
        }
        let is_ambiguous = Cell::new(false);
        let names = |inner: &str| {
            self.expand(inner, known, expansions).map_err(|lookup| {
                is_ambiguous.set(matches!(lookup, Lookup::Ambiguous));
                lookup.reason(inner)
            })
        };
        let value = Expression::parse(text).and_then(|expression| expression.value(&names));
        value.map_err(|why| {
            if is_ambiguous.get() {
                Lookup::Ambiguous
            } else {
                Lookup::Failed(why)
            }
        })
    }

    fn read_source(&mut self, code: &Code, source: &Source, is_sure: bool, seen: &mut Vec<usize>) {
        let (mut branches, mut directives) = (Vec::<Branch>::new(), source.directives().peekable());
        let mut functions = source.functions.iter().peekable();
        let mut index = 0;
        while index < source.tokens.len() {
            let is_read = branches.iter().all(|branch| branch.is_taken != Some(false));
            if let Some(directive) = directives.next_if(|directive| directive.start == index) {
                let is_sure = is_sure && branches.iter().all(|it| it.is_taken == Some(true));
                let rest = (index + 2).min(directive.end)..directive.end;
                match source.word(index + 1) {
                    "define" if is_read => self.define(source, rest, is_sure),
                    "undef" if is_read && is_sure => {
                        drop(self.macros.remove(source.word(rest.start)))
                    }
                    "include" if is_read => {
                        let name = text(source, rest).replace([' ', '"', '<', '>'], "");
                        if let Some(header) =
                            code.header_named(&name).filter(|it| !seen.contains(it))
                        {
                            seen.push(header);
                            self.read_source(code, &code.headers[header].1, is_sure, seen);
                        }
                    }
                    keyword => self.follow(keyword, &text(source, rest), &mut branches),
                }
                index = directive.end;
                continue;
            }
            while functions
                .next_if(|function| function.close < index)
                .is_some()
            {}
            let function = functions.peek().filter(|function| function.first <= index);
            if is_read {
                match function {
                    Some(function) if function.name == index => {
                        self.kernels.extend(Head::of(source, function));
                    }
                    Some(_) => {}
                    None => self.read_declaration(source, index),
                }
                if let Some(value) = constant_at(source, index) {
                    add(&mut self.constants, source.word(index), text(source, value));
                }
            }
            index += 1;
        }
    }

    fn define(&mut self, source: &Source, rest: Span<usize>, is_sure: bool) {
        let (name, body) = (source.word(rest.start), rest.start + 1..rest.end);
        if rest.is_empty() {
            return;
        }
        if is_sure {
            self.macros.remove(name);
        }
        add(&mut self.macros, name, text(source, body));
    }

    fn follow(&self, keyword: &str, condition: &str, branches: &mut Vec<Branch>) {
        let holds = match keyword {
            "if" | "elif" => self.holds(condition),
            "ifdef" => self.holds(&format!("defined {condition}")),
            "ifndef" => self.holds(&format!("!defined {condition}")),
            "else" => Some(true),
            "endif" => return branches.truncate(branches.len().saturating_sub(1)),
            _ => return,
        };
        let earlier = keyword.starts_with("el").then(|| branches.pop()).flatten();
        let (is_taken, was_any_taken) = match earlier.map_or(Some(false), |it| it.was_any_taken) {
            Some(false) => (holds, holds),
            Some(true) => (Some(false), Some(true)),
            None => (holds.filter(|holds| !holds), holds.filter(|&holds| holds)),
        };
        branches.push(Branch {
            is_taken,
            was_any_taken,
        });
    }

    fn holds(&self, condition: &str) -> Option<bool> {
        let is_undecided = Cell::new(false);
        let known = |asked: &str| {
            let name = asked.trim_start_matches("defined ");
            let is_defined = self.given.contains_key(name) || self.macros.contains_key(name);
            let may_be_built_in = ["__", "cl_", "CL_"]
                .iter()
                .any(|start| name.starts_with(start));
            if self.open.iter().any(|open| open == name) || may_be_built_in && !is_defined {
                is_undecided.set(true);
            }
            (name != asked || !is_defined).then(|| is_defined.into())
        };
        let names = |name: &str| self.value_of(name, &known).map_err(|it| it.reason(name));
        let value = Expression::parse(condition)
            .and_then(|it| it.value(&names))
            .ok()?;
        (!is_undecided.get()).then(|| value.is_true())
    }

    fn read_declaration(&mut self, source: &Source, index: usize) {
        let end_at = |ends: &[&str]| {
            (index..source.tokens.len())
                .take(32)
                .find(|&at| ends.contains(&source.word(at)))
        };
        match source.word(index) {
            "typedef" => {
                if let Some(end) = end_at(&[";", "{"]).filter(|&end| end > index + 2) {
                    add(
                        &mut self.types,
                        source.word(end - 1),
                        words(source, index + 1..end - 1),
                    );
                }
            }
            "using" if source.word(index + 2) == "=" => {
                let meaning = words(source, index + 3..end_at(&[";"]).unwrap_or(index));
                add(&mut self.types, source.word(index + 1), meaning);
            }
            "__constant__" | "__device__" => {
                if let Some(end) = end_at(&[";", "[", "=", "("]).filter(|&end| end > index + 2) {
                    let variable = (
                        source.word(end - 1).into(),
                        words(source, index + 1..end - 1),
                    );
                    self.variables
                        .extend((source.word(end) != "(").then_some(variable));
                }
            }
            _ => {}
        }
    }
}

impl Lookup {
    pub fn reason(self, name: &str) -> String {
        match (self, name.strip_prefix("sizeof ")) {
            (Lookup::Failed(reason), _) => reason,
            (_, Some(type_name)) => format!("the size of `{type_name}` is not known"),
            (Lookup::Unknown, _) => format!("`{name}` is no macro, constant or scalar argument"),
            (Lookup::Ambiguous, _) => {
                format!("`{name}` has several values in the code; give it one with -D")
            }
        }
    }
}

fn add(meanings: &mut HashMap<String, Option<String>>, name: &str, meaning: String) {
    let earlier = meanings
        .entry(name.to_owned())
        .or_insert(Some(meaning.clone()));
    earlier.take_if(|earlier| *earlier != meaning);
}

fn words(source: &Source, tokens: Span<usize>) -> String {
    tokens
        .map(|index| source.word(index))
        .collect::<Vec<_>>()
        .join(" ")
}

/// The tokens as they are written, so that `<=` stays one operator, but without comments.
fn text(source: &Source, tokens: Span<usize>) -> String {
    let mut text = String::new();
    for index in tokens.clone().filter(|&index| source.word(index) != "\\") {
        let is_apart = index > tokens.start
            && source.tokens[index - 1].span().end != source.tokens[index].span().start;
        text.extend([if is_apart { " " } else { "" }, source.word(index)]);
    }
    text.trim().to_owned()
}
