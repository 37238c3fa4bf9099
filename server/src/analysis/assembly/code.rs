//! A program's instructions with their costs on one core. Lines are lines of the analysed file.

use std::ops::Deref;
use std::sync::Arc;

use smallvec::SmallVec;

use super::regions::Marked;
use crate::asm::program::{Frame, Origin, Program};
use crate::asm::reader::Format;
use crate::asm::{Syntax, Unknown};
use crate::config::Dialect;
use crate::cpu::{Core, InstructionCost, Spread};
use crate::source::{Doubt, Freshness, Line, Range};

#[derive(Clone)]
pub(crate) struct CostedCode {
    pub core: Arc<Core>,
    pub spread: Spread,
    /// Every instruction after macro expansion, in program order, without markers.
    pub instructions: Arc<[Placed]>,
    /// The code is stale while the preprocessor runs, and when it has failed.
    pub freshness: Freshness,
    /// Its statements are `instructions`, one for one.
    pub(in crate::analysis) program: Arc<Program>,
    pub(super) format: Format,
    pub(super) marked: Vec<Marked>,
}

impl CostedCode {
    /// A listing only shows code, so that an edit of it changes no program.
    pub fn is_listing(&self) -> bool {
        self.format.dialect == Dialect::Listing
    }

    /// An instruction's text, its syntax, and the instruction that it falls through to.
    pub fn statement(&self, index: usize) -> (&str, Syntax, Option<usize>) {
        let statement = &self.program.statements[index];
        let next = statement.next.map(|next| next.index());
        (self.program.text(statement.text), statement.syntax, next)
    }

    /// The doubt on all of its figures, if the core's model gives cause for one.
    pub fn model_doubt(&self) -> Option<Doubt> {
        let (core, check) = (&self.core, self.core.known.check());
        match (check, core.borrowed_from) {
            _ if core.is_calibrated => None,
            _ if core.is_stand_in => Some(Doubt::StandIn(core.name)),
            (_, Some(lender)) => Some(Doubt::BorrowedModel {
                core: core.name,
                lender,
                is_checked: check.is_some_and(|it| !it.is_rough()),
            }),
            (Some(check), _) if check.is_rough() => Some(Doubt::InaccurateModel(check.error as u8)),
            _ => None,
        }
    }
}

/// An instruction and where it comes from.
#[derive(Clone)]
pub(crate) struct Placed {
    /// The statement, or the outermost macro invocation or include that gives it.
    pub range: Range,
    /// The lines inside macro or repeat bodies that it comes through, outermost first.
    pub body_lines: BodyLines,
    pub costed: Arc<Costed>,
}

/// It reads as a slice. Most instructions have no such line, and pay for only one pointer.
#[derive(Clone)]
pub(crate) struct BodyLines(Option<Box<SmallVec<[BodyLine; 2]>>>);

impl BodyLines {
    pub(super) fn of(program: &Program, origin: Origin) -> BodyLines {
        BodyLines(origin.frame.map(|_| {
            let mut lines: SmallVec<[_; 2]> = program.frames_of(origin).map(BodyLine::of).collect();
            lines.reverse();
            Box::new(lines)
        }))
    }
}

impl Deref for BodyLines {
    type Target = [BodyLine];

    fn deref(&self) -> &[BodyLine] {
        self.0.as_ref().map_or(&[], |lines| lines.as_slice())
    }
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
    pub syntax: Syntax,
    pub cost: Result<InstructionCost, Unknown>,
    /// It is an instruction of the ISA, though the core may lack it.
    pub(super) is_recognised: bool,
}

/// The costs of what runs just before a loop, from the last unknown instruction on, as that may
/// have changed any register.
pub(in crate::analysis) fn lead_in_costs<'a>(
    instructions: &'a [Placed],
    lead_in: &[usize],
) -> Vec<&'a InstructionCost> {
    let cost = |&index: &usize| instructions[index].costed.cost.as_ref().ok();
    let mut costs: Vec<_> = lead_in.iter().rev().map_while(cost).collect();
    costs.reverse();
    costs
}
