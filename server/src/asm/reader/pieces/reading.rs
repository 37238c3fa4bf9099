//! What reading a run of pieces gave, and how much of that bears on the rest of the file.

use std::collections::BTreeSet;

use crate::asm::program::{Program, SectionId, StatementId};
use crate::asm::reader::expansion::{Defined, Effects};
use crate::asm::reader::grammar::labels::NameKey;
use crate::asm::reader::linking::{self, Facts, Linked};
use crate::asm::reader::markers;
use crate::asm::reader::statements::{Links, Unlinked};

pub(super) struct Reading {
    pub program: Program,
    pub links: Links,
    /// What these lines would show if they were the whole file.
    pub facts: Facts,
    pub effects: Effects,
    /// The whole file declares its functions.
    pub has_declared_functions: bool,
}

/// All that the rest of the file can see of a run of pieces, but for its labels.
#[derive(PartialEq)]
pub(super) struct Outside<'a> {
    defined: &'a Defined,
    facts: &'a Facts,
    declared_functions: Vec<&'a str>,
    function_ends: usize,
    /// Each table's name, and then those of its entries.
    tables: Vec<Vec<&'a str>>,
    sections: BTreeSet<SectionId>,
    /// The sections in which control falls out of the pieces.
    open_ends: Vec<SectionId>,
}

impl Reading {
    /// `file` is `None` if the lines are the whole file.
    pub fn new(mut unlinked: Unlinked, effects: Effects, file: Option<&Facts>) -> Reading {
        markers::extract(&mut unlinked);
        let Linked {
            program,
            links,
            facts,
        } = linking::link(unlinked, file);
        Reading {
            has_declared_functions: file.unwrap_or(&facts).has_declared_functions,
            program,
            links,
            facts,
            effects,
        }
    }

    /// Says whether it is free of all that would bear on every figure of the file.
    pub fn is_plain(&self) -> bool {
        let program = &self.program;
        program.problems.is_empty() && program.markers.is_empty() && !program.lacks_definitions
    }

    pub fn labels(&self) -> impl Iterator<Item = NameKey> {
        (self.program.labels.iter()).map(|it| NameKey::of(self.program.text(it.name)))
    }

    pub fn outside(&self) -> Outside<'_> {
        let (program, links) = (&self.program, &self.links);
        let declared = (program.functions.iter()).filter(|_| self.has_declared_functions);
        let is_open = |id: &StatementId| {
            let statement = program.statement(*id);
            statement.flow.falls_through()
                && statement.next.is_none()
                && links.function_ends.binary_search(id).is_err()
        };
        let open_ends = program.statements.indices().filter(is_open);
        let tables = links.tables.iter().map(|table| {
            let entries = table.entries.iter().map(|it| program.text(it.name));
            Vec::from_iter([program.label_name(table.label)].into_iter().chain(entries))
        });
        Outside {
            defined: &self.effects.defined,
            facts: &self.facts,
            declared_functions: declared.map(|&it| program.label_name(it)).collect(),
            function_ends: links.function_ends.len(),
            tables: tables.collect(),
            sections: program.statements.iter().map(|it| it.section).collect(),
            open_ends: open_ends.map(|it| program.statement(it).section).collect(),
        }
    }
}
