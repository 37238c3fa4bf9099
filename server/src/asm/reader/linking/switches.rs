//! A listing has no jump tables. Where a function has one `switch`, its cases are the blocks that
//! nothing else leads to.

use index_vec::{IndexVec, index_vec};

use crate::asm::flow::Flow;
use crate::asm::isas::flow_of;
use crate::asm::program::{FunctionId, LabelId, Program, Span, StatementId, Target};
use crate::asm::text::{is_identifier_byte, lowered, runs, split_word};

pub(in crate::asm::reader) fn infer_switches(program: &mut Program) {
    let statements = program.statements.indices();
    let jumps: Vec<StatementId> = statements.filter(|&it| is_switch(program, it)).collect();
    if jumps.is_empty() {
        return;
    }
    let mut is_target: IndexVec<StatementId, bool> = index_vec![false; program.statements.len()];
    for &label in (program.statements.indices()).flat_map(|it| program.targets(it)) {
        if let Some(statement) = program.label(label).statement {
            is_target[statement] = true;
        }
    }
    let by_function = jumps.chunk_by(|&a, &b| program.function_of(a) == program.function_of(b));
    let alone: Vec<StatementId> = by_function
        .filter(|it| it.len() == 1)
        .map(|it| it[0])
        .collect();
    let written = program.labels.len();
    for jump in alone {
        let cases = cases(program, jump, &is_target).into_iter();
        let cases = cases.map(|case| label_of(program, written, case)).collect();
        program.statements[jump].target = Target::Table(program.jump_tables.push(cases));
    }
}

/// Unlike a tail call, a switch indexes a table of addresses, or adds a table's entry to a base.
fn is_switch(program: &Program, index: StatementId) -> bool {
    if index == 0 || program.statement(index).flow != Flow::IndirectJump {
        return false;
    }
    let text = |index| program.text(program.statement(index).text);
    let (_, target) = flow_of(text(index), program.isa);
    let is_indexed = target.contains("(,%") || target.contains("*8+0x");
    let (mnemonic, operands) = split_word(text(index - 1));
    let is_target = |(_, word): (usize, &str)| word == target.trim_start_matches(['*', '%', ' ']);
    is_indexed
        || lowered(mnemonic).starts_with("add") && runs(operands, is_identifier_byte).any(is_target)
}

/// Gives the first instruction of each block in the jump's function that nothing leads to.
fn cases(
    program: &Program,
    jump: StatementId,
    is_target: &IndexVec<StatementId, bool>,
) -> Vec<StatementId> {
    let function = match program.function_of(jump) {
        Some(it) => program
            .function_start(it)
            .until(program.function_start(it + 1)),
        None => StatementId::new(0).until(program.function_start(FunctionId::new(0))),
    };
    let mut cases = Vec::new();
    let mut is_reached = true;
    for index in function {
        let statement = program.statement(index);
        is_reached |= is_target[index];
        if !is_reached && is_padding(program.text(statement.text)) {
            continue;
        }
        cases.extend((!is_reached).then_some(index));
        is_reached = statement.next.is_some();
    }
    cases
}

/// A line that shows no address has none among the first `written` labels.
fn label_of(program: &mut Program, written: usize, statement: StatementId) -> LabelId {
    let label = program.labels.raw[..written].partition_point(|it| it.position < statement);
    match program.labels.get(label) {
        Some(found) if found.statement == Some(statement) => LabelId::new(label),
        _ => program.add_label(Span::default(), statement),
    }
}

fn is_padding(text: &str) -> bool {
    let mut words = text.split_ascii_whitespace().map(lowered);
    words.any(|word| word.starts_with("nop") || matches!(&*word, "int3" | "%ax,%ax" | "ax,ax"))
}
