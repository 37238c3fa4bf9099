//! Whether the register that a byte marker overwrites is still needed.

use std::collections::VecDeque;

use index_vec::IndexVec;

use super::adapter::RegisterDuty;
use super::flow::Flow;
use super::graph::Edges;
use super::instruction::{Access, Register, Traits};
use super::isas::{adapter_of, parse};
use super::program::{Program, StatementId, Target};
use super::text::{is_identifier_byte, runs, split_word};
use crate::config::Isa;

/// Why the register's value is needed, and at which statement.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Need {
    Read(StatementId),
    /// It may carry an argument of this call.
    Argument(StatementId),
    /// It is callee-saved, and the function leaves without restoring it.
    Caller,
}

enum Effect {
    Needs(Need),
    Overwrites,
    None,
}

/// Says for each statement why the marker's register is live on entry to it.
pub(crate) fn marker_register(program: &Program) -> IndexVec<StatementId, Option<Need>> {
    let adapter = adapter_of(program.isa);
    let move_to_it = format!("mov {}, 1", adapter.marker.register);
    let move_to_it = parse(&move_to_it, adapter.disassembly_syntax).ok();
    let register = move_to_it.and_then(|it| Some(it.writes.first()?.register));
    let statements = || program.statements.indices();
    let effects: IndexVec<StatementId, Effect> = statements()
        .map(|it| effect(program, it, register))
        .collect();
    let need = |effect: &Effect| match effect {
        Effect::Needs(need) => Some(*need),
        _ => None,
    };
    let mut needs: IndexVec<StatementId, _> = effects.iter().map(need).collect();
    let mut pending: VecDeque<_> = statements().filter(|&it| needs[it].is_some()).collect();
    let predecessors = Edges::successors(program).reversed();
    while let Some(statement) = pending.pop_front() {
        for &before in predecessors.of(statement) {
            if needs[before].is_none() && matches!(effects[before], Effect::None) {
                needs[before] = needs[statement];
                pending.push_back(before);
            }
        }
    }
    needs
}

/// Says why the register is needed where control leaves the text that we have.
pub(crate) fn at_exit(isa: Isa) -> Option<Need> {
    (adapter_of(isa).marker.duty == RegisterDuty::CalleeSaved).then_some(Need::Caller)
}

fn effect(program: &Program, id: StatementId, register: Option<Register>) -> Effect {
    let marker = &adapter_of(program.isa).marker;
    let (statement, text) = (program.statement(id), program.statement_text(id));
    // Looking at the words first spares most instructions from being parsed.
    let uses_it =
        |word: &str| (marker.words_that_use_it.iter()).any(|it| word.eq_ignore_ascii_case(it));
    if runs(text, is_identifier_byte).any(|(_, word)| uses_it(word)) {
        let Ok(instruction) = parse(text, statement.syntax) else {
            return Effect::Needs(Need::Read(id));
        };
        let mnemonic = split_word(text).0.to_ascii_lowercase();
        let clears = instruction.traits.contains(Traits::SAME)
            && ["xor", "sub", "eor"]
                .iter()
                .any(|name| mnemonic.starts_with(name));
        let is_it = |access: &Access| Some(access.register) == register;
        if !clears && instruction.reads.iter().any(is_it) {
            return Effect::Needs(Need::Read(id));
        }
        if instruction.writes.iter().any(is_it) {
            return Effect::Overwrites;
        }
    }
    let flow = statement.flow;
    let is_tail_call = flow.jumps() && statement.target == Target::None;
    let ends_text = flow.falls_through() && statement.next.is_none();
    match marker.duty {
        RegisterDuty::CalleeSaved if flow == Flow::Return || is_tail_call || ends_text => {
            Effect::Needs(Need::Caller)
        }
        RegisterDuty::Argument if flow == Flow::Call || is_tail_call => {
            Effect::Needs(Need::Argument(id))
        }
        _ => Effect::None,
    }
}
