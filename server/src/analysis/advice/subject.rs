//! The loop that advice is sought for, and the means to cost a changed copy of it.

use super::cure::Change;
use super::spelling::Spelling;
use crate::analysis::assembly::{Costed, CostedCode, lead_in_costs};
use crate::asm::forms::{Forms, Parts};
use crate::asm::instruction::Register;
use crate::asm::work::Work;
use crate::asm::{self, Isa, Syntax};
use crate::cpu::{Chain, Core, Cycles, InstructionCost, LoopCost, Spread};

/// A chain within this share of the loop's cycles would limit it as soon as the slowest were gone.
const NEARLY: f64 = 0.75;

/// A loop all of whose instructions are known. A *place* is an index of `body`.
pub(in crate::analysis) struct Subject<'a> {
    pub core: &'a Core,
    pub lead_in: Vec<&'a InstructionCost>,
    pub body: Vec<&'a InstructionCost>,
    pub cost: &'a LoopCost,
    written: Vec<&'a Costed>,
    spread: Spread,
}

impl<'a> Subject<'a> {
    /// `lead_in` and `body` index the code's instructions.
    pub fn new(
        code: &'a CostedCode,
        lead_in: &[usize],
        body: &[usize],
        cost: &'a LoopCost,
    ) -> Option<Subject<'a>> {
        let written = Vec::from_iter(body.iter().map(|&it| &*code.instructions[it].costed));
        let costs = written.iter().map(|costed| costed.cost.as_ref().ok());
        Some(Subject {
            core: &code.core,
            lead_in: lead_in_costs(&code.instructions, lead_in),
            body: costs.collect::<Option<_>>()?,
            cost,
            written,
            spread: code.spread,
        })
    }

    pub fn isa(&self) -> Isa {
        self.core.isa
    }

    pub fn places(&self) -> std::ops::Range<usize> {
        0..self.body.len()
    }

    /// The mnemonic, operands and tags of an instruction's form.
    pub fn form(&self, place: usize) -> Parts {
        let form = self.body[place].instruction.form;
        Forms::of(self.isa()).row(form).parts()
    }

    pub fn work(&self, place: usize) -> Work {
        Work::of(&self.body[place].instruction, self.isa())
    }

    pub fn text(&self, place: usize) -> (&'a str, Syntax) {
        (&self.written[place].text, self.written[place].syntax)
    }

    pub fn spelling(&self, place: usize) -> Spelling {
        let (text, syntax) = self.text(place);
        Spelling::read(text, syntax)
    }

    pub fn writes(&self, register: Register) -> bool {
        let mut writes = self.body.iter().flat_map(|cost| &cost.instruction.writes);
        writes.any(|write| write.register == register)
    }

    /// The carried chains that limit the loop, or nearly do.
    pub fn slow_chains(&self) -> impl Iterator<Item = &'a Chain> + use<'a> {
        let least = (NEARLY * self.cost.bounds.highest().1).max(1.0);
        (self.cost.carried.iter()).take_while(move |chain| chain.cycles > least)
    }

    /// Gives `None` if the text is no instruction of this core, or one whose figures are a guess.
    pub fn cost_of(&self, text: &str, syntax: Syntax) -> Option<InstructionCost> {
        let cost = self.core.cost(&asm::parse(text, syntax).ok()?).ok()?;
        (!cost.estimated).then_some(cost)
    }

    /// The cycles of an iteration of another body.
    pub fn cycles_of<'b>(&self, body: impl IntoIterator<Item = &'b InstructionCost>) -> Cycles {
        let body = Vec::from_iter(body.into_iter().map(Some));
        (self.core.loop_cost(&self.lead_in, &body, self.spread)).cycles
    }

    /// The cycles of an iteration after some changes, which are in the order of their places.
    pub fn cycles_after(&self, changes: &[(usize, Change)]) -> Option<Cycles> {
        if changes.is_empty() {
            return None;
        }
        let mut changes = changes.iter().peekable();
        let mut body = Vec::new();
        for place in self.places() {
            let mut stays = true;
            while let Some((_, change)) = changes.next_if(|(changed, _)| *changed == place) {
                let (Change::InsertBefore(text) | Change::Replace(text)) = change;
                body.push(self.cost_of(text, self.text(place).1)?);
                stays &= matches!(change, Change::InsertBefore(_));
            }
            body.extend(stays.then(|| self.body[place].clone()));
        }
        Some(self.cycles_of(&body))
    }
}
