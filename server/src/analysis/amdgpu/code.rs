//! The code of an AMD GPU with its costs on one chip. Lines are those of the text that it was read from.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::sync::Arc;

use smallvec::SmallVec;

use crate::asm::amdgpu::{Code, Instruction, Live};
use crate::asm::program::{Program, StatementId};
use crate::gpu::timing::{Chip, Cost, Work};
use crate::source::Line;

#[derive(Clone)]
pub(crate) struct GpuCode {
    pub code: Arc<Code>,
    pub chip: Chip,
}

/// The figures of the instructions on one line. A line that invokes a macro has many.
#[derive(Clone, Debug, Default)]
pub(crate) struct LineFigures {
    pub instructions: u32,
    pub unknown: u32,
    /// How long they keep the wave from issuing, leaving out waits.
    pub issue: u32,
    pub work: Work,
    /// The cost of the line's instruction, if it has just one.
    pub only: Option<Cost>,
    /// The most that are live at any of them.
    pub live: Live,
    /// The accesses that the line waits for, in program order.
    pub awaited: Vec<StatementId>,
}

impl GpuCode {
    pub fn new(program: Arc<Program>, chip: Chip) -> GpuCode {
        GpuCode {
            code: Arc::new(Code::new(program, chip.generation)),
            chip,
        }
    }

    pub fn program(&self) -> &Program {
        &self.code.program
    }

    pub fn instruction(&self, id: StatementId) -> Option<&Instruction> {
        self.code.instruction(id)
    }

    /// The line that gives an instruction, which for one in a macro is the outermost invocation.
    pub fn line_of(&self, id: StatementId) -> Line {
        self.program().statement(id).origin.range.start.line
    }

    /// The instructions of each wanted line. A line in a macro's body has those of its first run.
    pub fn by_line(&self, wanted: &RangeInclusive<Line>) -> BTreeMap<Line, Vec<StatementId>> {
        let mut by_line: BTreeMap<Line, Vec<StatementId>> = BTreeMap::new();
        for (id, statement) in self.program().statements.iter_enumerated() {
            let frames = self.program().frames_of(statement.origin);
            let in_bodies = frames.filter(|it| it.expansion == 0).map(|it| it.line);
            let mut lines: SmallVec<[Line; 4]> = in_bodies.chain([self.line_of(id)]).collect();
            lines.dedup();
            for line in lines.into_iter().filter(|line| wanted.contains(line)) {
                by_line.entry(line).or_default().push(id);
            }
        }
        by_line
    }

    /// The instructions that stand on these lines or that their macros give, in groups by line.
    pub fn given_by(&self, first: Line, last: Line) -> Vec<Vec<StatementId>> {
        let statements = &self.program().statements.raw;
        let start = statements.partition_point(|it| it.origin.range.start.line < first);
        let ids = (start..statements.len()).map(StatementId::new);
        let ids = Vec::from_iter(ids.take_while(|&id| self.line_of(id) <= last));
        let groups = ids.chunk_by(|&one, &next| self.line_of(one) == self.line_of(next));
        groups.map(<[StatementId]>::to_vec).collect()
    }

    pub fn figures(&self, statements: &[StatementId]) -> LineFigures {
        let mut figures = LineFigures::default();
        for &id in statements {
            figures.instructions += 1;
            figures.live = figures.live.max(self.code.live(id));
            figures.awaited.extend(self.code.awaited_by(id));
            let Some(cost) = self.instruction(id).map(|it| self.chip.cost(it)) else {
                figures.unknown += 1;
                continue;
            };
            figures.issue = figures.issue.saturating_add(cost.issue);
            figures.work += cost;
            figures.only = Some(cost).filter(|_| statements.len() == 1);
        }
        figures.awaited.sort_unstable();
        figures.awaited.dedup();
        figures
    }

    /// The lines of the accesses that a line waits for, each once.
    pub fn awaited_lines(&self, figures: &LineFigures) -> Vec<Line> {
        let mut lines = Vec::from_iter(figures.awaited.iter().map(|&id| self.line_of(id)));
        lines.sort_unstable();
        lines.dedup();
        lines
    }
}
