//! The costs of instructions and loops. What the last text had too is not costed again, and nothing
//! older is kept.

use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;

use super::code::{BodyLine, Costed, Placed, lead_in_costs};
use crate::analysis::advice::Advice;
use crate::asm::program::{Program, Statement};
use crate::asm::{self, Syntax};
use crate::cpu::{Core, LoopCost, Spread};

pub(super) struct Costs {
    pub core: Arc<Core>,
    spread: Spread,
    program: Arc<Program>,
    /// The program's statements, one for one.
    pub instructions: Arc<[Placed]>,
    loops: Loops,
    earlier_loops: Loops,
}

/// By the addresses of their `Costed`, then the body's length. A text's new `Costed` are made while
/// all those of the last text live, so within two texts an address stands for one instruction.
type Loops = FxHashMap<Box<[usize]>, CostedLoop>;

#[derive(Clone)]
pub(super) struct CostedLoop {
    pub cost: Arc<LoopCost>,
    pub advice: Arc<OnceLock<Option<Advice>>>,
    pub unknown_instructions: u32,
}

impl Costs {
    pub fn new(
        program: Arc<Program>,
        core: Arc<Core>,
        spread: Spread,
        earlier: Option<Costs>,
    ) -> Costs {
        let earlier = earlier.filter(|it| Arc::ptr_eq(&it.core, &core) && it.spread == spread);
        let instructions = match &earlier {
            Some(earlier) => instructions(&program, &core, &earlier.program, &earlier.instructions),
            None => instructions(&program, &core, &program, &[]),
        };
        let earlier_loops = earlier.map(|it| it.loops).unwrap_or_default();
        Costs {
            core,
            spread,
            program,
            instructions,
            loops: Loops::with_capacity_and_hasher(earlier_loops.len(), Default::default()),
            earlier_loops,
        }
    }

    /// `lead_in`, which runs just before the loop, and `body` index the instructions.
    pub fn of_loop(&mut self, lead_in: &[usize], body: &[usize]) -> CostedLoop {
        let address = |&index: &usize| Arc::as_ptr(&self.instructions[index].costed).addr();
        let addresses = lead_in.iter().chain(body).map(address);
        let key: Box<[usize]> = addresses.chain([body.len()]).collect();
        let earlier = self.earlier_loops.remove(&key);
        let cost_anew = || {
            let cost = |&index: &usize| self.instructions[index].costed.cost.as_ref().ok();
            let costs: Vec<_> = body.iter().map(cost).collect();
            let lead_in = lead_in_costs(&self.instructions, lead_in);
            CostedLoop {
                cost: Arc::new(self.core.loop_cost(&lead_in, &costs, self.spread)),
                advice: Arc::default(),
                unknown_instructions: costs.iter().filter(|it| it.is_none()).count() as u32,
            }
        };
        let entry = self.loops.entry(key);
        (entry.or_insert_with(|| earlier.unwrap_or_else(cost_anew))).clone()
    }
}

/// An edit leaves the statements before and after it as they were. Pairing those by their places
/// reads memory in order, which is several times as fast as looking each one up.
fn instructions(
    program: &Program,
    core: &Core,
    earlier_program: &Program,
    earlier: &[Placed],
) -> Arc<[Placed]> {
    let (new, old) = (
        &program.statements.raw[..],
        &earlier_program.statements.raw[..earlier.len()],
    );
    let is_same = |&(a, b): &(&Statement, &Statement)| key(program, a) == key(earlier_program, b);
    let before = new.iter().zip(old).take_while(is_same).count();
    let from_end = (new[before..].iter().rev()).zip(old[before..].iter().rev());
    let after = from_end.take_while(is_same).count();
    let between = (before..old.len() - after).map(|index| {
        (
            key(earlier_program, &old[index]),
            earlier[index].costed.clone(),
        )
    });
    let mut known: FxHashMap<_, _> = between.collect();
    let placed = new.iter().enumerate().map(|(index, statement)| {
        let costed = if index < before {
            &earlier[index].costed
        } else if index >= new.len() - after {
            &earlier[index + old.len() - new.len()].costed
        } else {
            let entry = known.entry(key(program, statement));
            entry.or_insert_with_key(|&(text, syntax)| cost(core, text, syntax))
        };
        let frames = program.frames_of(statement.origin);
        let mut body_lines: Vec<BodyLine> = frames.map(BodyLine::of).collect();
        body_lines.reverse();
        Placed {
            range: statement.origin.range,
            body_lines,
            costed: costed.clone(),
        }
    });
    placed.collect()
}

fn key<'a>(program: &'a Program, statement: &Statement) -> (&'a str, Syntax) {
    (program.text(statement.text), statement.syntax)
}

fn cost(core: &Core, text: &str, syntax: Syntax) -> Arc<Costed> {
    let instruction = asm::parse(text, syntax);
    Arc::new(Costed {
        text: text.into(),
        syntax,
        is_recognised: instruction.is_ok(),
        cost: instruction.and_then(|instruction| core.cost(&instruction)),
    })
}
