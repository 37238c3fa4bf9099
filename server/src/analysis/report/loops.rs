//! A unit that is known to have cycles.

use std::ops::Deref;

use super::source::{Pace, SourceLoop};
use super::unit::{Unit, UnitKind};
use crate::analysis::advice::{self, Advice, Change, Cure, Subject};
use crate::analysis::assembly::{
    BodyLine, CostedCode, KeptCost, Peak, Placed, PortWork, lead_in_costs,
};
use crate::asm::forms::Forms;
use crate::asm::instruction::Kind;
use crate::cpu::{Bound, Chain, Cycles, Timeline, failed_forwards};
use crate::measure::loops::Timed;
use crate::source::{AssumedPath, Doubt, Figure, Line, Quantity};

/// A loop, a region or a whole file on one core. The unit's own fields, such as `function`, are
/// reached through it. A *place* is an index of `body`.
#[derive(Clone, Copy)]
pub(crate) struct Loop<'a> {
    pub unit: &'a Unit,
    pub code: &'a CostedCode,
    pub body: &'a [usize],
    pub lead_in: &'a [usize],
    pub cost: &'a KeptCost,
    pub timed: Option<&'a Timed>,
    pub body_line: Option<BodyLine>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct LoopIdentity(usize, usize, usize);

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
            lead_in: &cycles.lead_in,
            cost: &cycles.cost,
            timed: cycles.timed.as_ref(),
            body_line: cycles.body_line,
        })
    }

    /// Looks at the loop without keeping any details of its cost that were dropped. Work on every
    /// loop of a file goes through this.
    pub fn briefly<T>(self, look: impl FnOnce(Loop) -> T) -> T {
        match &self.cost.scratch_copy() {
            Some(cost) => look(Loop { cost, ..self }),
            None => look(self),
        }
    }

    /// Tells the loops of one run apart, where a macro or a binary gives several the same range.
    pub fn identity(self) -> LoopIdentity {
        LoopIdentity(
            std::ptr::from_ref(self.code).addr(),
            self.body[0],
            self.body.len(),
        )
    }

    /// The cycles of an iteration.
    pub fn cycles(self) -> Figure<Cycles> {
        Figure::new(
            self.if_known(self.cost.cycles),
            Quantity::Cycles,
            &self.doubts,
        )
    }

    /// It is simulated anew at each call.
    pub fn timeline(self) -> Option<Timeline> {
        let cost = |&index: &usize| self.code.instructions[index].costed.cost.as_ref().ok();
        let body = Vec::from_iter(self.body.iter().map(cost));
        let lead_in = lead_in_costs(&self.code.instructions, self.lead_in);
        (self.code.core.timeline(&lead_in, &body)).filter(|_| self.has_figures())
    }

    pub fn measured_cycles(self) -> Option<Cycles> {
        Some(self.timed?.as_ref().ok()?.cycles)
    }

    /// Gives `None` for a loop with no known instruction, whose 0 would be no figure.
    pub fn if_known(self, cycles: Cycles) -> Option<Cycles> {
        self.has_figures().then_some(cycles)
    }

    pub fn source(self) -> Option<&'a SourceLoop> {
        self.unit.source_loop.as_deref()
    }

    pub fn pace(self) -> Option<Pace> {
        let elements = self.source().and_then(|source| source.elements);
        Some(Pace {
            cycles: self.if_known(self.cost.cycles)? / f64::from(elements.unwrap_or(1)),
            is_per_element: elements.is_some(),
        })
    }

    /// Gives the pace unless it leaves out some work, so that it can be compared with another.
    pub fn whole_pace(self) -> Option<Pace> {
        self.pace()
            .filter(|_| !self.cycles().certainty.is_lower_bound)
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

    /// Whether an instruction is on a carried chain that limits the loop. Every loop has a chain
    /// through its counter, which tells nothing.
    pub fn is_on_limiting_chain(self, place: usize) -> bool {
        let (bound, cycles) = self.cost.bounds.highest();
        self.cost.steps[place].carried && bound == Bound::Latency && cycles > 1.0
    }

    /// The carried chains, slowest first, but for those of one cycle, which are mere counters.
    pub fn telling_chains(self) -> impl Iterator<Item = &'a Chain> {
        self.cost.carried.iter().filter(|chain| chain.cycles > 1.0)
    }

    pub fn port_work(self) -> PortWork<'a> {
        PortWork::new(self.code, self.body, self.cost)
    }

    pub fn peak(self) -> Option<Peak> {
        self.is_fully_known().then(|| self.port_work().peak())?
    }

    /// The change that would gain most, if one is known and the model confirms it.
    pub fn advice(self) -> Option<&'a Advice> {
        let cycles = self
            .unit
            .cycles
            .as_ref()
            .filter(|_| self.is_fully_known())?;
        let advice = cycles.advice.get_or_init(|| {
            let subject = Subject::new(self.code, &cycles.lead_in, self.body, self.cost)?;
            advice::best(&subject).filter(|_| self.peak().is_none())
        });
        let is_partial = |doubt: &Doubt| matches!(doubt, Doubt::Branches(AssumedPath::Through { length, size, .. }) if length < size);
        let holds =
            |it: &&Advice| it.cure.holds_on_any_path() || !self.doubts.iter().any(is_partial);
        advice.as_ref().filter(holds)
    }

    /// The edits that follow the advice, if they leave the results of the program as they are.
    pub fn exact_changes(self) -> Option<&'a [(usize, Change)]> {
        let advice = self.advice().filter(|advice| !advice.changes.is_empty())?;
        if let Cure::ZeroFirst { cleared, .. } = &advice.cure {
            // The advice has seen only the loop's path, and the rest of the function may differ.
            let rest = self.code.instructions[self.body[0]..].iter();
            let rest = rest.map(|placed| Some(&placed.costed.cost.as_ref().ok()?.instruction));
            let end = self.body.iter().max()? - self.body[0];
            let is_last = |index, kind| index > end && kind == Kind::Jump;
            let rest = (rest.enumerate())
                .take_while(|(index, it)| it.is_none_or(|it| !is_last(*index, it.kind)));
            let rest: Vec<_> = rest.map(|(_, it)| it).collect::<Option<_>>()?;
            if cleared
                .iter()
                .any(|&it| advice::uses_upper_lanes(rest.iter().copied(), it))
            {
                return None;
            }
        }
        Some(&advice.changes)
    }

    /// The places of a store and of a load that waits for it, as it needs more than the store holds.
    pub fn failed_forward(self) -> Option<(usize, usize)> {
        let cost = |place| self.instruction(place).costed.cost.as_ref().ok();
        let body = Vec::from_iter((0..self.body.len()).map(cost));
        let lead_in = lead_in_costs(&self.code.instructions, &self.unit.cycles.as_ref()?.lead_in);
        let failed = failed_forwards(&lead_in, &body);
        failed.first().map(|forward| (forward.store, forward.load))
    }

    /// No work is left out of its figure, as far as is known.
    fn is_fully_known(self) -> bool {
        !self.cycles().certainty.is_lower_bound && !self.doubts.contains(&Doubt::UnevaluatedSource)
    }

    pub fn mnemonic(self, place: usize) -> Option<&'static str> {
        let form = self
            .instruction(place)
            .costed
            .cost
            .as_ref()
            .ok()?
            .instruction
            .form;
        Some(Forms::of(self.code.core.isa).row(form).parts().0)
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
