//! Ties indirect jumps to their jump tables, so that a loop around a `switch` is a cycle.

use rustc_hash::FxHashMap;

use super::names::Names;
use crate::asm::Syntax;
use crate::asm::flow::Flow;
use crate::asm::program::{JumpTableId, LabelId, Program, StatementId, Target};
use crate::asm::reader::statements::Table;
use crate::asm::text::{is_name_byte, runs, split_word};

/// The instructions before a jump that may compute its address.
const WINDOW: usize = 6;
/// Keeps the graph linear in size when many jumps share a large table.
const MAX_EDGES: usize = 1 << 20;

pub(super) fn link(program: &mut Program, tables: &[Table], names: &Names) {
    let is_indirect = |flow| flow == Flow::IndirectJump;
    if tables.is_empty() || !program.statements.iter().any(|it| is_indirect(it.flow)) {
        return;
    }
    let resolved = tables.iter().map(|table| {
        let entries = table.entries.iter();
        let labels = entries.filter_map(|&entry| names.resolve(program, entry));
        let in_code = |&label: &LabelId| program.label(label).statement.is_some();
        labels.filter(in_code).collect()
    });
    program.jump_tables = resolved.collect();
    let mut edges = 0;
    for (jump, table) in pair_jumps_with_tables(program, tables) {
        let entries = &program.jump_tables[table];
        let function_of = |&label: &LabelId| program.function_of(program.label(label).position);
        edges += entries.len();
        if edges > MAX_EDGES {
            return;
        }
        // A table of other functions serves tail calls.
        if entries
            .iter()
            .any(|it| function_of(it) == program.function_of(jump))
        {
            program.statements[jump].target = Target::Table(table);
        }
    }
}

/// Gives the words of an instruction that could name a table.
pub(in crate::asm::reader) fn names_in_operands(text: &str) -> impl Iterator<Item = &str> {
    runs(split_word(text).1, is_name_byte).filter_map(|(_, word)| word.split("@PAGE").next())
}

/// A jump uses the table that its block names, or whose address its block has in a base register:
/// compilers load that address ahead of a loop.
fn pair_jumps_with_tables(program: &Program, tables: &[Table]) -> Vec<(StatementId, JumpTableId)> {
    let named = tables.iter().zip((0..).map(JumpTableId::new));
    let named = named.map(|(table, index)| (program.label_name(table.label), index));
    let by_name: FxHashMap<&str, JumpTableId> = named.collect();
    let mut in_register = FxHashMap::default();
    let mut last_use: Option<(StatementId, JumpTableId)> = None;
    let mut pairs = Vec::new();
    let functions = program.functions.indices();
    let mut function_starts = functions.map(|it| program.function_start(it)).peekable();
    for (index, statement) in program.statements.iter_enumerated() {
        let (_, operands) = split_word(program.text(statement.text));
        let words = || runs(operands, is_name_byte);
        if function_starts.next_if_eq(&index).is_some() {
            in_register.clear();
        }
        let mut names = names_in_operands(program.text(statement.text));
        let named = names.find_map(|name| by_name.get(name).copied());
        let is_base = |at: usize| operands[..at].trim_end_matches('%').ends_with(['(', '[']);
        let mut bases = words().filter(|&(at, _)| is_base(at));
        let used = named.or_else(|| bases.find_map(|(_, base)| in_register.get(base).copied()));
        last_use = used.map(|table| (index, table)).or(last_use);
        let destination = match statement.syntax {
            Syntax::Att => words().last(),
            _ => words().next(),
        };
        if let Some((table, (_, register))) = named.zip(destination) {
            in_register.insert(register, table);
        }
        if statement.flow != Flow::Next
            && let Some((used_at, table)) = last_use.take()
            && statement.flow == Flow::IndirectJump
            && index <= used_at + WINDOW
        {
            pairs.push((index, table));
        }
    }
    pairs
}
