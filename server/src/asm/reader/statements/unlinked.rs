//! A program whose jumps still name their targets.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::asm::program::{LabelId, Origin, Program, Span, StatementId};
use crate::asm::reader::grammar::labels::NameKey;

pub(in crate::asm::reader) struct Unlinked {
    pub program: Program,
    pub links: Links,
    /// For each instruction that is written as data, the place of its last byte.
    pub last_bytes: FxHashMap<StatementId, Origin>,
}

/// What is left for `linking` to resolve. Each list is in the order of the source.
#[derive(Default)]
pub(in crate::asm::reader) struct Links {
    /// The targets of direct jumps and branches.
    pub jumps: Vec<Reference>,
    pub tables: Vec<Table>,
    /// The names that are declared as functions or exported.
    pub declared_functions: FxHashSet<NameKey>,
    /// The last statement of each function whose end is declared.
    pub function_ends: Vec<StatementId>,
    /// The names that `.ifdef` looked for among the labels, and where it did so.
    pub tested_names: Vec<(NameKey, StatementId)>,
}

/// A use of a label's name.
#[derive(Clone, Copy)]
pub(in crate::asm::reader) struct Reference {
    pub name: Span,
    /// The statement that uses the name, or the first one after the data that does.
    pub position: StatementId,
}

/// Data that names labels, and so may be a jump table.
pub(in crate::asm::reader) struct Table {
    pub label: LabelId,
    pub entries: Vec<Reference>,
}
