//! Finds the label that a name refers to.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::asm::program::{LabelId, Program};
use crate::asm::reader::grammar::labels::{Direction, NameKey, directed};
use crate::asm::reader::statements::Reference;

/// The labels of each name, in the order of the source.
pub(super) struct Names(FxHashMap<NameKey, SmallVec<[LabelId; 2]>>);

impl Names {
    pub fn new(program: &Program) -> Names {
        let mut names = Names(FxHashMap::default());
        names.0.reserve(program.labels.len());
        for (id, label) in program.labels.iter_enumerated() {
            let key = NameKey::of(program.text(label.name));
            names.0.entry(key).or_default().push(id);
        }
        names
    }

    /// Of several labels with one name, as in MASM's procedures or pasted snippets, it takes the one
    /// in the same case, then from the same macro invocation, then in the same function,
    /// then the nearest.
    pub fn resolve(&self, program: &Program, reference: Reference) -> Option<LabelId> {
        let written = program.text(reference.name);
        let direction = directed(written);
        let name = direction.map_or(written, |(name, _)| name);
        let labels = self.0.get(&NameKey::of(name))?;
        let later = labels.partition_point(|&it| program.label(it).position <= reference.position);
        let before = later.checked_sub(1).map(|at| labels[at]);
        let after = labels.get(later).copied();
        let name_of = |label: LabelId| program.text(program.label(label).name);
        let user = program.statements.get(reference.position);
        let remoteness = |&label: &LabelId| {
            let position = program.label(label).position;
            (
                name_of(label) != name,
                user.is_none_or(|it| it.origin.range != program.label(label).origin.range),
                program.function_of(position) != program.function_of(reference.position),
                position.index().abs_diff(reference.position.index()),
            )
        };
        let found = match direction {
            Some((_, Direction::Backward)) => before,
            Some((_, Direction::Forward)) => after,
            None => before.into_iter().chain(after).min_by_key(remoteness),
        };
        found.filter(|&label| name_of(label).eq_ignore_ascii_case(name))
    }
}
