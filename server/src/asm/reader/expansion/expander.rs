//! Supplies the interpreter with statements: from the file, its includes and the bodies of macros.

use std::borrow::Cow;
use std::io::ErrorKind;
use std::path::PathBuf;
use std::sync::Arc;

use super::c_preprocessor::{self, CPreprocessor};
use super::cursor::{Cursor, is_plain};
use super::interpreter::{Interpreter, Request};
use super::macros::{Expansion, Macro, Recording, Runs};
use super::parameters::Arguments;
use super::place::Place;
use super::symbols::Value;
use crate::asm::limits::{Limit, MAX_INCLUDE_DEPTH, MAX_LINE_BYTES};
use crate::asm::problem::ProblemKind;
use crate::asm::program::Origin;
use crate::asm::reader::format::Format;
use crate::asm::reader::grammar::comments::{self, Comments};
use crate::asm::reader::grammar::directives::{self, Action};
use crate::asm::reader::grammar::labels::split_label;
use crate::asm::reader::grammar::lines::line_marker;
use crate::asm::reader::includes::{self, Lookup};
use crate::asm::reader::listing::row::machine_code_length;
use crate::asm::reader::source::Source;
use crate::asm::reader::statements::{Builder, LEFT_OUT, Unlinked, WrittenAt};
use crate::asm::text::split_word;
use crate::asm::{Isa, amdgpu};
use crate::config::Dialect;
use crate::source::{Line, Range};

/// Looking for a file in one folder takes as long as reading this many statements.
const STEPS_PER_LOOKUP: usize = 20;

pub(in crate::asm::reader) struct Expander<'a> {
    source: &'a Source<'a>,
    format: Format,
    pub(super) interpreter: Interpreter,
    pub(super) c_preprocessor: CPreprocessor,
    /// The includes that are being read, the outermost first.
    open_includes: Vec<PathBuf>,
}

pub(in crate::asm::reader) fn expand(source: &Source) -> Unlinked {
    let mut expander = Expander::new(source, source.format);
    expander.predefine();
    let mut cursor = Cursor::new(source.text, source.format);
    while cursor.lines.has_more() {
        expander.next_line(&mut cursor);
    }
    expander.finish()
}

impl<'a> Expander<'a> {
    pub fn new(source: &'a Source<'a>, format: Format) -> Expander<'a> {
        Expander::with_room_for(source.text.len(), source, format)
    }

    pub(super) fn with_room_for(bytes: usize, source: &'a Source, format: Format) -> Expander<'a> {
        Expander {
            source,
            format,
            interpreter: Interpreter::new(format, bytes),
            c_preprocessor: CPreprocessor::new(),
            open_includes: Vec::new(),
        }
    }

    pub fn builder(&mut self) -> &mut Builder {
        &mut self.interpreter.builder
    }

    /// Reads the next line of the analysed text, with those that continue it.
    pub(super) fn next_line(&mut self, cursor: &mut Cursor) {
        let (text, range) = cursor.peek_trimmed();
        let place = Place::at(range);
        if !cursor.comments.in_block() && self.needs_no_expansion(text) {
            cursor.lines.advance();
            self.guarded(range, |it| {
                let request = it.interpreter.unlabelled(text, text, place)?;
                it.fulfil(request, place.origin)
            });
        } else {
            self.guarded(range, |it| it.line(cursor, place));
        }
    }

    /// Reads a line that a real preprocessor printed, without its comments.
    pub fn preprocessed_line(&mut self, code: &str, place: Place) {
        self.guarded(place.origin.range, |it| match code.len() {
            0..=MAX_LINE_BYTES => it.statements(code, place),
            _ => Err(Limit::LineLength),
        });
    }

    pub fn finish(mut self) -> Unlinked {
        self.end_open_blocks();
        self.interpreter.builder.finish()
    }

    /// A block that never ends is being typed. What it swallowed is read as if it were not there.
    pub(super) fn end_open_blocks(&mut self) {
        while let Some(Recording { place, body, .. }) = self.interpreter.macros.recording.take() {
            let range = place.origin.range;
            (self.builder().program).add_problem(range, ProblemKind::UnendedBlock);
            if let Err(limit) = self.interpreter.budget.spend_for_file(body.len()) {
                (self.builder().program).add_problem(range, ProblemKind::PastLimit(limit));
                break;
            }
            self.builder().doubt = true;
            for (text, place) in body {
                self.guarded(place.origin.range, |it| it.statement(&text, place));
            }
        }
        if self.c_preprocessor.needs_clang {
            self.builder().program.ask_for_preprocessor();
        }
    }

    pub(super) fn predefine(&mut self) {
        let settings = self.source.settings;
        if self.format.has_c_preprocessor {
            self.c_preprocessor.predefine(self.format.isa(), settings);
        }
        if self.format.dialect == Dialect::Nasm && settings.flags.iter().any(|it| it == "-include")
        {
            self.builder().program.ask_for_preprocessor();
        }
        if self.format.isa() == Isa::Amdgpu
            && let Some(target) = settings.gpu.first()
        {
            for (name, value) in amdgpu::version_symbols(target).into_iter().flatten() {
                self.interpreter
                    .names
                    .symbols
                    .set(name, Value::Number(value.into()));
            }
            let processor = target.split(':').next().unwrap_or(target);
            if self.format.has_c_preprocessor {
                self.c_preprocessor
                    .defines
                    .define(&format!("__{processor}__ 1"));
            }
        }
        for define in &settings.defines {
            let (name, value) = define.split_once('=').unwrap_or((define, "1"));
            if self.format.has_c_preprocessor {
                self.c_preprocessor
                    .defines
                    .define(&format!("{name} {value}"));
            } else if self.format.dialect == Dialect::Nasm {
                self.interpreter
                    .names
                    .defines
                    .define(&format!("{name} {value}"));
            } else {
                // A value that nests too deep leaves the name undefined.
                let _ = self.interpreter.set(name, value, Origin::default());
            }
        }
    }

    /// Most lines are one statement with no label, comment or macro, and take a short way.
    fn needs_no_expansion(&self, text: &str) -> bool {
        is_plain(text, self.format)
            && !self.c_preprocessor.defines.may_occur_in(text)
            && !self.interpreter.names.defines.may_occur_in(text)
            && self.interpreter.comment_end.is_none()
            && self.c_preprocessor.conditions.is_active()
    }

    /// Runs one line of the file. Past a limit, all that it gave is taken back, and one unknown
    /// instruction stands for it.
    fn guarded(&mut self, range: Range, work: impl FnOnce(&mut Self) -> Result<(), Limit>) {
        let checkpoint = self.builder().checkpoint();
        let depth = self.interpreter.conditions.depth();
        let c_depth = self.c_preprocessor.conditions.depth();
        self.interpreter.budget.start_line();
        self.interpreter.outermost = range;
        let Err(limit) = work(self) else {
            return;
        };
        self.interpreter.conditions.close_down_to(depth);
        self.c_preprocessor.conditions.close_down_to(c_depth);
        self.interpreter.macros.abandon();
        self.open_includes.clear();
        let (range, builder) = (self.interpreter.outermost, self.builder());
        builder.roll_back(checkpoint);
        builder
            .program
            .add_problem(range, ProblemKind::PastLimit(limit));
        if builder.sections.is_in_code() {
            builder.instruction(LEFT_OUT, Place::at(range).origin);
        }
    }

    fn line(&mut self, cursor: &mut Cursor, place: Place) -> Result<(), Limit> {
        let has_c = self.format.has_c_preprocessor;
        let text = cursor.advance();
        if let Some(end) = self.interpreter.comment_end {
            self.interpreter.comment_end.take_if(|_| text.contains(end));
            return Ok(());
        }
        let is_c_directive =
            has_c && !cursor.comments.in_block() && c_preprocessor::is_directive(&text);
        let code = cursor.comments.strip(&text, is_c_directive);
        if code.len() > MAX_LINE_BYTES {
            return self.long_line(&code);
        }
        let budget = &mut self.interpreter.budget;
        if is_c_directive {
            let included = self.c_preprocessor.directive(&code, budget)?;
            return included.map_or(Ok(()), |operand| self.include(operand, place.origin));
        }
        if !self.c_preprocessor.conditions.is_active() {
            return Ok(());
        }
        if has_c
            && let Some(expanded) = cursor.expand(&code, &self.c_preprocessor.defines, budget)?
        {
            let expanded = Comments::new(self.format).strip(&expanded, false);
            return self.statements(&expanded, place);
        }
        if place.line.is_none() || matches!(text, Cow::Owned(_)) {
            return self.statements(&code, place);
        }
        self.statements_in_columns(&code, place.origin.range)?;
        self.source_map_comment(&code, &text[code.len()..], place);
        Ok(())
    }

    /// Compilers put two parts of the source map into comments: line markers and inline stacks.
    fn source_map_comment(&mut self, code: &str, comment: &str, place: Place) {
        let locations = &mut self.builder().locations;
        if let Some((line, name)) = line_marker(comment).filter(|_| code.is_empty()) {
            let counts_from = Some(place.origin.range.start.line.next());
            let file = (!name.is_empty()).then(|| locations.named_file(name));
            locations.written_at = file.map(|file| WrittenAt {
                file,
                line,
                counts_from,
            });
        } else if comment.ends_with(']') && split_word(code.trim_ascii_start()).0 == ".loc" {
            locations.loc_comment(comment);
        }
    }

    /// Compilers write long strings and tables on one line. Those hold no code.
    fn long_line(&self, code: &str) -> Result<(), Limit> {
        let directive =
            directives::classify(code.trim_ascii(), self.format.dialect, self.format.isa());
        match directive.map(|directive| directive.action) {
            Some(Action::Space | Action::Values(_)) => Ok(()),
            _ => Err(Limit::LineLength),
        }
    }

    /// Reads code that stands in the file as it is, so that each part has its own columns.
    fn statements_in_columns(&mut self, code: &str, line: Range) -> Result<(), Limit> {
        let skipped = match self.format.dialect {
            Dialect::Masm if self.format.is_listing => machine_code_length(code),
            _ => 0,
        };
        for (offset, mut text) in comments::statements(&code[skipped..], self.format) {
            let end = skipped + offset + text.len();
            let place = |start: usize, part: &str| {
                Place::at(Range::in_line(
                    line.start.line,
                    start as u32,
                    (start + part.len()) as u32,
                ))
            };
            while let Some((_, rest)) = split_label(text).filter(|(_, rest)| !rest.is_empty()) {
                let label = text[..text.len() - rest.len()].trim_ascii_end();
                self.statement(label, place(end - text.len(), label))?;
                text = rest;
            }
            self.statement(text, place(end - text.len(), text))?;
        }
        Ok(())
    }

    /// Reads code that does not stand in the file as it is, so that all of it has one place.
    fn statements(&mut self, code: &str, place: Place) -> Result<(), Limit> {
        comments::statements(code, self.format)
            .try_for_each(|(_, text)| self.statement(text, place))
    }

    fn statement(&mut self, text: &str, place: Place) -> Result<(), Limit> {
        let request = self.interpreter.statement(text, place)?;
        self.fulfil(request, place.origin)
    }

    fn fulfil(&mut self, request: Option<Request>, origin: Origin) -> Result<(), Limit> {
        match request {
            None => Ok(()),
            Some(Request::Include(operand)) => self.include(&operand, origin),
            Some(Request::Expand(expansion)) => self.run_all(*expansion),
        }
    }

    fn include(&mut self, operand: &str, origin: Origin) -> Result<(), Limit> {
        if self.open_includes.len() >= MAX_INCLUDE_DEPTH {
            return Err(Limit::IncludeDepth);
        }
        let Source {
            path,
            settings,
            files,
            ..
        } = *self.source;
        let includer = self.open_includes.last().map_or(path, |it| it);
        let folders = includes::folders(path, settings);
        let Lookup { tried, found } = includes::find(operand, includer, &folders, files);
        self.interpreter
            .budget
            .spend(1 + STEPS_PER_LOOKUP * tried.len())?;
        let included = tried.last().cloned().unwrap_or_default();
        self.builder().program.includes.extend(tried);
        let text = match found {
            Ok(text) => text,
            Err(error) => {
                self.failed_include(operand.into(), &error, origin.range);
                return Ok(());
            }
        };
        let locations = &mut self.builder().locations;
        let (file, outside) = (locations.file(&included), locations.written_at);
        self.open_includes.push(included);
        let mut cursor = Cursor::new(&text, self.format);
        let mut result = Ok(());
        while cursor.lines.has_more() && result.is_ok() {
            let line = cursor.lines.next;
            self.builder().locations.written_at = Some(WrittenAt {
                file,
                line,
                counts_from: None,
            });
            result = (self.interpreter.budget.spend_on(cursor.lines.peek()))
                .and_then(|()| self.line(&mut cursor, Place { origin, line: None }));
        }
        self.builder().locations.written_at = outside;
        self.open_includes.pop();
        result
    }

    fn failed_include(&mut self, operand: String, error: &std::io::Error, range: Range) {
        let (format, program) = (self.format, &mut self.builder().program);
        if format.is_listing {
            return;
        }
        program.lacks_definitions = true;
        if error.kind() != ErrorKind::NotFound {
            let cause = error.to_string();
            program.add_problem(range, ProblemKind::UnreadableInclude { operand, cause });
        } else if format.has_c_preprocessor {
            // It may be a system header.
            program.ask_for_preprocessor();
        } else {
            program.add_problem(range, ProblemKind::MissingInclude { operand });
        }
    }

    fn run_all(&mut self, expansion: Expansion) -> Result<(), Limit> {
        let Expansion {
            definition,
            runs,
            style,
            origin,
        } = expansion;
        let bind = |values, serial| {
            Some(Arguments::new(
                &definition.parameters,
                values,
                style,
                serial,
            ))
        };
        match runs {
            Runs::Invocation { arguments } => {
                let serial = self.interpreter.macros.invocations;
                self.interpreter.macros.invocations += 1;
                self.run(&definition, bind(arguments, serial), origin)
            }
            Runs::Times(count) => (0..count).try_for_each(|_| self.run(&definition, None, origin)),
            Runs::EachOf(items) => items.into_iter().try_for_each(|item| {
                let serial = self.interpreter.macros.invocations;
                self.run(&definition, bind(vec![item], serial), origin)
            }),
        }
    }

    fn run(
        &mut self,
        definition: &Arc<Macro>,
        mut arguments: Option<Arguments>,
        outer: Origin,
    ) -> Result<(), Limit> {
        self.interpreter.macros.enter(definition)?;
        let open_conditions = self.interpreter.conditions.depth();
        let (mut entered_line, mut origin) = (None, outer);
        let is_inherited = self.interpreter.macros.is_inherited(definition);
        for (text, place) in &definition.body {
            let line = (place.line).map(|line| if is_inherited { Line::MAX } else { line });
            let is_active = self.interpreter.is_active();
            if is_active && entered_line != line {
                origin = line.map_or(outer, |line| self.builder().enter_line(outer, line));
                entered_line = line;
            }
            let (keyword, names) = split_word(text);
            let text = match &mut arguments {
                Some(arguments) if is_active && keyword.eq_ignore_ascii_case("local") => {
                    self.interpreter.budget.spend_on(text)?;
                    arguments.add_locals(names);
                    continue;
                }
                Some(arguments) => arguments.substitute(text)?,
                None => (&**text).into(),
            };
            self.interpreter.budget.spend_on(&text)?;
            self.statements(&text, Place { origin, line })?;
            if std::mem::take(&mut self.interpreter.macros.is_exiting) {
                self.interpreter.conditions.close_down_to(open_conditions);
                break;
            }
        }
        self.interpreter.macros.leave();
        Ok(())
    }
}
