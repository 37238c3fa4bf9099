//! Model files: the rules that lie over a generated table. The built-in corrections, imported models
//! and users' overrides share this format, which `docs/models.md` describes.

mod list;
mod parameters;
mod pattern;

pub(super) use list::{Rule, RuleList};
pub(crate) use parameters::{Parameters, Steering};
pub(super) use pattern::exact_pattern;

use super::timing::Timing;
use super::{Known, PortSet, known};
use crate::asm::Isa;
use crate::asm::forms::Forms;
use crate::asm::text::split_word;
use pattern::Pattern;

/// The first line of every model file.
pub(super) const HEADER: &str = "kernel-lens model 1";

/// All that the model files say of one core.
#[derive(Default)]
pub(super) struct Reader<'a> {
    pub ports: Vec<String>,
    pub parameters: Parameters,
    pub rules: RuleList<'a>,
    /// The lines that were left out, each with its place and the reason.
    pub problems: Vec<String>,
}

/// Who wrote a file. Only the user's rules are checked as they are read: a test checks the built-in
/// ones, and the importer and the calibration their own.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Author {
    Us,
    Tool,
    User,
}

impl<'a> Reader<'a> {
    /// Starts with the ports and parameters of the generated table.
    pub fn new(core: &Known) -> Reader<'a> {
        let mut reader = Reader::default();
        for (word, rest) in core.header().lines().map(split_word) {
            let result = reader.declare(word, rest);
            reader.problems.extend(result.err());
        }
        reader
    }

    /// Adds the sections of a file that name the core.
    pub fn read(&mut self, core: &Known, file: &'a str, text: &'a str, author: Author) {
        let mut lines = statements(text);
        if lines.next().is_none_or(|(_, first)| first != HEADER) {
            let problem = format!("{file}: left out, as its first line is not `{HEADER}`");
            return self.problems.push(problem);
        }
        // A user who names a core means that one, and not those that are derived from it.
        let is_lent = |name| author == Author::Us && core.derived_from == Some(name);
        let (mut applies, mut source) = (None, "");
        for (line, text) in lines {
            // Most lines are for other cores, and start-up must not wait for them.
            if applies == Some(false) && !text.starts_with(['c', 's']) {
                continue;
            }
            let (word, rest) = split_word(text);
            let result = match (word, applies) {
                ("cores", _) => {
                    let names = rest.split_ascii_whitespace();
                    applies = Some(
                        names
                            .clone()
                            .any(|name| stands_for(name, core) || is_lent(name)),
                    );
                    let mut unchecked = names.filter(|_| author == Author::User);
                    unchecked.try_for_each(check_core_name)
                }
                ("source", _) => {
                    source = rest;
                    Ok(())
                }
                (_, None) => Err("no `cores` line before it says which cores it is for".into()),
                (_, Some(false)) => Ok(()),
                ("ports" | "set", _) if !text.contains(" : ") => self.declare(word, rest),
                _ => sides(text).and_then(|(pattern, fields)| {
                    let rule = Rule {
                        pattern: Pattern::new(pattern)?,
                        fields,
                        file,
                        line,
                        source,
                    };
                    self.add(rule, core, author)
                }),
            };
            if let Err(error) = result {
                self.problems.push(format!("{file}:{line}: {error}"));
            }
        }
    }

    fn add(&mut self, rule: Rule<'a>, core: &Known, author: Author) -> Result<(), String> {
        if author == Author::User {
            self.check(&rule, core)?;
        }
        self.rules.push(rule);
        Ok(())
    }

    /// Whether its fields are valid on the ports so far, and its pattern matches some form.
    pub fn check(&self, rule: &Rule, core: &Known) -> Result<(), String> {
        Timing::default().apply(rule.fields, &self.ports)?;
        rule.pattern.check(Forms::of(core.isa))
    }

    /// A `ports` or `set` line.
    fn declare(&mut self, word: &str, items: &str) -> Result<(), String> {
        for item in items.split_ascii_whitespace() {
            let is_port = |port: &String| port.eq_ignore_ascii_case(item);
            match word {
                "set" => self.parameters.set(item, &self.ports)?,
                _ if self.ports.iter().any(is_port) => {}
                _ if self.ports.len() < PortSet::CAPACITY => self.ports.push(item.into()),
                _ => return Err(format!("a core has at most {} ports", PortSet::CAPACITY)),
            }
        }
        Ok(())
    }
}

/// The lines that are neither empty nor comments, with their numbers from 1.
fn statements(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let ends = memchr::memchr_iter(b'\n', text.as_bytes()).chain([text.len()]);
    let lines = ends.scan(0, |start, end| {
        Some(text[std::mem::replace(start, end + 1)..end].trim_ascii())
    });
    (1..)
        .zip(lines)
        .filter(|(_, line)| !line.is_empty() && !line.starts_with('#'))
}

/// A rule's pattern and fields.
fn sides(rule: &str) -> Result<(&str, &str), String> {
    let colon = memchr::memchr(b':', rule.as_bytes()).ok_or(
        "expected `PATTERN : FIELDS`, or a line that starts with `cores`, `source`, `ports` or `set`",
    )?;
    Ok((rule[..colon].trim_ascii(), rule[colon + 1..].trim_ascii()))
}

/// Whether a word of a `cores` line means this core.
fn stands_for(name: &str, core: &Known) -> bool {
    let isa = match core.isa {
        Isa::X86 => "x86",
        Isa::Aarch64 => "aarch64",
        Isa::Amdgpu => "amdgpu",
    };
    name.eq_ignore_ascii_case(isa) || core.is_named(name)
}

fn check_core_name(name: &str) -> Result<(), String> {
    match known().iter().any(|core| stands_for(name, core)) {
        true => Ok(()),
        false => Err(known::no_such_core(name)),
    }
}
