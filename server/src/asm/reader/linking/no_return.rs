//! Calls that never return. Compilers put unrelated blocks right after them, and falling into
//! those would make cycles that the program does not have.

use rustc_hash::FxHashSet;

use crate::asm::flow::Flow;
use crate::asm::isas::{flow_of, isa_of_register};
use crate::asm::program::{Program, Statement, StatementId, Target};
use crate::asm::reader::grammar::labels::NameKey;

pub(super) fn stop_at_calls(program: &mut Program, without_return: &FxHashSet<NameKey>) {
    // A call that is the last statement of a function does not return into the next function.
    for function in program.functions.indices() {
        let before = program.function_start(function).previous();
        if let Some(call) = before.filter(|&it| program.statement(it).flow == Flow::Call) {
            program.statements[call].next = None;
        }
    }
    if without_return.is_empty() {
        return;
    }
    for id in program.statements.indices() {
        let callee = callee(program, program.statement(id));
        if callee.is_some_and(|callee| without_return.contains(&callee)) {
            let statement = &mut program.statements[id];
            (statement.flow, statement.next) = (Flow::Stop, None);
        }
    }
}

/// Finds the functions that a compiler called last in a function, and those with no way out.
pub(super) fn shown_by_file(
    program: &Program,
    function_ends: &[StatementId],
) -> FxHashSet<NameKey> {
    let mut without_return = FxHashSet::default();
    let mut start = StatementId::new(0);
    for &end in function_ends {
        let Some(code @ [.., last]) = program.statements.raw.get(start.index()..=end.index())
        else {
            continue;
        };
        without_return.extend(callee(program, last));
        let leaves = |statement: &Statement| match statement.target {
            Target::Label(label) => !(start..=end).contains(&program.label(label).position),
            _ => statement.flow == Flow::Return || statement.flow.jumps(),
        };
        let own = program.function_of(end).map(|it| program.functions[it]);
        let is_closed = last.flow != Flow::Next && !code.iter().any(leaves);
        let own = own.filter(|&label| is_closed && program.label(label).position == start);
        without_return.extend(own.map(|label| NameKey::of(program.label_name(label))));
        start = end + 1;
    }
    without_return
}

/// Gives the function that a statement calls by name.
fn callee(program: &Program, statement: &Statement) -> Option<NameKey> {
    if statement.flow != Flow::Call {
        return None;
    }
    let (_, target) = flow_of(program.text(statement.text), program.isa);
    let is_named = target.contains("@GOTPCREL")
        || !target.contains(['%', '[']) && isa_of_register(target).is_none();
    let name = target.trim_start_matches('*').split('@').next()?;
    is_named.then(|| NameKey::of(name))
}
