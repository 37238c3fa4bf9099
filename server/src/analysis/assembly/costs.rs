//! The costs of instructions and loops. What the last text had too is not costed again, and nothing
//! older is kept.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use rustc_hash::{FxHashMap, FxHashSet};

use super::code::{BodyLines, Costed, Placed};
use super::kept_cost::{KeptCost, LoopKey};
use crate::analysis::advice::Advice;
use crate::asm::program::{Program, Statement, StatementId};
use crate::asm::{self, Syntax};
use crate::cpu::{Core, Spread};
use crate::toolchain::map_in_parallel;

/// Each of these takes about half a millisecond.
const INSTRUCTIONS_PER_BATCH: usize = 128;
const LOOPS_PER_BATCH: usize = 3;

pub(super) struct Costs {
    pub core: Arc<Core>,
    spread: Spread,
    program: Arc<Program>,
    /// The program's statements, one for one.
    pub instructions: Arc<[Placed]>,
    /// See `KeptCost`.
    pub keeps_details: bool,
    loops: Loops,
    /// These are let go when all loops have been costed.
    earlier: Option<Arc<Costs>>,
}

type Loops = FxHashMap<LoopKey, CostedLoop>;

/// Some statements of a program, and their instructions.
type Part<'a> = (&'a Program, &'a [Statement], &'a [Placed]);

#[derive(Clone)]
pub(super) struct CostedLoop {
    pub cost: Arc<KeptCost>,
    pub advice: Arc<OnceLock<Option<Advice>>>,
    pub unknown_instructions: u32,
}

impl Costs {
    pub fn new(
        program: Arc<Program>,
        core: Arc<Core>,
        spread: Spread,
        earlier: Option<Arc<Costs>>,
    ) -> Costs {
        let earlier = earlier.filter(|it| Arc::ptr_eq(&it.core, &core) && it.spread == spread);
        let instructions = match &earlier {
            Some(it) => instructions(&program, &core, it.part(0..it.instructions.len())),
            None => instructions(&program, &core, (&program, &[], &[])),
        };
        let loops = earlier.as_ref().map_or(0, |it| it.loops.len());
        Costs {
            core,
            spread,
            program,
            instructions,
            keeps_details: true,
            loops: Loops::with_capacity_and_hasher(loops, Default::default()),
            earlier,
        }
    }

    /// Costs a program that stands for these statements of a whole file.
    pub fn of_excerpt(program: Arc<Program>, whole: Arc<Costs>, part: Range<StatementId>) -> Costs {
        let part = whole.part(part.start.index()..part.end.index());
        Costs {
            core: whole.core.clone(),
            spread: whole.spread,
            instructions: instructions(&program, &whole.core, part),
            program,
            keeps_details: true,
            loops: Loops::default(),
            earlier: Some(whole),
        }
    }

    /// Gives the costs that the next text can draw on.
    pub fn finish(mut self) -> Arc<Costs> {
        self.earlier = None;
        Arc::new(self)
    }

    fn part(&self, indexes: Range<usize>) -> Part<'_> {
        let statements = &self.program.statements.raw[indexes.clone()];
        (&self.program, statements, &self.instructions[indexes])
    }

    /// `lead_in`, which runs just before the loop, and `body` index the instructions.
    pub fn of_loop(&mut self, lead_in: &[usize], body: &[usize]) -> CostedLoop {
        let key = LoopKey::new(&self.instructions, lead_in, body);
        if let Some(costed) = self.loops.get(&key) {
            return costed.clone();
        }
        let costed = self
            .earlier_loop(&key)
            .unwrap_or_else(|| self.cost_anew(&key));
        self.loops.insert(key, costed.clone());
        costed
    }

    /// Costs many loops at once, on all cores, so that `of_loop` finds them.
    pub fn prepare(&mut self, loops: impl Iterator<Item = [Vec<usize>; 2]>) {
        let mut missing = FxHashSet::default();
        for [lead_in, body] in loops {
            let key = LoopKey::new(&self.instructions, &lead_in, &body);
            if let Some(costed) = self.earlier_loop(&key) {
                self.loops.insert(key, costed);
            } else {
                missing.insert(key);
            }
        }
        let missing = Vec::from_iter(missing);
        let costed = map_in_parallel(&missing, LOOPS_PER_BATCH, |key| self.cost_anew(key));
        self.loops.extend(missing.into_iter().zip(costed));
    }

    fn earlier_loop(&self, key: &LoopKey) -> Option<CostedLoop> {
        self.earlier.as_ref()?.loops.get(key).cloned()
    }

    fn cost_anew(&self, key: &LoopKey) -> CostedLoop {
        let cost = KeptCost::new(
            key.clone(),
            self.core.clone(),
            self.spread,
            self.keeps_details,
        );
        CostedLoop {
            cost: Arc::new(cost),
            advice: Arc::default(),
            unknown_instructions: key.unknown_instructions(),
        }
    }
}

/// An edit leaves the statements before and after it as they were. Pairing those by their places
/// reads memory in order, which is several times as fast as looking each one up.
fn instructions(program: &Program, core: &Core, earlier: Part) -> Arc<[Placed]> {
    let (new, (earlier_program, old, earlier)) = (&program.statements.raw[..], earlier);
    let is_same = |&(a, b): &(&Statement, &Statement)| key(program, a) == key(earlier_program, b);
    let before = new.iter().zip(old).take_while(is_same).count();
    let from_end = (new[before..].iter().rev()).zip(old[before..].iter().rev());
    let after = from_end.take_while(is_same).count();
    let replaced = before..old.len() - after;
    let known = replaced.map(|it| (key(earlier_program, &old[it]), &earlier[it].costed));
    let changed = (new[before..new.len() - after].iter()).map(|it| key(program, it));
    let (distinct, numbers) = distinct_costs(changed, &known.collect(), core);
    let placed = new.iter().enumerate().map(|(index, statement)| {
        let costed = if index < before {
            &earlier[index].costed
        } else if index >= new.len() - after {
            &earlier[index + old.len() - new.len()].costed
        } else {
            &distinct[numbers[index - before] as usize]
        };
        Placed {
            range: statement.origin.range,
            body_lines: BodyLines::of(program, statement.origin),
            costed: costed.clone(),
        }
    });
    placed.collect()
}

/// Costs each distinct text once. It gives those costs, and for each text the number of its own.
fn distinct_costs<'a>(
    texts: impl Iterator<Item = (&'a str, Syntax)>,
    known: &FxHashMap<(&'a str, Syntax), &Arc<Costed>>,
    core: &Core,
) -> (Vec<Arc<Costed>>, Vec<u32>) {
    let (mut numbers, mut distinct) = (FxHashMap::default(), Vec::new());
    let number_of = |text| {
        *numbers.entry(text).or_insert_with(|| {
            distinct.push(text);
            distinct.len() as u32 - 1
        })
    };
    let numbers = texts.map(number_of).collect();
    let cost_of = |key: &(&'a str, Syntax)| match known.get(key) {
        Some(&costed) => costed.clone(),
        None => cost(core, key.0, key.1),
    };
    (
        map_in_parallel(&distinct, INSTRUCTIONS_PER_BATCH, cost_of),
        numbers,
    )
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
