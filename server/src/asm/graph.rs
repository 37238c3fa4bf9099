//! The control-flow graph of a program, with a node for each statement.

use index_vec::{IndexVec, index_vec};

use super::program::{Program, StatementId};

/// The neighbours of all statements lie in one array, as a list for each would be slow to build.
pub(crate) struct Edges {
    /// Where each statement's neighbours start. One more entry marks the end of the last list.
    starts: IndexVec<StatementId, u32>,
    neighbours: Vec<StatementId>,
}

impl Edges {
    pub fn successors(program: &Program) -> Edges {
        let count = program.statements.len();
        let mut starts = IndexVec::with_capacity(count + 1);
        let mut neighbours = Vec::with_capacity(count + count / 4);
        for statement in program.statements.indices() {
            starts.push(neighbours.len() as u32);
            neighbours.extend(program.successors(statement));
        }
        starts.push(neighbours.len() as u32);
        Edges { starts, neighbours }
    }

    pub fn reversed(&self) -> Edges {
        let mut starts: IndexVec<StatementId, u32> = index_vec![0; self.starts.len()];
        for &to in &self.neighbours {
            starts[to] += 1;
        }
        let mut total = 0;
        for start in &mut starts {
            total += *start;
            *start = total;
        }
        // Each start now stands at its list's end, and moves back as the list is filled.
        let mut neighbours = self.neighbours.clone();
        for from in self.starts.indices().rev().skip(1) {
            for &to in self.of(from) {
                starts[to] -= 1;
                neighbours[starts[to] as usize] = from;
            }
        }
        Edges { starts, neighbours }
    }

    pub fn of(&self, statement: StatementId) -> &[StatementId] {
        &self.neighbours[self.starts[statement] as usize..self.starts[statement + 1] as usize]
    }
}
