//! Obeys one statement: its labels, and then its directive, macro invocation or instruction.

use std::borrow::Cow;

use super::budget::Budget;
use super::conditions::Conditions;
use super::macros::{Expansion, Macros, Recording, Runs};
use super::names::Names;
use super::parameters::{self, Style};
use super::place::Place;
use crate::asm::limits::{Limit, check_nesting};
use crate::asm::program::Origin;
use crate::asm::reader::format::Format;
use crate::asm::reader::grammar::directives::{self, Action, Block, Content, Directive, Test};
use crate::asm::reader::grammar::labels::split_label;
use crate::asm::reader::statements::{Builder, lay_out};
use crate::asm::text::{is_digits, is_name_byte, lowered, split_word};
use crate::asm::{self, Isa, adapter_of};
use crate::config::Dialect;
use crate::source::Range;

pub(super) struct Interpreter {
    format: Format,
    pub builder: Builder,
    pub names: Names,
    pub macros: Macros,
    pub conditions: Conditions,
    pub budget: Budget,
    /// The character that ends the open `COMMENT` of MASM.
    pub comment_end: Option<char>,
    /// The text that is blamed if expansion runs past a limit.
    pub outermost: Range,
}

/// More text that a statement asks to have read in its place.
pub(super) enum Request {
    /// The operand of an include, with its quotes.
    Include(Box<str>),
    Expand(Box<Expansion>),
}

type Outcome = Result<Option<Request>, Limit>;

impl Interpreter {
    pub fn new(format: Format, text_length: usize) -> Interpreter {
        Interpreter {
            format,
            builder: Builder::new(format.syntax, text_length),
            names: Names::new(format.dialect),
            macros: Macros::new(format.dialect, format.isa() == Isa::Amdgpu),
            conditions: Conditions::default(),
            budget: Budget::new(),
            comment_end: None,
            outermost: Range::default(),
        }
    }

    /// Statements take no effect in a skipped branch, or in a body that is being recorded.
    pub fn is_active(&self) -> bool {
        self.macros.recording.is_none() && self.conditions.is_active()
    }

    pub fn statement(&mut self, whole: &str, place: Place) -> Outcome {
        let is_active = self.is_active();
        let whole = match self.format.dialect {
            Dialect::Nasm if is_active && !whole.starts_with('%') => {
                self.names.expand_defines(whole, &mut self.budget)?
            }
            _ => Cow::Borrowed(whole),
        };
        let mut text = whole.trim_ascii();
        while let Some((name, rest)) = split_label(text) {
            if is_active {
                self.builder.label(name, place.origin);
            }
            text = rest;
        }
        self.unlabelled(text, &whole, place)
    }

    /// `text` is what follows the labels of the statement `whole`.
    pub fn unlabelled(&mut self, text: &str, whole: &str, place: Place) -> Outcome {
        if whole.is_empty() {
            return Ok(None);
        }
        let directive = directives::classify(text, self.format.dialect, self.format.isa());
        let action = directive.as_ref().map(|it| it.action);
        if self.macros.recording.is_some() {
            let ended = self.macros.record(whole, action, place);
            return ended.map_or(Ok(None), |recording| self.end_block(recording));
        }
        if let Some(directive) = directive.filter(|it| it.action != Action::Ignored) {
            return self.directive(&directive, place);
        }
        if !self.is_active() || text.is_empty() {
            return Ok(None);
        }
        // A macro's name may start with a dot, and so look like a directive that we ignore.
        let invocation = self.invocation(text, place.origin)?;
        if invocation.is_none() && action.is_none() {
            self.instruction(text, place.origin)?;
        }
        Ok(invocation)
    }

    fn value(&mut self, text: &str) -> Result<Option<i64>, Limit> {
        self.names.value(text, &mut self.budget)
    }

    fn instruction(&mut self, text: &str, origin: Origin) -> Result<(), Limit> {
        if self.is_label_without_colon(text) {
            self.builder.label(text.trim_matches('|'), origin);
            return Ok(());
        }
        if !self.builder.sections.is_in_code() {
            // Among data, another word is a structure or a macro that we lack. Such a macro may
            // have gone back to the code.
            // In a GPU's metadata, a kernel may have the name of an instruction.
            let is_yaml = self.format.isa() == Isa::Amdgpu
                && self.builder.sections.current.content == Content::Metadata;
            if is_yaml || !asm::is_mnemonic(&lowered(split_word(text).0), self.format.isa()) {
                return Ok(());
            }
            self.builder.sections.current.content = Content::Code;
        }
        if self.format.dialect == Dialect::Nasm && has_preprocessor_syntax(text) {
            self.builder.program.ask_for_preprocessor();
        }
        let text = self.names.symbols.substitute(text, self.builder.syntax)?;
        check_nesting(&text)?;
        self.builder.instruction(&text, origin);
        Ok(())
    }

    fn is_label_without_colon(&self, text: &str) -> bool {
        match self.format.dialect {
            Dialect::Nasm if text.bytes().all(is_name_byte) => {
                let adapter = adapter_of(self.format.isa());
                let is_known =
                    (adapter.is_only_prefixes)(text) || (adapter.is_mnemonic)(&lowered(text));
                text.starts_with('.') || !is_known && !self.builder.program.lacks_definitions
            }
            Dialect::Masm => text.starts_with('|') && text.ends_with('|'),
            _ => false,
        }
    }

    fn invocation(&mut self, statement: &str, origin: Origin) -> Outcome {
        let Some((definition, operands)) = self.macros.invoked_by(statement) else {
            return Ok(None);
        };
        let style = self.macros.style();
        let mut arguments = parameters::split(operands, style);
        // MASM and `.altmacro` pass the value of an argument that starts with `%`.
        for argument in arguments.iter_mut().filter(|_| style == Style::Bare) {
            if let Some(expression) = argument.strip_prefix('%')
                && let Some(number) = self.value(expression)?
            {
                *argument = number.to_string();
            }
        }
        self.budget.spend_on(operands)?;
        let runs = Runs::Invocation { arguments };
        Ok(Some(Request::Expand(Box::new(Expansion {
            definition,
            runs,
            style,
            origin,
        }))))
    }

    fn end_block(&mut self, recording: Recording) -> Outcome {
        self.outermost = recording.place.origin.range;
        let expansion = match recording.block {
            Block::Structure => return Ok(None),
            Block::Macro => {
                self.budget.spend_on(&recording.operands)?;
                let has_plain_count = is_digits(&recording.operands);
                let is_overloaded = self.macros.define(recording);
                // Ranges and defaults of parameters, and overloading, are left to nasm.
                if self.format.dialect == Dialect::Nasm && (is_overloaded || !has_plain_count) {
                    self.builder.program.ask_for_preprocessor();
                }
                return Ok(None);
            }
            Block::Repeat => {
                let count = self.value(&recording.operands)?.unwrap_or_else(|| {
                    self.doubt();
                    1
                });
                let statements = count.saturating_mul(recording.body.len() as i64);
                self.budget.check_room_for(statements)?;
                self.macros.repeat(recording, count.min(statements))
            }
            Block::EachItem | Block::EachCharacter => self.macros.repeat_for_each(recording),
        };
        Ok(Some(Request::Expand(Box::new(expansion))))
    }

    fn directive(&mut self, directive: &Directive, place: Place) -> Outcome {
        let Directive { name, operands, .. } = *directive;
        let origin = place.origin;
        match directive.action {
            Action::If(test, expected) => {
                self.conditions.open();
                self.branch(test, expected, operands)?;
            }
            Action::ElseIf(test, expected) => self.branch(test, expected, operands)?,
            Action::Else => self.branch(Test::Blank, true, "")?,
            Action::EndIf => self.conditions.close(),
            _ if !self.conditions.is_active() => {}
            Action::Open(block) => self.macros.start_recording(block, directive, place),
            Action::ExitMacro => self.macros.exit_early(),
            Action::Purge => self.macros.purge(operands),
            Action::AlternateMacros(on) => self.macros.are_alternate = on,
            Action::Include => return Ok(Some(Request::Include(operands.into()))),
            Action::Set if name.is_empty() => {
                let (name, value) = operands.split_once(',').unwrap_or((operands, ""));
                self.set(name.trim_ascii(), value.trim_ascii(), origin)?;
            }
            Action::Set => self.set(name, operands, origin)?,
            Action::Alias => self.names.alias(name, operands),
            Action::Unalias => self.names.symbols.remove(operands),
            Action::Define => self.names.defines.define(operands),
            Action::DefineExpanded | Action::Assign => self.define_now(directive)?,
            Action::Undefine => self.names.defines.undefine(operands),
            Action::Times => self.times(operands, origin)?,
            Action::Syntax(syntax) => self.builder.syntax = syntax,
            Action::Comment => {
                let mut characters = operands.chars();
                let end = characters.next();
                self.comment_end = end.filter(|&end| !characters.as_str().contains(end));
            }
            Action::ForNasm => self.builder.program.ask_for_preprocessor(),
            _ => {
                let value_of = |text: &str| self.names.value(text, &mut self.budget);
                lay_out(
                    &mut self.builder,
                    directive,
                    self.format.dialect,
                    origin,
                    value_of,
                )?;
            }
        }
        Ok(None)
    }

    fn branch(&mut self, test: Test, expected: bool, operands: &str) -> Result<(), Limit> {
        if !self.conditions.next_branch() {
            return Ok(());
        }
        let is_label = |name: &str| self.builder.has_label(name);
        match self
            .names
            .holds(test, operands, &mut self.budget, is_label)?
        {
            Some(holds) if holds == expected => self.conditions.choose(),
            Some(_) => {}
            None => self.doubt(),
        }
        Ok(())
    }

    /// Notes that something could not be evaluated, so instructions may be missing here.
    fn doubt(&mut self) {
        self.builder.doubt = true;
        if self.format.dialect == Dialect::Nasm {
            self.builder.program.ask_for_preprocessor();
        }
    }

    /// A name that is set to the current address is a label.
    pub fn set(&mut self, name: &str, text: &str, origin: Origin) -> Result<(), Limit> {
        if matches!(text, "." | "$") {
            self.builder.label(name, origin);
            return Ok(());
        }
        self.names.set(name, text, &mut self.budget)
    }

    /// Obeys `%xdefine` and `%assign`, whose values are fixed where they stand.
    fn define_now(&mut self, directive: &Directive) -> Result<(), Limit> {
        let (name, body) = split_word(directive.operands);
        let value = match directive.action {
            Action::Assign => self.value(body)?.map(|value| value.to_string()),
            _ => Some(
                self.names
                    .expand_defines(body, &mut self.budget)?
                    .into_owned(),
            ),
        };
        match value {
            Some(value) => self.names.defines.define(&format!("{name} {value}")),
            None => self.builder.program.ask_for_preprocessor(),
        }
        Ok(())
    }

    /// Obeys NASM's `times COUNT instruction`.
    fn times(&mut self, operands: &str, origin: Origin) -> Result<(), Limit> {
        let Some((count, statement)) = directives::split_times(operands) else {
            return Ok(());
        };
        // A count that depends on the address pads for alignment.
        if count.contains('$') || directives::classify(statement, Dialect::Nasm, Isa::X86).is_some()
        {
            return Ok(());
        }
        let Some(count) = self.value(count)? else {
            self.builder.doubt = true;
            return Ok(());
        };
        self.budget.check_room_for(count)?;
        (0..count).try_for_each(|_| {
            self.budget.spend_on(statement)?;
            self.instruction(statement, origin)
        })
    }
}

/// Looks for NASM's `%+`, `%[name]`, `%$local` and their like. `a % b` is arithmetic.
fn has_preprocessor_syntax(text: &str) -> bool {
    let mut after_percent = text.split('%').skip(1);
    after_percent.any(|rest| rest.starts_with(['+', '[', '$', '!', '?', '{', '-']))
}
