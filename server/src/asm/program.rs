//! What the reader makes of a file: its instructions after expansion, and the jumps between them.

use std::path::PathBuf;

use super::flow::Flow;
use super::{Isa, Syntax};
use crate::source::{Diagnostic, Line, Range};

#[derive(Clone)]
pub(crate) struct Program {
    pub isa: Isa,
    /// All instruction texts and label names, which spans point into.
    pub texts: String,
    /// The instructions in the order of the source, without markers.
    pub statements: Vec<Statement>,
    pub labels: Vec<Label>,
    /// Each jump table's labels.
    pub tables: Vec<Vec<u32>>,
    /// The labels that start functions, in order.
    pub functions: Vec<u32>,
    pub markers: Vec<ByteMarker>,
    pub frames: Vec<Frame>,
    /// The files that were included, or looked for.
    pub includes: Vec<PathBuf>,
    pub diagnostics: Vec<Diagnostic>,
    /// Definitions are missing, so a name that is no instruction may well be a macro.
    pub lacks_definitions: bool,
    /// Only the real preprocessor can expand this text.
    pub needs_preprocessor: bool,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Span {
    pub start: u32,
    pub end: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Origin {
    /// The statement, or the outermost invocation, repeat or include that gives it.
    pub range: Range,
    /// The innermost body line that it comes through.
    pub frame: Option<u32>,
}

/// One run through a line of a macro or repeat body.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Frame {
    pub parent: Option<u32>,
    pub line: Line,
    /// Which run through that line this is, from 0.
    pub expansion: u32,
}

#[derive(Clone, Debug)]
pub(crate) struct Statement {
    pub text: Span,
    pub syntax: Syntax,
    pub origin: Origin,
    pub flow: Flow,
    pub section: u32,
    /// The statement that control falls through to.
    pub next: Option<u32>,
    pub target: Target,
    /// Something just before it could not be evaluated, so instructions may be missing here.
    pub doubtful: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Target {
    None,
    Label(u32),
    Table(u32),
}

#[derive(Clone, Debug)]
pub(crate) struct Label {
    /// With its scope, for a local label of NASM.
    pub name: Span,
    /// The bytes of `name` that are its scope.
    pub scope_length: u32,
    pub origin: Origin,
    pub section: u32,
    /// The number of statements before it.
    pub position: u32,
    /// The instruction that it names.
    pub statement: Option<u32>,
}

/// A marker that is made of instructions.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ByteMarker {
    pub begins: bool,
    /// The origins of its `mov` and of its last byte.
    pub first: Origin,
    pub last: Origin,
    /// The number of statements before it.
    pub position: u32,
    /// MSVC's markers overwrite no register.
    pub overwrites_register: bool,
}

impl Program {
    pub fn new(isa: Isa) -> Program {
        Program {
            isa,
            texts: String::new(),
            statements: Vec::new(),
            labels: Vec::new(),
            tables: Vec::new(),
            functions: Vec::new(),
            markers: Vec::new(),
            frames: Vec::new(),
            includes: Vec::new(),
            diagnostics: Vec::new(),
            lacks_definitions: false,
            needs_preprocessor: false,
        }
    }

    pub fn text(&self, span: Span) -> &str {
        &self.texts[span.start as usize..span.end as usize]
    }

    pub fn statement(&self, index: u32) -> &Statement {
        &self.statements[index as usize]
    }

    pub fn label(&self, index: u32) -> &Label {
        &self.labels[index as usize]
    }

    /// A label's name as it is written.
    pub fn label_name(&self, index: u32) -> &str {
        let label = self.label(index);
        &self.text(label.name)[label.scope_length as usize..]
    }

    /// The labels that a statement may jump to.
    pub fn targets(&self, index: u32) -> &[u32] {
        match &self.statement(index).target {
            Target::None => &[],
            Target::Label(label) => std::slice::from_ref(label),
            Target::Table(table) => &self.tables[*table as usize],
        }
    }

    /// Where control may go from a statement, the fall-through first.
    pub fn successors(&self, index: u32) -> impl Iterator<Item = u32> {
        let jumps = self.targets(index).iter();
        let jumps = jumps.filter_map(|&label| self.label(label).statement);
        self.statement(index).next.into_iter().chain(jumps)
    }

    /// The place in `functions` of the function that holds a statement.
    pub fn function_of(&self, statement: u32) -> Option<usize> {
        let starts_by = |&label: &u32| self.label(label).position <= statement;
        self.functions.partition_point(starts_by).checked_sub(1)
    }

    /// The body lines that an origin comes through, innermost first.
    pub fn frames_of(&self, origin: Origin) -> impl Iterator<Item = &Frame> {
        let frame = |index: Option<u32>| Some(&self.frames[index? as usize]);
        std::iter::successors(frame(origin.frame), move |inner| frame(inner.parent))
    }

    /// The innermost line of the file that an origin comes through.
    pub fn written_line(&self, origin: Origin) -> Line {
        let innermost = self.frames_of(origin).next();
        innermost.map_or(origin.range.start.line, |frame| frame.line)
    }

    /// A label for a jump's target that the text gives none. It comes after all others, whatever
    /// its position.
    pub fn add_label(&mut self, name: Span, statement: u32) -> u32 {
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
        });
        self.labels.len() as u32 - 1
    }

    /// Moves everything to the lines that it has after an edit.
    pub fn move_lines(&mut self, moved: impl Fn(Line) -> Line) {
        let statements = self.statements.iter_mut().map(|it| &mut it.origin);
        let labels = self.labels.iter_mut().map(|it| &mut it.origin);
        let markers = self.markers.iter_mut();
        let markers = markers.flat_map(|it| [&mut it.first, &mut it.last]);
        let origins = statements.chain(labels).chain(markers);
        let diagnostics = self.diagnostics.iter_mut().map(|it| &mut it.range);
        for range in origins.map(|it| &mut it.range).chain(diagnostics) {
            range.start.line = moved(range.start.line);
            range.end.line = moved(range.end.line);
        }
        for frame in &mut self.frames {
            frame.line = moved(frame.line);
        }
    }
}
