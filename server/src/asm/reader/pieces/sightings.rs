//! Where in a file each name is defined and used, which tells whether a name ties two pieces.
//!
//! Lines here are those of the text that was read whole. They are not moved by edits.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::reading::Reading;
use crate::asm::flow::Flow;
use crate::asm::program::{Origin, Program, Span, Target};
use crate::asm::reader::grammar::labels::{NameKey, directed};
use crate::asm::reader::linking::{names_in_operands, relative_distance};
use crate::asm::reader::statements::Reference;
use crate::source::Line;

#[derive(Default)]
pub(super) struct Sightings {
    labels: Extents,
    tables: Extents,
    /// The uses that a label elsewhere in the file could take for itself.
    loose_uses: Extents,
    /// A jump to one of these functions from another is a tail call, which ties nothing.
    tail_callees: FxHashSet<NameKey>,
}

/// The first and the last line on which each name was seen.
#[derive(Default)]
struct Extents(FxHashMap<NameKey, (Line, Line)>);

impl Extents {
    fn add(&mut self, name: NameKey, line: Line) {
        let (first, last) = self.0.entry(name).or_insert((line, line));
        (*first, *last) = (line.min(*first), line.max(*last));
    }

    fn is_outside(&self, name: NameKey, lines: &Range<Line>) -> bool {
        let extent = self.0.get(&name);
        extent.is_some_and(|(first, last)| !lines.contains(first) || !lines.contains(last))
    }
}

impl Sightings {
    pub fn of_whole_file(reading: &Reading) -> Sightings {
        let mut sightings = Sightings::default();
        sightings.add(reading, |origin| origin.range.start.line);
        let program = &reading.program;
        let functions = (program.functions.iter()).filter(|_| reading.has_declared_functions);
        let names = functions.map(|&it| program.text(program.label(it).name));
        let is_unique = |name: &NameKey| sightings.labels.0[name].0 == sightings.labels.0[name].1;
        let names = names.filter(|it| !it.starts_with('.')).map(NameKey::of);
        sightings.tail_callees = names.filter(is_unique).collect();
        sightings
    }

    /// Sightings are never taken back, as one too many only costs a reading of the whole text.
    pub fn add(&mut self, reading: &Reading, line_of: impl Fn(Origin) -> Line) {
        let (program, links) = (&reading.program, &reading.links);
        for (name, label) in reading.labels().zip(&program.labels) {
            self.labels.add(name, line_of(label.origin));
        }
        for table in &links.tables {
            let line = line_of(program.label(table.label).origin);
            (self.tables).add(NameKey::of(program.label_name(table.label)), line);
            for entry in &table.entries {
                self.loose_uses.add(label_key(program, entry.name), line);
            }
        }
        for jump in loose_jumps(reading) {
            let line = line_of(program.statement(jump.position).origin);
            self.loose_uses.add(label_key(program, jump.name), line);
        }
        for &(name, position) in &links.tested_names {
            let statement = program.statements.get(position);
            if let Some(statement) = statement.or(program.statements.last()) {
                self.loose_uses.add(name, line_of(statement.origin));
            }
        }
    }

    /// Says whether nothing in a reading of these lines may mean a label outside them.
    pub fn is_self_contained(&self, reading: &Reading, lines: &Range<Line>) -> bool {
        let (program, links) = (&reading.program, &reading.links);
        let is_outside = |name| self.labels.is_outside(name, lines);
        let jumps_out = loose_jumps(reading).any(|jump| {
            let name = label_key(program, jump.name);
            let is_resolved = program.statement(jump.position).target != Target::None;
            is_outside(name) && (is_resolved || !self.tail_callees.contains(&name))
                || relative_distance(program.text(jump.name)).is_some()
        });
        let leads_out = program.statements.iter().any(|it| match it.target {
            Target::None => false,
            Target::Label(label) => program.label(label).statement.is_none(),
            Target::Table(table) => {
                let mut entries = links.tables[table.index()].entries.iter();
                entries.any(|entry| is_outside(label_key(program, entry.name)))
            }
        });
        let statements = || program.statements.iter();
        let uses_outer_table = statements().any(|it| it.flow == Flow::IndirectJump)
            && (statements().flat_map(|it| names_in_operands(program.text(it.text))))
                .any(|name| self.tables.is_outside(NameKey::of(name), lines));
        let tests_outer_label = links.tested_names.iter().any(|&(it, _)| is_outside(it));
        !(jumps_out || leads_out || uses_outer_table || tests_outer_label)
    }

    /// Says whether an edit of these lines leaves each use outside them with the label that it had.
    pub fn keeps_outer_uses(&self, old: &Reading, new: &Reading, lines: &Range<Line>) -> bool {
        let [old, new] = [old, new].map(|it| FxHashSet::from_iter(it.labels()));
        let mut used = (old.union(&new)).filter(|&&it| self.loose_uses.is_outside(it, lines));
        // Of several labels with one name the nearest is meant, and any edit changes distances.
        used.all(|it| old.contains(it) && new.contains(it) && !self.labels.is_outside(*it, lines))
    }
}

/// Gives the jumps that have no label, or one that a label elsewhere could replace.
fn loose_jumps(reading: &Reading) -> impl Iterator<Item = &Reference> {
    let program = &reading.program;
    reading.links.jumps.iter().filter(move |jump| {
        let statement = program.statement(jump.position);
        let Target::Label(label) = statement.target else {
            return true;
        };
        let (written, label) = (program.text(jump.name), program.label(label));
        let shares_function = || {
            let function = program.function_of(jump.position);
            function.is_some() && function == program.function_of(label.position)
        };
        let is_nearest = label.origin.range == statement.origin.range
            || reading.has_declared_functions && shares_function();
        let is_firm = directed(written).is_some()
            || relative_distance(written).is_some()
            || is_nearest && program.text(label.name) == written;
        !is_firm
    })
}

fn label_key(program: &Program, name: Span) -> NameKey {
    let written = program.text(name);
    NameKey::of(directed(written).map_or(written, |(name, _)| name))
}
