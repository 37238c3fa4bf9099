//! Collects labels, instructions and data into a program.

use rustc_hash::{FxHashMap, FxHashSet};

use super::link::{self, Reference, Table};
use crate::asm::flow::{self, Flow};
use crate::asm::program::{Frame, Label, Origin, Program, Span, Statement, Target};
use crate::asm::text::{comma_separated, is_name_byte, runs, split_word};
use crate::asm::{Isa, Syntax, markers};
use crate::source::Line;

/// Stands for a target that no assembler would read.
pub(super) const DEMANGLED: &str = "function";

pub(super) struct Builder {
    pub program: Program,
    pub syntax: Syntax,
    /// The next instruction follows something that could not be evaluated.
    pub doubt: bool,
    pub sections: Sections,
    pub(super) bytes: super::bytes::Pending,
    prefixes: String,
    /// NASM's last non-local label.
    scope: Span,
    runs_of_line: FxHashMap<Line, u32>,
    /// The keys of the first so many labels, gathered when `.ifdef` asks.
    known_labels: (FxHashSet<u64>, usize),
    links: Links,
}

/// What the builder leaves for `link` to resolve.
#[derive(Default)]
pub(super) struct Links {
    pub references: Vec<Reference>,
    pub tables: Vec<Table>,
    /// The keys of the names that are declared as functions or exported.
    pub declared: FxHashSet<u64>,
    /// The statements that end a function.
    pub ends: Vec<u32>,
}

/// How much had been built, to go back to when an expansion is given up.
#[derive(Clone, Copy)]
pub(super) struct Checkpoint {
    statements: usize,
    labels: usize,
    markers: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Content {
    Code,
    Data,
    /// Debug and unwind data, whose references to labels are no jump tables.
    Metadata,
}

#[derive(Clone, Copy)]
pub(super) struct Section {
    id: u32,
    pub content: Content,
}

pub(super) struct Sections {
    pub current: Section,
    pub previous: Section,
    pub stack: Vec<Section>,
    known: FxHashMap<Box<str>, Section>,
}

impl Sections {
    fn new() -> Sections {
        let text = Section {
            id: 0,
            content: Content::Code,
        };
        Sections {
            current: text,
            previous: text,
            stack: Vec::new(),
            known: [(".text".into(), text)].into_iter().collect(),
        }
    }

    pub fn enter(&mut self, name: &str, content: Content) {
        self.previous = self.current;
        self.current = self.known.get(name).copied().unwrap_or_else(|| {
            let id = self.known.len() as u32;
            self.known.insert(name.into(), Section { id, content });
            Section { id, content }
        });
    }
}

impl Builder {
    pub fn new(syntax: Syntax, text_length: usize) -> Builder {
        let mut program = Program::new(syntax.isa());
        program.texts.reserve(text_length);
        program.statements.reserve(text_length / 32);
        Builder {
            program,
            syntax,
            doubt: false,
            sections: Sections::new(),
            bytes: Default::default(),
            prefixes: String::new(),
            scope: Span::default(),
            runs_of_line: FxHashMap::default(),
            known_labels: Default::default(),
            links: Links::default(),
        }
    }

    pub fn finish(mut self) -> Program {
        self.flush_bytes(false);
        link::link(&mut self.program, &self.links);
        self.program
    }

    /// The origin of what one more run through a body line gives.
    pub fn enter_line(&mut self, outer: Origin, line: Line) -> Origin {
        let runs = self.runs_of_line.entry(line).or_default();
        self.program.frames.push(Frame {
            parent: outer.frame,
            line,
            expansion: *runs,
        });
        *runs += 1;
        Origin {
            frame: Some(self.program.frames.len() as u32 - 1),
            ..outer
        }
    }

    pub fn label(&mut self, name: &str, origin: Origin) {
        self.flush_bytes(false);
        if self.sections.current.content == Content::Metadata {
            return;
        }
        let span = self.store_name(name);
        if self.syntax == Syntax::Nasm && !name.starts_with('.') {
            self.scope = span;
        }
        self.program.labels.push(Label {
            name: span,
            scope_length: span.end - span.start - name.len() as u32,
            origin,
            section: self.sections.current.id,
            position: self.position(),
            statement: None,
        });
    }

    pub fn has_label(&mut self, name: &str) -> bool {
        let (keys, count) = &mut self.known_labels;
        let labels = self.program.labels.iter().skip(*count);
        keys.extend(labels.map(|it| link::key(self.program.text(it.name))));
        *count = self.program.labels.len();
        keys.contains(&link::key(name))
    }

    pub fn instruction(&mut self, text: &str, origin: Origin) {
        self.flush_bytes(true);
        if self.program.isa == Isa::X86 && flow::is_only_prefixes(text) {
            self.prefixes.extend([text, " "]);
        } else {
            self.push_instruction(text, self.syntax, origin);
        }
    }

    pub(super) fn push_instruction(&mut self, text: &str, syntax: Syntax, origin: Origin) {
        let (flow, target) = flow::classify(text, self.program.isa);
        if matches!(flow, Flow::Branch | Flow::Jump) {
            let reference = self.reference(target.strip_suffix("@PLT").unwrap_or(target));
            self.links.references.push(reference);
        }
        let text = if !target.is_empty() && is_demangled(target) {
            self.store_instruction(&[&text[..text.len() - target.len()], DEMANGLED].concat())
        } else {
            self.store_instruction(text)
        };
        self.program.statements.push(Statement {
            text,
            syntax,
            origin,
            flow,
            section: self.sections.current.id,
            next: None,
            target: Target::None,
            doubtful: std::mem::take(&mut self.doubt),
        });
        markers::take_byte_marker(&mut self.program);
    }

    /// Notes the labels that a data directive names, as it may be part of a jump table.
    pub fn data(&mut self, operands: &str) {
        self.flush_bytes(false);
        self.doubt |= self.follows_code();
        let Some(label) = self.last_label() else {
            return;
        };
        for operand in comma_separated(operands) {
            let own_name = self.program.label_name(label);
            let mut names = runs(operand, is_name_byte).map(|(_, name)| name);
            let Some(name) = names.find(|name| *name != own_name && link::may_be_label(name))
            else {
                continue;
            };
            let entry = self.reference(name);
            match self.links.tables.last_mut() {
                Some(table) if table.label == label => table.entries.push(entry),
                _ => self.links.tables.push(Table {
                    label,
                    entries: vec![entry],
                }),
            }
        }
    }

    pub fn declare_function(&mut self, name: &str) {
        self.links.declared.insert(link::key(name));
    }

    pub fn end_function(&mut self) {
        self.flush_bytes(false);
        if let Some(last) = self.last_statement() {
            self.links.ends.push(last);
        }
    }

    /// Whether control can fall into what comes next.
    pub(super) fn follows_code(&self) -> bool {
        self.last_statement().is_some_and(|last| {
            let flow = self.program.statement(last).flow;
            let ended = self.links.ends.last() == Some(&last);
            flow.falls_through() && !ended && (flow != Flow::Call || self.last_label().is_none())
        })
    }

    /// Whether what comes next opens the file or a declared function.
    pub(super) fn starts_code(&self) -> bool {
        match self.last_label() {
            Some(label) => {
                let key = link::key(self.program.label_name(label));
                self.position() == 0 && self.links.declared.contains(&key)
            }
            None => self.position() == 0,
        }
    }

    pub fn checkpoint(&self) -> Checkpoint {
        Checkpoint {
            statements: self.program.statements.len(),
            labels: self.program.labels.len(),
            markers: self.program.markers.len(),
        }
    }

    pub fn roll_back(&mut self, to: Checkpoint) {
        self.bytes = Default::default();
        self.prefixes.clear();
        self.program.statements.truncate(to.statements);
        self.program.labels.truncate(to.labels);
        self.program.markers.truncate(to.markers);
        let (statements, labels) = (self.position(), to.labels as u32);
        let links = &mut self.links;
        while links
            .references
            .pop_if(|it| it.position >= statements)
            .is_some()
        {}
        while links.tables.pop_if(|it| it.label >= labels).is_some() {}
        while links.ends.pop_if(|end| *end >= statements).is_some() {}
    }

    fn position(&self) -> u32 {
        self.program.statements.len() as u32
    }

    /// The last statement, if it is in this section.
    fn last_statement(&self) -> Option<u32> {
        let last = self.position().checked_sub(1)?;
        (self.program.statement(last).section == self.sections.current.id).then_some(last)
    }

    /// The last label, if it is in this section and no instruction follows it.
    fn last_label(&self) -> Option<u32> {
        let label = self.program.labels.last()?;
        (label.section == self.sections.current.id && label.position == self.position())
            .then(|| self.program.labels.len() as u32 - 1)
    }

    fn reference(&mut self, name: &str) -> Reference {
        Reference {
            name: self.store_name(name.trim_matches(['"', '|'])),
            position: self.position(),
        }
    }

    fn store_name(&mut self, name: &str) -> Span {
        let texts = &mut self.program.texts;
        let start = texts.len() as u32;
        if self.syntax == Syntax::Nasm && name.starts_with('.') && !name.starts_with("..") {
            texts.extend_from_within(self.scope.start as usize..self.scope.end as usize);
        }
        texts.push_str(name);
        Span {
            start,
            end: texts.len() as u32,
        }
    }

    /// Stores an instruction after the prefixes that wait for it, with one blank after its first word.
    fn store_instruction(&mut self, text: &str) -> Span {
        let texts = &mut self.program.texts;
        let start = texts.len() as u32;
        if !self.prefixes.is_empty() {
            texts.push_str(&std::mem::take(&mut self.prefixes));
        }
        let (word, operands) = split_word(text);
        texts.push_str(word);
        if !operands.is_empty() {
            texts.push(' ');
            texts.push_str(operands);
        }
        let end = texts.len() as u32;
        Span { start, end }
    }
}

/// Compiler Explorer shows callees as `std::vector<int>::size() const`, which no assembler reads.
fn is_demangled(target: &str) -> bool {
    target.contains("::")
        || target.starts_with(['"', '<'])
        || target.contains('(') && !target.contains('%') && !target.starts_with(['*', '('])
}
