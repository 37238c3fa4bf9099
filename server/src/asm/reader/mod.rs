//! Text to a program, in every dialect. Reading never fails, and starts no process.
//!
//! A line passes through `lines` (comments, includes), `c_preprocessor`, `statement` (labels and
//! directives) and `macros`, and ends in the `builder`. A listing goes to the builder directly.

mod builder;
mod bytes;
mod c_preprocessor;
mod comments;
mod conditions;
mod defines;
mod detect;
mod directives;
mod evidence;
pub(crate) mod expanded;
pub(crate) mod includes;
mod lines;
mod link;
mod listing;
mod macros;
mod no_return;
mod parameters;
mod relative;
mod sections;
mod statement;
mod symbols;
mod tables;

use std::path::{Path, PathBuf};

pub(crate) use detect::{Format, Object, detect};
pub(crate) use evidence::OTHER_ISA;

use super::limits::{Limit, MAX_FILE_EXPANSION, MAX_LINE_EXPANSION};
use super::program::{Origin, Program};
use crate::config::{Dialect, Settings};
use crate::source::{Code, Diagnostic, Files, Line, Range, Severity, Text};
use builder::{Builder, Content};
use conditions::Conditions;
use defines::Defines;
use macros::Macros;
use symbols::Symbols;

/// The text of the unknown instruction that stands for a line past a limit.
pub(crate) const LEFT_OUT: &str = "(left out)";

pub(crate) struct Source<'a> {
    pub path: &'a Path,
    pub text: &'a Text,
    pub format: Format,
    pub settings: &'a Settings,
    pub files: &'a dyn Files,
}

pub(crate) fn read(source: &Source) -> Program {
    if source.format.dialect == Dialect::Listing {
        return listing::read(source);
    }
    let mut reader = Reader::new(source);
    reader.predefine();
    reader.read_file();
    reader.finish()
}

struct Reader<'a> {
    source: &'a Source<'a>,
    format: Format,
    builder: Builder,
    symbols: Symbols,
    defines: Defines,
    macros: Macros,
    conditions: Conditions,
    c_conditions: Conditions,
    /// The includes that are being read, outermost first.
    open_includes: Vec<PathBuf>,
    /// The character that ends the open `COMMENT` of MASM.
    comment_end: Option<char>,
    /// The statements that expansion may still give, for this line and for the file.
    line_steps: usize,
    file_steps: usize,
    /// The line of the file that is being expanded.
    outermost: Range,
}

/// Where a piece of text comes from.
#[derive(Clone, Copy)]
struct Place {
    origin: Origin,
    /// The line of the analysed file that it is written on, if it is in that file.
    line: Option<Line>,
}

impl Place {
    fn at(range: Range) -> Place {
        Place {
            origin: Origin { range, frame: None },
            line: Some(range.start.line),
        }
    }
}

impl<'a> Reader<'a> {
    fn new(source: &'a Source<'a>) -> Reader<'a> {
        let format = source.format;
        Reader {
            source,
            format,
            builder: Builder::new(format.syntax, source.text.len()),
            symbols: Symbols::default(),
            defines: Defines::new(format.dialect == Dialect::Nasm),
            macros: Macros::default(),
            conditions: Conditions::default(),
            c_conditions: Conditions::default(),
            open_includes: Vec::new(),
            comment_end: None,
            line_steps: 0,
            file_steps: MAX_FILE_EXPANSION,
            outermost: Range::default(),
        }
    }

    fn predefine(&mut self) {
        if self.format.has_c_preprocessor {
            self.predefine_c_macros();
        }
        for define in &self.source.settings.defines {
            let (name, value) = define.split_once('=').unwrap_or((define, "1"));
            if self.format.has_c_preprocessor || self.format.dialect == Dialect::Nasm {
                self.defines.define(&format!("{name} {value}"));
            } else {
                // A value that nests too deep leaves the name undefined.
                let _ = self.set(name, value, Origin::default());
            }
        }
    }

    fn finish(mut self) -> Program {
        self.close_blocks();
        self.builder.finish()
    }

    /// Runs one line of the file. Past a limit, all that it gave is taken back, and one unknown
    /// instruction stands for it.
    fn guarded(&mut self, range: Range, work: impl FnOnce(&mut Self) -> Result<(), Limit>) {
        let checkpoint = self.builder.checkpoint();
        let depths = (self.conditions.depth(), self.c_conditions.depth());
        let allowed = self.file_steps.min(MAX_LINE_EXPANSION);
        self.line_steps = allowed;
        self.outermost = range;
        let result = work(self);
        self.file_steps -= allowed - self.line_steps;
        let Err(limit) = result else {
            return;
        };
        self.builder.roll_back(checkpoint);
        self.conditions.close_down_to(depths.0);
        self.c_conditions.close_down_to(depths.1);
        self.macros.abandon();
        self.open_includes.clear();
        let diagnostic = limit.diagnostic(self.outermost);
        self.builder.program.diagnostics.push(diagnostic);
        if self.builder.sections.current.content == Content::Code {
            let origin = Place::at(self.outermost).origin;
            self.builder.instruction(LEFT_OUT, origin);
        }
    }

    /// Counts a text that expansion gives against the limit. A long one counts as several.
    fn spend(&mut self, text: &str) -> Result<(), Limit> {
        let left = self.line_steps.checked_sub(1 + text.len() / 128);
        self.line_steps = left.ok_or(Limit::Expansion)?;
        Ok(())
    }

    fn warn(&mut self, range: Range, code: Code, message: String) {
        let diagnostic = Diagnostic::new(range, Severity::Warning, code, message);
        self.builder.program.diagnostics.push(diagnostic);
    }

    /// What follows can be read only roughly until the real preprocessor has run.
    fn ask_for_preprocessor(&mut self) {
        self.builder.program.needs_preprocessor = true;
        self.builder.program.lacks_definitions = true;
    }
}
