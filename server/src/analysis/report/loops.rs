//! A unit that is known to have cycles.

use std::ops::Deref;

use super::unit::{Unit, UnitKind};
use crate::analysis::assembly::{BodyLine, CostedCode, Placed};
use crate::cpu::{Cycles, LoopCost};
use crate::source::{Doubt, Figure, Line, Quantity};

/// A loop, a region or a whole file on one core. The unit's own fields, such as `function`, are
/// reached through it. A *place* is an index of `body`.
#[derive(Clone, Copy)]
pub(crate) struct Loop<'a> {
    pub unit: &'a Unit,
    pub code: &'a CostedCode,
    pub body: &'a [usize],
    pub cost: &'a LoopCost,
    pub body_line: Option<BodyLine>,
}

impl Deref for Loop<'_> {
    type Target = Unit;

    fn deref(&self) -> &Unit {
        self.unit
    }
}

impl<'a> Loop<'a> {
    pub fn of(unit: &'a Unit) -> Option<Loop<'a>> {
        let cycles = unit.cycles.as_ref()?;
        Some(Loop {
            unit,
            code: &cycles.code,
            body: &cycles.body,
            cost: &cycles.cost,
            body_line: cycles.body_line,
        })
    }

    /// The cycles of an iteration.
    pub fn cycles(self) -> Figure<Cycles> {
        Figure::new(
            self.if_known(self.cost.cycles),
            Quantity::Cycles,
            &self.doubts,
        )
    }

    /// Gives `None` for a loop with no known instruction, whose 0 would be no figure.
    pub fn if_known(self, cycles: Cycles) -> Option<Cycles> {
        self.has_figures().then_some(cycles)
    }

    pub fn has_figures(self) -> bool {
        (self.unknown_instructions() as usize) < self.body.len()
    }

    pub fn unknown_instructions(self) -> u32 {
        let count = |doubt: &Doubt| match doubt {
            Doubt::UnknownInstructions(count) => *count,
            _ => 0,
        };
        self.doubts.iter().map(count).sum()
    }

    pub fn instruction(self, place: usize) -> &'a Placed {
        &self.code.instructions[self.body[place]]
    }

    /// A macro's invocation can hold a loop on one line, and so can statements with `;` between.
    pub fn is_all_on_one_line(self) -> bool {
        self.kind == UnitKind::Loop && self.first_line() == self.last_line
    }

    /// Where it is written: for a loop that a macro holds whole, the lines of the macro's body.
    pub fn written_lines(self) -> (Line, Line) {
        match self.body_line.filter(|_| self.is_all_on_one_line()) {
            None => (self.first_line(), self.last_line),
            Some(label) => {
                let lines = (0..self.body.len()).map(|place| self.written_line(place));
                (label.line, lines.max().unwrap_or(label.line))
            }
        }
    }

    /// The line that stands for an instruction, in the text that holds the loop's label.
    pub fn written_line(self, place: usize) -> Line {
        let placed = self.instruction(place);
        let after_label = self.body_line.and_then(|label| {
            let lines = placed.body_lines.iter().map(|body| body.line);
            lines.filter(|&line| line >= label.line).min()
        });
        after_label.unwrap_or(placed.range.start.line)
    }
}
