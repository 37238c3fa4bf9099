//! The basic blocks of a program, and facts that are carried along their edges until they settle.

use std::collections::BTreeSet;

use crate::asm::program::{Program, StatementId};

pub(super) struct Block {
    pub first: StatementId,
    /// The position after its last statement.
    pub end: StatementId,
    successors: Vec<usize>,
    predecessors: Vec<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Direction {
    Forward,
    Backward,
}

impl Block {
    pub fn statements(&self) -> impl DoubleEndedIterator<Item = StatementId> + Clone {
        self.first.until(self.end)
    }
}

pub(super) fn of(program: &Program) -> Vec<Block> {
    let end = program.statements.next_idx();
    let mut starts = vec![StatementId::new(0), end];
    starts.extend(
        program
            .functions
            .indices()
            .map(|it| program.function_start(it)),
    );
    for id in program.statements.indices() {
        if !program.successors(id).eq([id + 1]) {
            starts.extend(program.successors(id).chain([id + 1]));
        }
    }
    starts.sort_unstable();
    starts.dedup();
    let block = |bounds: &[StatementId]| Block {
        first: bounds[0],
        end: bounds[1],
        successors: (program.successors(bounds[1] - 1))
            .filter_map(|next| starts.binary_search(&next).ok())
            .collect(),
        predecessors: Vec::new(),
    };
    let mut blocks: Vec<Block> = starts.windows(2).map(block).collect();
    for from in 0..blocks.len() {
        for to in blocks[from].successors.clone() {
            blocks[to].predecessors.push(from);
        }
    }
    blocks
}

/// Gives what holds where each block is entered, which going backward is its end. `pass` carries a
/// fact through a block. `join` adds to a fact, and says whether that has changed it.
pub(super) fn settle<Fact: Clone + Default>(
    blocks: &[Block],
    direction: Direction,
    pass: impl Fn(&Block, &mut Fact),
    join: impl Fn(&mut Fact, &Fact) -> bool,
) -> Vec<Fact> {
    let mut facts = vec![Fact::default(); blocks.len()];
    let mut pending = BTreeSet::from_iter(0..blocks.len());
    let take = match direction {
        Direction::Forward => BTreeSet::pop_first,
        Direction::Backward => BTreeSet::pop_last,
    };
    while let Some(index) = take(&mut pending) {
        let (block, mut fact) = (&blocks[index], facts[index].clone());
        pass(block, &mut fact);
        let neighbours = match direction {
            Direction::Forward => &block.successors,
            Direction::Backward => &block.predecessors,
        };
        pending.extend(neighbours.iter().filter(|&&it| join(&mut facts[it], &fact)));
    }
    facts
}
