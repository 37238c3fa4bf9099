//! A program for a GPU, with its statements read.

use std::sync::{Arc, OnceLock};

use index_vec::IndexVec;
use rustc_hash::FxHashMap;

use super::instruction::Instruction;
use super::liveness::{self, Live};
use super::waits;
use crate::asm::program::{Program, StatementId};

pub(crate) struct Code {
    pub program: Arc<Program>,
    /// An unknown instruction is `None`.
    instructions: IndexVec<StatementId, Option<Instruction>>,
    /// These two are worked out when first asked for.
    live: OnceLock<IndexVec<StatementId, Live>>,
    awaited: OnceLock<FxHashMap<StatementId, Vec<StatementId>>>,
}

impl Code {
    /// `generation` is 9 for gfx90a. It decides which counter a wait means.
    pub fn new(program: Arc<Program>, generation: u32) -> Code {
        let parse = |id| Instruction::parse(program.statement_text(id), generation);
        Code {
            instructions: program.statements.indices().map(parse).collect(),
            program,
            live: OnceLock::new(),
            awaited: OnceLock::new(),
        }
    }

    pub fn instruction(&self, id: StatementId) -> Option<&Instruction> {
        self.instructions[id].as_ref()
    }

    pub fn live(&self, id: StatementId) -> Live {
        let find = || liveness::of(&self.program, &self.instructions);
        self.live.get_or_init(find)[id]
    }

    /// The memory accesses that a wait is for, on any path to it.
    pub fn awaited_by(&self, id: StatementId) -> &[StatementId] {
        let find = || waits::awaited(&self.program, &self.instructions);
        self.awaited.get_or_init(find).get(&id).map_or(&[], |it| it)
    }
}
