//! What the reader makes of a file: its instructions after expansion, and the jumps between them.

use std::path::PathBuf;

use index_vec::{IndexVec, define_index_type};

use super::flow::Flow;
use super::problem::{Problem, ProblemKind};
use super::source_map::{Location, LocationId, SourceMap};
use super::{Isa, Syntax};
use crate::source::{Line, Range};

define_index_type! {
    /// As a *position*, it means the gap before that statement, and may be one past the last.
    pub(crate) struct StatementId = u32;
}
define_index_type! { pub(crate) struct LabelId = u32; }
define_index_type! { pub(crate) struct FunctionId = u32; }
define_index_type! { pub(crate) struct JumpTableId = u32; }
define_index_type! { pub(crate) struct FrameId = u32; }
define_index_type! { pub(crate) struct SectionId = u32; }

#[derive(Clone)]
pub(crate) struct Program {
    pub isa: Isa,
    /// All instruction texts and label names, which spans point into.
    pub texts: String,
    /// The instructions in the order of the source, without markers.
    pub statements: IndexVec<StatementId, Statement>,
    pub labels: IndexVec<LabelId, Label>,
    pub jump_tables: IndexVec<JumpTableId, Vec<LabelId>>,
    /// The label that starts each function, in the order of the source.
    pub functions: IndexVec<FunctionId, LabelId>,
    pub markers: Vec<ByteMarker>,
    /// They are in the order of the source. Only code for a GPU has any.
    pub attributes: Vec<Attribute>,
    pub frames: IndexVec<FrameId, Frame>,
    pub source_map: SourceMap,
    /// The files that were included, or looked for.
    pub includes: Vec<PathBuf>,
    pub problems: Vec<Problem>,
    /// Definitions are missing, so a name that is no instruction may well be a macro.
    pub lacks_definitions: bool,
    /// Only the real preprocessor can expand this text.
    pub needs_preprocessor: bool,
}

/// A stretch of `Program::texts`, in bytes.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Span {
    pub start: u32,
    pub end: u32,
}

/// The place in the analysed text that gives a statement or a label.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Origin {
    /// The statement, or the outermost invocation, repeat or include that gives it.
    pub range: Range,
    /// The innermost line of a macro or repeat body that it comes through.
    pub frame: Option<FrameId>,
}

/// One run through a line of a macro or repeat body. Like the frames of a call stack, the frames
/// of nested macros form a chain.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Frame {
    pub parent: Option<FrameId>,
    pub line: Line,
    /// Which run through that line this is, from 0.
    pub expansion: u32,
}

/// One instruction, after expansion.
#[derive(Clone, Debug)]
pub(crate) struct Statement {
    pub text: Span,
    pub syntax: Syntax,
    pub origin: Origin,
    /// The source line that it was made from, if the text says so.
    pub location: Option<LocationId>,
    /// Only listings and binaries have addresses.
    pub address: Address,
    pub flow: Flow,
    pub section: SectionId,
    /// The statement that control falls through to.
    pub next: Option<StatementId>,
    pub target: Target,
    /// Something just before it could not be evaluated, so instructions may be missing here.
    pub doubtful: bool,
}

/// An address, or none. As bytes it needs no padding, which makes a statement a tenth smaller.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Address(Option<[u8; 8]>);

impl Address {
    pub fn new(address: Option<u64>) -> Address {
        Address(address.map(u64::to_ne_bytes))
    }

    pub fn get(self) -> Option<u64> {
        self.0.map(u64::from_ne_bytes)
    }
}

/// Where a jump or a branch goes, as far as that is within the program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Target {
    None,
    Label(LabelId),
    Table(JumpTableId),
}

#[derive(Clone, Debug)]
pub(crate) struct Label {
    /// A local label of NASM has the name of the label above it, its scope, in front.
    pub name: Span,
    /// How many bytes of `name` are its scope.
    pub scope_length: u32,
    pub origin: Origin,
    pub section: SectionId,
    /// The first statement after it, in whatever section.
    pub position: StatementId,
    /// The instruction that it names, which is the next one in its own section.
    pub statement: Option<StatementId>,
}

/// A marker that is made of instructions.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ByteMarker {
    pub begins: bool,
    /// The origins of its `mov` and of its last byte.
    pub first: Origin,
    pub last: Origin,
    /// The first statement after it.
    pub position: StatementId,
    /// MSVC's markers overwrite no register.
    pub overwrites_register: bool,
}

/// A directive that states a fact about a kernel or its GPU, such as `.amdhsa_next_free_vgpr 32`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Attribute {
    pub name: Box<str>,
    pub operand: Box<str>,
    /// The operand's value where it stands, if it has one.
    pub value: Option<i64>,
}

impl StatementId {
    pub fn previous(self) -> Option<StatementId> {
        self.index().checked_sub(1).map(StatementId::new)
    }

    /// Gives every statement from this one up to, but not with, `end`.
    pub fn until(self, end: StatementId) -> impl DoubleEndedIterator<Item = StatementId> + Clone {
        (self.index()..end.index()).map(StatementId::new)
    }
}

impl Program {
    pub fn new(isa: Isa) -> Program {
        Program {
            isa,
            texts: String::new(),
            statements: IndexVec::new(),
            labels: IndexVec::new(),
            jump_tables: IndexVec::new(),
            functions: IndexVec::new(),
            markers: Vec::new(),
            attributes: Vec::new(),
            frames: IndexVec::new(),
            source_map: SourceMap::default(),
            includes: Vec::new(),
            problems: Vec::new(),
            lacks_definitions: false,
            needs_preprocessor: false,
        }
    }

    pub fn text(&self, span: Span) -> &str {
        &self.texts[span.start as usize..span.end as usize]
    }

    pub fn statement(&self, id: StatementId) -> &Statement {
        &self.statements[id]
    }

    pub fn statement_text(&self, id: StatementId) -> &str {
        self.text(self.statements[id].text)
    }

    pub fn label(&self, id: LabelId) -> &Label {
        &self.labels[id]
    }

    /// Gives a label's name as it is written, without its scope.
    pub fn label_name(&self, id: LabelId) -> &str {
        let label = self.label(id);
        &self.text(label.name)[label.scope_length as usize..]
    }

    /// Gives the labels that a statement may jump to.
    pub fn targets(&self, id: StatementId) -> &[LabelId] {
        match &self.statement(id).target {
            Target::None => &[],
            Target::Label(label) => std::slice::from_ref(label),
            Target::Table(table) => &self.jump_tables[*table],
        }
    }

    /// Gives the statements that may run after one, the fall-through first.
    pub fn successors(&self, id: StatementId) -> impl Iterator<Item = StatementId> {
        let jumps = self.targets(id).iter();
        let jumps = jumps.filter_map(|&label| self.label(label).statement);
        self.statement(id).next.into_iter().chain(jumps)
    }

    pub fn function_of(&self, statement: StatementId) -> Option<FunctionId> {
        let starts_by = |&label: &LabelId| self.label(label).position <= statement;
        let count = self.functions.raw.partition_point(starts_by);
        count.checked_sub(1).map(FunctionId::new)
    }

    /// Gives the position at which a function starts, or the program's end past the last function.
    pub fn function_start(&self, id: FunctionId) -> StatementId {
        let label = self.functions.get(id);
        label.map_or(self.statements.next_idx(), |&it| self.label(it).position)
    }

    /// Gives the source line of a statement, and then the calls that it was inlined at.
    pub fn inline_stack(&self, id: StatementId) -> impl Iterator<Item = &Location> {
        self.source_map.inline_stack(self.statement(id).location)
    }

    /// Gives the body lines that an origin comes through, the innermost first.
    pub fn frames_of(&self, origin: Origin) -> impl Iterator<Item = &Frame> {
        let frame = |id: Option<FrameId>| Some(&self.frames[id?]);
        std::iter::successors(frame(origin.frame), move |inner| frame(inner.parent))
    }

    /// Gives the innermost line of the file that an origin comes through.
    pub fn written_line(&self, origin: Origin) -> Line {
        let innermost = self.frames_of(origin).next();
        innermost.map_or(origin.range.start.line, |frame| frame.line)
    }

    /// Adds a label for a jump's target that has none in the text. It comes after all other labels,
    /// whatever its position.
    pub(super) fn add_label(&mut self, name: Span, statement: StatementId) -> LabelId {
        let Statement {
            origin, section, ..
        } = *self.statement(statement);
        self.labels.push(Label {
            name,
            scope_length: 0,
            origin,
            section,
            position: statement,
            statement: Some(statement),
        })
    }

    pub fn add_problem(&mut self, range: Range, kind: ProblemKind) {
        self.problems.push(Problem { range, kind });
    }

    /// Says whether any statement may differ from what the file's own build makes of it.
    pub fn is_rough(&self) -> bool {
        let has_gaps = |problem: &Problem| matches!(problem.kind, ProblemKind::Gaps { .. });
        self.needs_preprocessor || self.problems.iter().any(has_gaps)
    }

    /// Notes that the text can be read only roughly until the real preprocessor has run.
    pub(super) fn ask_for_preprocessor(&mut self) {
        self.needs_preprocessor = true;
        self.lacks_definitions = true;
    }

    /// Moves everything to the lines that it has after an edit.
    pub fn move_lines(&mut self, moved: impl Fn(Line) -> Line) {
        let statements = self.statements.iter_mut().map(|it| &mut it.origin);
        let labels = self.labels.iter_mut().map(|it| &mut it.origin);
        let markers = self.markers.iter_mut();
        let markers = markers.flat_map(|it| [&mut it.first, &mut it.last]);
        let origins = statements.chain(labels).chain(markers);
        let problems = self.problems.iter_mut().map(|it| &mut it.range);
        for range in origins.map(|it| &mut it.range).chain(problems) {
            range.start.line = moved(range.start.line);
            range.end.line = moved(range.end.line);
        }
        for frame in &mut self.frames {
            frame.line = moved(frame.line);
        }
    }
}
