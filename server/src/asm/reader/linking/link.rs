//! Resolves the fall-throughs and jumps of a program that has been read to its end.

use index_vec::{IndexVec, index_vec};
use rustc_hash::FxHashSet;

use super::names::Names;
use super::{functions, no_return, relative, tables};
use crate::asm::program::{LabelId, Program, SectionId, StatementId, Target};
use crate::asm::reader::grammar::labels::NameKey;
use crate::asm::reader::statements::{Links, Unlinked};

pub(in crate::asm::reader) struct Linked {
    pub program: Program,
    pub links: Links,
    /// What the linked lines show by themselves.
    pub facts: Facts,
}

/// What any line of a file can tell about the functions on all others.
#[derive(PartialEq)]
pub(in crate::asm::reader) struct Facts {
    declared_functions: FxHashSet<NameKey>,
    /// Without any, functions are inferred from the labels.
    pub has_declared_functions: bool,
    without_return: FxHashSet<NameKey>,
}

/// Where the program is only a part of a file, `file` has the facts of the whole.
pub(in crate::asm::reader) fn link(unlinked: Unlinked, file: Option<&Facts>) -> Linked {
    let Unlinked {
        mut program,
        mut links,
        ..
    } = unlinked;
    link_fall_throughs(&mut program);
    for &end in &links.function_ends {
        if let Some(statement) = program.statements.get_mut(end) {
            statement.next = None;
        }
    }
    let names = Names::new(&program);
    let declared = file.map_or(&links.declared_functions, |it| &it.declared_functions);
    program.functions = functions::declared(&program, declared);
    let has_declared_functions = !program.functions.is_empty();
    for &jump in &links.jumps {
        if let Some(label) = names.resolve(&program, jump)
            && !is_tail_call(&program, jump.position, label)
        {
            program.statements[jump.position].target = Target::Label(label);
        }
    }
    if !file.map_or(has_declared_functions, |it| it.has_declared_functions) {
        program.functions = functions::inferred(&program);
    }
    relative::link(&mut program, &links.jumps);
    let facts = Facts {
        declared_functions: std::mem::take(&mut links.declared_functions),
        has_declared_functions,
        without_return: no_return::shown_by_file(&program, &links.function_ends),
    };
    no_return::stop_at_calls(&mut program, &file.unwrap_or(&facts).without_return);
    tables::link(&mut program, &links.tables, &names);
    Linked {
        program,
        links,
        facts,
    }
}

/// Each statement and label leads to the next statement of its own section.
fn link_fall_throughs(program: &mut Program) {
    let last_section = program.statements.iter().map(|it| it.section).max();
    let mut following: IndexVec<SectionId, Option<StatementId>> =
        index_vec![None; last_section.map_or(0, |last| last.index() + 1)];
    let mut labels = program.labels.iter_mut().rev().peekable();
    let end = program.statements.next_idx();
    while labels.next_if(|label| label.position >= end).is_some() {}
    for (id, statement) in program.statements.iter_mut_enumerated().rev() {
        let next = following[statement.section].replace(id);
        statement.next = next.filter(|_| statement.flow.falls_through());
        while let Some(label) = labels.next_if(|label| label.position >= id) {
            label.statement = following.get(label.section).copied().flatten();
        }
    }
}

/// A jump to the start of another function leaves for good, even if that one jumps back.
fn is_tail_call(program: &Program, from: StatementId, label: LabelId) -> bool {
    let position = program.label(label).position;
    let Some(function) = program.function_of(position) else {
        return false;
    };
    // gcc declares the cold part of a function as a function, but enters it by a local label.
    program.function_start(function) == position
        && !program.text(program.label(label).name).starts_with('.')
        && program.function_of(from) != Some(function)
}
