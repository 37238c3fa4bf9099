//! The lines of the file and of its includes: continuations, comments and single-line macros.

use std::borrow::Cow;
use std::io::ErrorKind;

use super::comments::{self, Comments};
use super::defines::Failure;
use super::directives::{self, Action};
use super::includes::{self, Lookup};
use super::{Format, Place, Reader, Source, c_preprocessor, listing};
use crate::asm::Syntax;
use crate::asm::limits::{Limit, MAX_INCLUDE_DEPTH, MAX_LINE_BYTES};
use crate::asm::program::Origin;
use crate::asm::text::byte_set;
use crate::config::Dialect;
use crate::source::{Code, Line, Range, Text};

/// A text that is being read line by line.
struct Cursor<'a> {
    lines: &'a Text,
    next: Line,
    comments: Comments,
}

impl<'a> Cursor<'a> {
    /// The next line, with those that a final backslash joins to it.
    fn line(&mut self, joins: bool) -> Cow<'a, str> {
        let mut text = Cow::Borrowed(self.lines.line(self.next));
        self.next = self.next.next();
        while joins && text.ends_with('\\') && self.has_more() {
            let joined = text.to_mut();
            joined.pop();
            joined.push_str(self.lines.line(self.next));
            self.next = self.next.next();
        }
        text
    }

    fn has_more(&self) -> bool {
        self.next <= self.lines.last_line()
    }
}

impl Reader<'_> {
    pub(super) fn read_file(&mut self) {
        let mut cursor = self.cursor(self.source.text);
        while cursor.has_more() {
            let line = cursor.lines.line(cursor.next);
            let text = line.trim_ascii();
            let start = (line.trim_ascii_end().len() - text.len()) as u32;
            let range = Range::in_line(cursor.next, start, start + text.len() as u32);
            let place = Place::at(range);
            if !cursor.comments.in_block() && self.is_plain(text) {
                cursor.next = cursor.next.next();
                self.guarded(range, |reader| reader.unlabelled(text, text, place));
            } else {
                self.guarded(range, |reader| reader.line(&mut cursor, place));
            }
        }
    }

    /// Whether a line is one statement with no label, comment or macro to expand, as most are.
    fn is_plain(&self, text: &str) -> bool {
        let Format {
            dialect, syntax, ..
        } = self.format;
        let special = match (dialect, syntax) {
            (Dialect::Apple, Syntax::Aarch64) => const { &byte_set(b":;/\\%") },
            (_, Syntax::Aarch64) => const { &byte_set(b":;/\\") },
            _ => const { &byte_set(b":;/\\#") },
        };
        // No early exit, as most lines are read to their end anyway and a branch a byte is slower.
        let has_special =
            (text.bytes()).fold(false, |seen, byte| seen | special[usize::from(byte)]);
        text.len() <= MAX_LINE_BYTES
            && !(has_special || text.starts_with('#') || self.defines.may_occur_in(text))
            && self.comment_end.is_none()
            && self.c_conditions.is_active()
            && !(dialect == Dialect::Masm && self.format.is_listing)
    }

    pub(super) fn include(&mut self, operand: &str, origin: Origin) -> Result<(), Limit> {
        if self.open_includes.len() >= MAX_INCLUDE_DEPTH {
            return Err(Limit::IncludeDepth);
        }
        let Source { path, settings, .. } = self.source;
        let includer = self.open_includes.last().map_or(*path, |it| it);
        let folders = includes::folders(path, settings);
        let Lookup { tried, found } =
            includes::find(operand, includer, &folders, self.source.files);
        // Looking for a file takes as long as reading many statements.
        self.line_steps = self.line_steps.saturating_sub(20 * tried.len());
        self.spend(operand)?;
        let read = tried.last().cloned().unwrap_or_default();
        self.builder.program.includes.extend(tried);
        let text = match found {
            Ok(text) => text,
            Err(error) => {
                self.failed_include(operand, &error, origin.range);
                return Ok(());
            }
        };
        self.open_includes.push(read);

        let mut cursor = self.cursor(&text);
        while cursor.has_more() {
            self.spend(text.line(cursor.next))?;
            self.line(&mut cursor, Place { origin, line: None })?;
        }
        self.open_includes.pop();
        Ok(())
    }

    fn failed_include(&mut self, operand: &str, error: &std::io::Error, range: Range) {
        if self.format.is_listing {
            return;
        }
        self.builder.program.lacks_definitions = true;
        if error.kind() != ErrorKind::NotFound {
            self.warn(range, Code::Limit, includes::unreadable(operand, error));
        } else if self.format.has_c_preprocessor {
            // It may be a system header.
            self.ask_for_preprocessor();
        } else {
            let message = format!("Cannot find {operand}. {}", includes::ADVICE);
            self.warn(range, Code::Compiler, message);
        }
    }

    fn cursor<'b>(&self, lines: &'b Text) -> Cursor<'b> {
        Cursor {
            lines,
            next: Line::FIRST,
            comments: Comments::new(self.format),
        }
    }

    fn line(&mut self, cursor: &mut Cursor, place: Place) -> Result<(), Limit> {
        let has_c = self.format.has_c_preprocessor;
        let text = cursor.line(has_c || !self.format.is_gas());
        if let Some(end) = self.comment_end {
            self.comment_end.take_if(|_| text.contains(end));
            return Ok(());
        }
        let is_c_directive = has_c && !cursor.comments.in_block() && c_preprocessor::opens(&text);
        let code = cursor.comments.strip(&text, is_c_directive);
        if code.len() > MAX_LINE_BYTES {
            return self.long_line(&code);
        }
        if is_c_directive {
            return self.c_directive(&code, place.origin);
        }
        if !self.c_conditions.is_active() {
            return Ok(());
        }
        if has_c && let Some(expanded) = self.expand_c_macros(&code, cursor)? {
            let expanded = Comments::new(self.format).strip(&expanded, false);
            return self.statements(&expanded, place);
        }
        if place.line.is_none() || matches!(text, Cow::Owned(_)) {
            return self.statements(&code, place);
        }
        let skipped = match self.format.dialect {
            Dialect::Masm if self.format.is_listing => listing::row::machine_code_length(&code),
            _ => 0,
        };
        for (offset, statement) in comments::statements(&code[skipped..], self.format) {
            let start = (skipped + offset) as u32;
            let line = place.origin.range.start.line;
            let range = Range::in_line(line, start, start + statement.len() as u32);
            self.statement_in_columns(statement, range)?;
        }
        Ok(())
    }

    /// Compilers write long strings and tables on one line. Those hold no code.
    fn long_line(&mut self, code: &str) -> Result<(), Limit> {
        let statement = code.trim_ascii();
        let directive = directives::classify(statement, self.format.dialect, self.format.isa());
        match directive.map(|directive| directive.action) {
            Some(Action::Space | Action::Values(_)) => Ok(()),
            _ => Err(Limit::LineLength),
        }
    }

    /// The line with C's macros expanded, if it has any.
    fn expand_c_macros(
        &mut self,
        code: &str,
        cursor: &mut Cursor,
    ) -> Result<Option<String>, Limit> {
        let mut code = Cow::Borrowed(code);
        loop {
            match self.defines.expand(&code, &mut self.line_steps) {
                Ok(Cow::Borrowed(_)) => return Ok(None),
                Ok(Cow::Owned(expanded)) => return Ok(Some(expanded)),
                Err(Failure::Past(limit)) => return Err(limit),
                // Arguments go on in the next line, unless this one is half typed.
                Err(Failure::Unclosed) if code.trim_ascii_end().ends_with([',', '(']) => {}
                Err(Failure::Unclosed) => return Ok(Some(code.into_owned())),
            }
            if !cursor.has_more() {
                return Ok(Some(code.into_owned()));
            }
            self.spend(&code)?;
            let next = cursor.line(true);
            code.to_mut().push_str(&cursor.comments.strip(&next, false));
        }
    }

    /// Reads text that is free of comments and does not stand in the file as it is.
    pub(super) fn statements(&mut self, code: &str, place: Place) -> Result<(), Limit> {
        comments::statements(code, self.format)
            .try_for_each(|(_, statement)| self.statement(statement, place))
    }
}
