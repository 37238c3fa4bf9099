//! The figures for an assembly file. Lines are lines of the analysed file.

use std::sync::Arc;

use super::regions::Marked;
use crate::analysis::Caveat;
use crate::asm::Unknown;
use crate::asm::program::{Frame, Program};
use crate::asm::reader::Format;
use crate::cpu::{Core, InstructionCost, LoopCost};
use crate::source::{Line, Range};

#[derive(Clone)]
pub(crate) struct AssemblyReport {
    pub core: Arc<Core>,
    /// Every instruction after macro expansion, in program order, without markers.
    pub instructions: Arc<[Placed]>,
    /// Innermost loops and regions, in file order.
    pub loops: Vec<Loop>,
    pub functions: Vec<Function>,
    /// The figures come from an older text, as the preprocessor has not finished or has failed.
    pub stale: bool,
    /// Its statements are `instructions`, one for one.
    pub(super) program: Arc<Program>,
    pub(super) format: Format,
    pub(super) marked: Vec<Marked>,
}

/// An instruction and where it comes from.
#[derive(Clone)]
pub(crate) struct Placed {
    /// The statement, or the outermost macro invocation or include that gives it.
    pub range: Range,
    /// The lines inside macro or repeat bodies that it comes through, outermost first.
    pub body_lines: Vec<BodyLine>,
    pub costed: Arc<Costed>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct BodyLine {
    pub line: Line,
    /// Which run through that line this is, from 0.
    pub expansion: u32,
}

impl BodyLine {
    pub(super) fn of(frame: &Frame) -> BodyLine {
        BodyLine {
            line: frame.line,
            expansion: frame.expansion,
        }
    }
}

/// What follows from an instruction's text alone.
pub(crate) struct Costed {
    pub text: Box<str>,
    pub cost: Result<InstructionCost, Unknown>,
    /// It is an instruction of the ISA, though the core may lack it.
    pub(super) is_recognised: bool,
}

#[derive(Clone)]
pub(crate) struct Loop {
    pub kind: LoopKind,
    /// The loop's label or the region's name.
    pub label: Option<String>,
    pub function: Option<String>,
    /// The label (in a listing, the branch target) and the closing branch. For a loop that a macro
    /// holds whole, both are the invoking line.
    pub first_line: Line,
    pub last_line: Line,
    /// The label's place, when that is inside a macro body.
    pub body_line: Option<BodyLine>,
    /// The assumed path, as indexes of `AssemblyReport::instructions`. `cost` indexes this list.
    pub body: Vec<usize>,
    pub cost: Arc<LoopCost>,
    pub unknown_instructions: u32,
    pub caveats: Vec<Caveat>,
    /// With branches inside, a sentence that says which path is assumed.
    pub path: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum LoopKind {
    Loop,
    /// Between markers, or chosen by `--lines`.
    Region,
    /// A whole file that has no loop or marker.
    File,
}

#[derive(Clone)]
pub(crate) struct Function {
    pub name: String,
    pub first_line: Line,
    pub last_line: Line,
}
