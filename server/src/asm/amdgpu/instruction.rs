//! One instruction of a GPU: its operation, its registers, and its part in the counters of memory.

use smallvec::SmallVec;

use super::counters::{self, Counter, Limits, value};
use super::operation::{Access, Element, Operation, Space, first_word};
use super::registers::Registers;
use super::roles::{self, OldValue};
use crate::asm::text::split_word;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Instruction {
    pub operation: Operation,
    pub reads: Registers,
    pub writes: Registers,
    /// Some lanes or bits of the written registers keep their value.
    pub is_partial_write: bool,
    /// The number of a register could not be evaluated, so the lists above may lack some.
    pub has_unknown_register: bool,
    /// For memory, how many 32-bit words a lane moves. For `s_nop` and `s_sleep`, their operand.
    pub amount: u32,
    /// The counters that stay raised until it is done.
    pub raises: SmallVec<[Counter; 2]>,
    /// For a wait, how far each counter must have fallen.
    pub waits_until: Limits,
}

impl Instruction {
    /// Reads one instruction, in any case, free of labels, comments and macros. `generation` is
    /// 9 for gfx90a. There is no result for a mnemonic that no GPU has.
    pub fn parse(text: &str, generation: u32) -> Option<Instruction> {
        let text = text.to_ascii_lowercase();
        // RDNA 3 issues a pair of instructions as one: `v_dual_mov_b32 … :: v_dual_add_f32 …`.
        let (first, second) = text.split_once("::").unwrap_or((&text, ""));
        let (mnemonic, operand_text) = split_word(first.trim_ascii());
        let mut instruction = Instruction {
            operation: Operation::named(mnemonic)?,
            reads: Registers::default(),
            writes: Registers::default(),
            is_partial_write: false,
            has_unknown_register: false,
            amount: 0,
            raises: SmallVec::new(),
            waits_until: Limits::new(),
        };
        let operands = split_operands(operand_text);
        instruction.add_registers(mnemonic, &operands);
        if !second.is_empty() {
            let (mnemonic, operands) = split_word(second.trim_ascii());
            Operation::named(mnemonic)?;
            instruction.add_registers(mnemonic, &split_operands(operands));
        }
        match &mut instruction.operation {
            Operation::Wait => {
                instruction.waits_until = counters::limits(mnemonic, operand_text, generation);
            }
            Operation::Nop | Operation::Sleep => {
                instruction.amount = value(operand_text).unwrap_or(0) % 128;
            }
            Operation::Matrix(matrix)
                if matrix.input == Element::ChosenByte && has_only_narrow_inputs(&operands) =>
            {
                matrix.input = Element::Nibble;
            }
            Operation::Memory(..) => instruction.amount = instruction.words(mnemonic, &operands),
            _ => {}
        }
        let has_result = instruction.writes.numbers().next().is_some();
        instruction.raises = counters::raised_by(instruction.operation, has_result, generation);
        Some(instruction)
    }

    fn add_registers(&mut self, mnemonic: &str, operands: &[&str]) {
        let roles = roles::roles(self.operation, mnemonic, operands);
        self.is_partial_write |= roles.old_value == OldValue::PartlyKept;
        if roles::reads_condition(mnemonic, operands.len()) {
            self.reads.add_condition();
        }
        // A label may have the name of a register.
        if mnemonic.contains("branch") {
            return;
        }
        for (index, operand) in operands.iter().enumerate() {
            let is_written = index < roles.written;
            if is_written {
                self.has_unknown_register |= self.writes.add_named_in(operand).is_none();
            }
            if !is_written || roles.old_value == OldValue::Read {
                self.has_unknown_register |= self.reads.add_named_in(operand).is_none();
            }
        }
    }

    fn words(&self, mnemonic: &str, operands: &[&str]) -> u32 {
        let in_operand = |index: usize| {
            let mut registers = Registers::default();
            registers.add_named_in(operands.get(index).unwrap_or(&""));
            registers.vector_count()
        };
        let has_address_first = matches!(first_word(mnemonic), "global" | "flat" | "scratch");
        let words = match (self.operation, self.writes.vector_count()) {
            (_, written @ 1..) => written,
            // Only the mnemonic tells the width of a load into LDS.
            (Operation::Memory(_, Access::Load), _) => {
                let count = mnemonic.rsplit_once("dwordx");
                count.and_then(|(_, count)| count.parse().ok()).unwrap_or(1)
            }
            (Operation::Memory(Space::Lds, _), _) => self.reads.vector_count().saturating_sub(1),
            _ => in_operand(has_address_first.into()),
        };
        words.clamp(1, 16)
    }
}

/// On `f8f6f4`, `cbsz` and `blgp` choose the types of the inputs. From 2 on they have under 8 bits.
fn has_only_narrow_inputs(operands: &[&str]) -> bool {
    ["cbsz:", "blgp:"].iter().all(|name| {
        roles::has_modifier(operands, |it| {
            it.strip_prefix(name).and_then(value) >= Some(2)
        })
    })
}

/// Cuts a text at the commas that are outside brackets.
fn split_operands(text: &str) -> SmallVec<[&str; 6]> {
    let mut depth = 0u32;
    let parts = text.split(|character| {
        match character {
            '[' | '(' => depth += 1,
            ']' | ')' => depth = depth.saturating_sub(1),
            _ => {}
        }
        character == ',' && depth == 0
    });
    let parts = parts.map(str::trim_ascii);
    parts.filter(|part| !part.is_empty()).collect()
}
