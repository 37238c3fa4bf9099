//! Collects labels, instructions and data into a program.

use rustc_hash::{FxHashMap, FxHashSet};

use super::bytes::PendingBytes;
use super::locations::Locations;
use super::sections::{SectionContext, SectionNames, Sections};
use super::unlinked::{Links, Reference, Table, Unlinked};
use crate::asm::Syntax;
use crate::asm::adapter::Adapter;
use crate::asm::flow::Flow;
use crate::asm::isas::{adapter_of, flow_of};
use crate::asm::program::{
    Address, Attribute, Frame, Label, LabelId, Origin, Program, Span, Statement, StatementId,
    Target,
};
use crate::asm::reader::grammar::directives::Content;
use crate::asm::reader::grammar::labels::{NameKey, may_be_label};
use crate::asm::text::{comma_separated, is_name_byte, runs, split_word};
use crate::source::Line;

/// The text of the unknown instruction that stands for a line past a limit.
pub(crate) const LEFT_OUT: &str = "(left out)";

pub(in crate::asm::reader) struct Builder {
    pub program: Program,
    pub syntax: Syntax,
    /// The next instruction follows something that could not be evaluated.
    pub doubt: bool,
    /// The address of the next instruction, if it is known.
    pub address: Option<u64>,
    pub sections: Sections,
    pub locations: Locations,
    adapter: &'static Adapter,
    bytes: PendingBytes,
    /// Prefixes that stood alone, and wait for their instruction.
    prefixes: String,
    /// The last label that is not local. NASM's local labels belong to it.
    scope: Span,
    runs_of_line: FxHashMap<Line, u32>,
    /// The names of the first so many labels. They are gathered only when `.ifdef` asks.
    known_labels: (FxHashSet<NameKey>, usize),
    links: Links,
    last_bytes: FxHashMap<StatementId, Origin>,
    /// There are instructions above the first line that it is given.
    is_resumed: bool,
}

/// All that bears on the coming statements, once control cannot fall into them.
#[derive(PartialEq)]
pub(in crate::asm::reader) struct BuilderContext {
    syntax: Syntax,
    doubt: bool,
    sections: SectionContext,
}

/// How much had been built, to go back to when an expansion is given up.
#[derive(Clone, Copy)]
pub(in crate::asm::reader) struct Checkpoint {
    statements: StatementId,
    labels: LabelId,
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
            address: None,
            sections: Sections::new(),
            locations: Locations::default(),
            adapter: adapter_of(syntax.isa()),
            bytes: PendingBytes::default(),
            prefixes: String::new(),
            scope: Span::default(),
            runs_of_line: FxHashMap::default(),
            known_labels: Default::default(),
            links: Links::default(),
            last_bytes: FxHashMap::default(),
            is_resumed: false,
        }
    }

    /// There is none unless the last instruction ends a function or a block.
    pub fn context(&self) -> Option<BuilderContext> {
        let last = self.position().previous()?;
        let is_closed = !self.program.statement(last).flow.falls_through()
            || self.links.function_ends.last() == Some(&last);
        (is_closed && self.bytes.is_empty() && self.prefixes.is_empty()).then(|| BuilderContext {
            syntax: self.syntax,
            doubt: self.doubt,
            sections: self.sections.context(),
        })
    }

    pub fn resume(&mut self, context: &BuilderContext, sections: &SectionNames) {
        (self.syntax, self.doubt) = (context.syntax, context.doubt);
        self.sections = Sections::resumed(&context.sections, sections);
        self.is_resumed = true;
    }

    pub fn finish(mut self) -> Unlinked {
        self.flush_bytes(false);
        self.program.source_map = self.locations.finish();
        Unlinked {
            program: self.program,
            links: self.links,
            last_bytes: self.last_bytes,
        }
    }

    /// Gives the origin of what one more run through a body line gives.
    pub fn enter_line(&mut self, outer: Origin, line: Line) -> Origin {
        let runs = self.runs_of_line.entry(line).or_default();
        let frame = self.program.frames.push(Frame {
            parent: outer.frame,
            line,
            expansion: *runs,
        });
        *runs += 1;
        Origin {
            frame: Some(frame),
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
        let tested = (NameKey::of(name), self.position());
        self.links.tested_names.push(tested);
        let (keys, count) = &mut self.known_labels;
        let labels = self.program.labels.iter().skip(*count);
        keys.extend(labels.map(|it| NameKey::of(self.program.text(it.name))));
        *count = self.program.labels.len();
        keys.contains(&NameKey::of(name))
    }

    pub fn instruction(&mut self, text: &str, origin: Origin) {
        self.flush_bytes(true);
        if (self.adapter.is_only_prefixes)(text) {
            self.prefixes.extend([text, " "]);
        } else {
            self.push_instruction(text, self.syntax, origin);
        }
    }

    /// Adds a little-endian value of `width` bytes, which may turn out to be code.
    pub fn value(&mut self, value: i64, width: usize, origin: Origin) {
        self.bytes.push(value, width, origin);
    }

    /// Decodes the waiting bytes if they are code: when the caller knows so, as an instruction
    /// follows them, or when control reaches them. A table between functions is neither.
    pub fn flush_bytes(&mut self, is_code: bool) {
        if self.bytes.is_empty() {
            return;
        }
        let bytes = std::mem::take(&mut self.bytes);
        if !(self.sections.is_in_code() && (is_code || self.follows_code() || self.starts_code())) {
            return;
        }
        for decoded in bytes.decode(self.adapter) {
            self.last_bytes.insert(self.position(), decoded.last_byte);
            self.push_instruction(
                &decoded.text,
                self.adapter.disassembly_syntax,
                decoded.first_byte,
            );
        }
    }

    fn push_instruction(&mut self, text: &str, syntax: Syntax, origin: Origin) {
        let (flow, target) = flow_of(text, self.program.isa);
        if matches!(flow, Flow::Branch | Flow::Jump) {
            let reference = self.reference(target.strip_suffix("@PLT").unwrap_or(target));
            self.links.jumps.push(reference);
        }
        let text = self.store_instruction(text);
        self.program.statements.push(Statement {
            text,
            syntax,
            origin,
            location: self.locations.current(origin.range.start.line),
            address: Address::new(self.address.take()),
            flow,
            section: self.sections.current.id,
            next: None,
            target: Target::None,
            doubtful: std::mem::take(&mut self.doubt),
        });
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
            let Some(name) = names.find(|name| *name != own_name && may_be_label(name)) else {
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

    /// The older form of a kernel's descriptor names no kernel, but follows its label.
    pub fn attribute(&mut self, name: &str, operand: &str, value: Option<i64>) {
        let label = self.last_label().filter(|_| name == ".amd_kernel_code_t");
        let operand = label
            .map_or(operand, |it| self.program.label_name(it))
            .into();
        let name = name.into();
        self.program.attributes.push(Attribute {
            name,
            operand,
            value,
        });
    }

    pub fn declare_function(&mut self, name: &str) {
        self.links.declared_functions.insert(NameKey::of(name));
    }

    pub fn end_function(&mut self) {
        self.flush_bytes(false);
        self.locations.set_inline_stack(&[]);
        if let Some(last) = self.last_statement() {
            self.links.function_ends.push(last);
        }
    }

    /// Says whether control can fall into what comes next.
    fn follows_code(&self) -> bool {
        self.last_statement().is_some_and(|last| {
            let flow = self.program.statement(last).flow;
            let ended = self.links.function_ends.last() == Some(&last);
            flow.falls_through() && !ended && (flow != Flow::Call || self.last_label().is_none())
        })
    }

    /// Says whether what comes next opens the file or a declared function.
    fn starts_code(&self) -> bool {
        match self.last_label() {
            _ if self.is_resumed => false,
            Some(label) => {
                let key = NameKey::of(self.program.label_name(label));
                self.position() == 0 && self.links.declared_functions.contains(&key)
            }
            None => self.position() == 0,
        }
    }

    pub fn checkpoint(&self) -> Checkpoint {
        Checkpoint {
            statements: self.position(),
            labels: self.program.labels.next_idx(),
        }
    }

    /// Drops every statement and label so far. The sections and the syntax stay as they are.
    pub fn forget_code(&mut self) {
        self.roll_back(Checkpoint {
            statements: StatementId::new(0),
            labels: LabelId::new(0),
        });
    }

    pub fn roll_back(&mut self, to: Checkpoint) {
        self.bytes = Default::default();
        self.prefixes.clear();
        let end = self.position();
        self.program.statements.truncate(to.statements.index());
        self.program.labels.truncate(to.labels.index());
        let Checkpoint { statements, labels } = to;
        for taken_back in statements.until(end) {
            self.last_bytes.remove(&taken_back);
        }
        let links = &mut self.links;
        while links.jumps.pop_if(|it| it.position >= statements).is_some() {}
        while links.tables.pop_if(|it| it.label >= labels).is_some() {}
        while links
            .function_ends
            .pop_if(|end| *end >= statements)
            .is_some()
        {}
    }

    fn position(&self) -> StatementId {
        self.program.statements.next_idx()
    }

    /// Gives the last statement, if it is in this section.
    fn last_statement(&self) -> Option<StatementId> {
        let last = self.position().previous()?;
        (self.program.statement(last).section == self.sections.current.id).then_some(last)
    }

    /// Gives the last label, if it is in this section and no instruction follows it.
    fn last_label(&self) -> Option<LabelId> {
        let label = self.program.labels.last()?;
        (label.section == self.sections.current.id && label.position == self.position())
            .then(|| self.program.labels.last_idx())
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
