//! What some code takes of a GPU, as far as its instructions show.

use crate::asm::amdgpu::{Bank, Code, Instruction, Operation, Space};
use crate::asm::flow::Flow;
use crate::asm::program::StatementId;

/// Each count of registers is one more than the highest number that the code names.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Used {
    pub vgprs: u32,
    pub agprs: u32,
    pub sgprs: u32,
    pub vcc: bool,
    pub flat_scratch: bool,
    pub may_use_lds: bool,
    pub may_use_scratch: bool,
    pub calls: bool,
    pub ends_program: bool,
    /// Some instruction or register could not be read.
    pub is_incomplete: bool,
    /// A condition could not be evaluated, so the symbols in its directives may be wrong too.
    pub is_doubtful: bool,
}

impl Used {
    pub fn by(code: &Code, statements: impl Iterator<Item = StatementId>) -> Used {
        let mut used = Used::default();
        for id in statements {
            let (statement, text) = (code.program.statement(id), code.program.statement_text(id));
            used.calls |= statement.flow == Flow::Call;
            used.ends_program |= statement.flow == Flow::Stop && !text.ends_with("code_end");
            used.flat_scratch |= text.contains("flat_scratch");
            used.is_doubtful |= statement.doubtful;
            let Some(instruction) = code.instruction(id) else {
                used.is_incomplete = true;
                continue;
            };
            used.is_incomplete |= instruction.has_unknown_register;
            used.vgprs = used.vgprs.max(end_in(instruction, Bank::Vector));
            used.agprs = used.agprs.max(end_in(instruction, Bank::Accumulator));
            used.sgprs = used.sgprs.max(end_in(instruction, Bank::Scalar));
            used.vcc |= end_in(instruction, Bank::Condition) > 0;
            if let Operation::Memory(space, _) = instruction.operation {
                used.may_use_lds |= space == Space::Lds;
                used.may_use_scratch |= space == Space::Buffer;
            }
        }
        used.may_use_lds |= used.calls;
        used.may_use_scratch |= used.calls;
        used
    }
}

pub(super) fn end_in(instruction: &Instruction, bank: Bank) -> u32 {
    (instruction.reads.end_in(bank)).max(instruction.writes.end_in(bank))
}
