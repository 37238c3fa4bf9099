//! Finds the labels that start functions.

use index_vec::{IndexVec, index_vec};
use rustc_hash::FxHashSet;

use crate::asm::program::{FunctionId, LabelId, Program, Target};
use crate::asm::reader::grammar::labels::NameKey;
use crate::asm::text::starts_with_digit;

pub(super) fn declared(
    program: &Program,
    names: &FxHashSet<NameKey>,
) -> IndexVec<FunctionId, LabelId> {
    first_labels(program, |name| names.contains(&NameKey::of(name)))
}

/// In a file that declares no function, each label with a plain name starts one, unless control
/// falls or jumps into it.
pub(super) fn inferred(program: &Program) -> IndexVec<FunctionId, LabelId> {
    let is_local = |name: &str| {
        name.starts_with(['.', '$', '@']) || name.starts_with("LBB") || starts_with_digit(name)
    };
    let mut functions = first_labels(program, |name| !is_local(name));
    let mut is_jumped_to: IndexVec<LabelId, bool> = index_vec![false; program.labels.len()];
    for statement in &program.statements {
        if let Target::Label(label) = statement.target {
            is_jumped_to[label] = true;
        }
    }
    functions.retain(|&label| {
        let before = program.label(label).position.previous();
        let falls_in = |before| program.statement(before).flow.falls_through();
        !is_jumped_to[label] && !before.is_some_and(falls_in)
    });
    functions
}

/// Where several labels with a chosen name stand before one instruction, this keeps the first.
fn first_labels(
    program: &Program,
    is_chosen: impl Fn(&str) -> bool,
) -> IndexVec<FunctionId, LabelId> {
    let mut labels: Vec<LabelId> = (program.labels.iter_enumerated())
        .filter(|(id, label)| {
            label.statement == Some(label.position) && is_chosen(program.label_name(*id))
        })
        .map(|(id, _)| id)
        .collect();
    labels.dedup_by_key(|label| program.label(*label).position);
    labels.into()
}
