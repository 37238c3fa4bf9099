//! The pieces of one text, as edits change and move them.

use std::ops::{Range, RangeInclusive};

use rustc_hash::FxHashMap;

use super::cutting;
use super::reading::Reading;
use super::sightings::Sightings;
use crate::asm::limits::MAX_FILE_EXPANSION;
use crate::asm::program::{Program, StatementId};
use crate::asm::reader::expansion::{self, Barrier, Defined};
use crate::asm::reader::linking::Facts;
use crate::asm::reader::source::Source;
use crate::asm::reader::stages;
use crate::config::Dialect;
use crate::source::{Line, Text};

/// With fewer pieces, too many of them would hold half of the text.
const FEWEST_PIECES: usize = 4;

/// The text that was last read whole is the *original*.
pub(crate) struct Pieces {
    /// The text with the edits that were followed so far.
    text: Text,
    pieces: Vec<Piece>,
    defined: Defined,
    facts: Facts,
    sightings: Sightings,
    original_statements: StatementId,
    /// How many statements the present text has, and how much of its budget it spends.
    statements: usize,
    steps: usize,
}

struct Piece {
    /// The first piece has none.
    barrier: Option<Barrier>,
    /// Its first line in the present text.
    first_line: Line,
    /// Its first statement in the original.
    first_statement: StatementId,
    /// The last line of the original from which one of its macros is invoked.
    last_macro_use: Line,
    is_edited: bool,
}

/// Some pieces, read alone. The bodies of macros from other pieces stand on `Line::MAX`.
pub(crate) struct Excerpt {
    pub program: Program,
    /// The statements that these pieces had in the original.
    pub original: Range<StatementId>,
}

impl Piece {
    fn new(barrier: Option<Barrier>, program: &Program) -> Piece {
        let first_line = barrier.as_ref().map_or(Line::FIRST, |it| it.line);
        let position = |barrier: &Barrier| program.label(barrier.label).position;
        Piece {
            first_statement: barrier.as_ref().map_or(StatementId::new(0), position),
            barrier,
            first_line,
            last_macro_use: first_line,
            is_edited: false,
        }
    }

    fn original_line(&self) -> Line {
        self.barrier.as_ref().map_or(Line::FIRST, |it| it.line)
    }
}

impl Pieces {
    /// Reads a whole text, and cuts it into pieces if it can be.
    pub fn read(source: &Source) -> (Program, Option<Pieces>) {
        if source.format.dialect == Dialect::Listing {
            return (stages::read(source), None);
        }
        let (unlinked, effects, barriers) = expansion::expand_with_barriers(source);
        let reading = Reading::new(unlinked, effects, None);
        let barriers = match reading.is_plain() {
            true => cutting::uncrossed(barriers, &reading),
            false => Vec::new(),
        };
        if barriers.len() + 1 < FEWEST_PIECES {
            return (reading.program, None);
        }
        let sightings = Sightings::of_whole_file(&reading);
        let (program, effects) = (reading.program, reading.effects);
        let barriers = [None].into_iter().chain(barriers.into_iter().map(Some));
        let mut pieces = Pieces {
            text: source.text.clone(),
            pieces: barriers.map(|it| Piece::new(it, &program)).collect(),
            defined: effects.defined,
            facts: reading.facts,
            sightings,
            original_statements: program.statements.next_idx(),
            statements: program.statements.len(),
            steps: effects.steps,
        };
        pieces.add_macro_uses(&effects.macro_uses);
        (program, Some(pieces))
    }

    /// Takes the source's text as the present one. It gives `None`, and changes nothing, if the
    /// edit may bear on pieces other than its own.
    pub fn follow(&mut self, source: &Source) -> Option<()> {
        let Some(change) = source.text.change_from(&self.text) else {
            return Some(());
        };
        // An edit of a barrier's own line may undo the barrier, so the piece above is read too.
        let edited = self.at_line(change.first.up(1))..self.at_line(change.old_last) + 1;
        let moved = |line: Line| change.new_last.down(line.lines_below(change.old_last));
        let (lines, original) = (self.lines(&edited), self.original_lines(&edited));
        let new = self.read_alone(source, &edited, lines.start..moved(lines.end))?;
        let text = &self.text;
        let old = self.read_alone(&Source { text, ..*source }, &edited, lines)?;
        let steps = (self.steps + new.effects.steps).saturating_sub(old.effects.steps);
        if steps > MAX_FILE_EXPANSION
            || old.outside() != new.outside()
            || !self.sightings.keeps_outer_uses(&old, &new, &original)
        {
            return None;
        }
        self.text = source.text.clone();
        self.steps = steps;
        self.statements += new.program.statements.len();
        self.statements -= old.program.statements.len().min(self.statements);
        self.sightings.add(&new, |_| original.start);
        for piece in &mut self.pieces[edited.end..] {
            piece.first_line = moved(piece.first_line);
        }
        let joined = self.pieces.drain(edited.start + 1..edited.end);
        let last_use = joined.map(|it| it.last_macro_use).max();
        let piece = &mut self.pieces[edited.start];
        piece.last_macro_use = piece.last_macro_use.max(last_use.unwrap_or_default());
        piece.is_edited = true;
        self.add_macro_uses(&new.effects.macro_uses);
        Some(())
    }

    /// Reads the pieces that hold these lines of the present text, and those that expand a macro
    /// which is written there.
    pub fn excerpt(&self, source: &Source, wanted: &RangeInclusive<Line>) -> Option<Excerpt> {
        let first = self.at_line(*wanted.start());
        let mut end = self.at_line(*wanted.end()).max(first) + 1;
        for index in first.. {
            let Some(piece) = self.pieces[..end].get(index) else {
                break;
            };
            end = end.max(self.at_original_line(piece.last_macro_use) + 1);
        }
        let pieces = first..end;
        let reading = self.read_alone(source, &pieces, self.lines(&pieces))?;
        Some(Excerpt {
            program: reading.program,
            original: self.original_statements(&pieces),
        })
    }

    pub fn statement_count(&self) -> usize {
        self.statements
    }

    /// Gives the statements of the original that no edit has touched, piece by piece.
    pub fn unedited(&self) -> impl Iterator<Item = Range<StatementId>> {
        let indexes = (0..self.pieces.len()).filter(|&index| !self.pieces[index].is_edited);
        indexes.map(|index| self.original_statements(&(index..index + 1)))
    }

    /// Gives `None` if the lines might read otherwise within the file, or are most of it.
    fn read_alone(
        &self,
        source: &Source,
        pieces: &Range<usize>,
        lines: Range<Line>,
    ) -> Option<Reading> {
        if 2 * lines.end.lines_below(lines.start) > source.text.line_count() {
            return None;
        }
        let start = self.pieces[pieces.start].barrier.as_ref();
        let start = start.map(|barrier| (barrier, &self.defined));
        let (unlinked, effects, context) = expansion::expand_lines(source, lines, start);
        let next = (self.pieces.get(pieces.end)).and_then(|it| it.barrier.as_ref());
        if next.is_some_and(|next| context.as_ref() != Some(&next.context)) {
            return None;
        }
        let reading = Reading::new(unlinked, effects, Some(&self.facts));
        let original = self.original_lines(pieces);
        (reading.is_plain() && self.sightings.is_self_contained(&reading, &original))
            .then_some(reading)
    }

    fn add_macro_uses(&mut self, uses: &FxHashMap<Line, Line>) {
        for (&definition, &last_use) in uses {
            let index = self.at_original_line(definition);
            let piece = &mut self.pieces[index];
            piece.last_macro_use = piece.last_macro_use.max(last_use);
        }
    }

    fn at_line(&self, line: Line) -> usize {
        self.pieces.partition_point(|it| it.first_line <= line) - 1
    }

    fn at_original_line(&self, line: Line) -> usize {
        self.pieces.partition_point(|it| it.original_line() <= line) - 1
    }

    fn lines(&self, pieces: &Range<usize>) -> Range<Line> {
        self.span(pieces, |it| it.first_line, self.text.last_line().next())
    }

    fn original_lines(&self, pieces: &Range<usize>) -> Range<Line> {
        self.span(pieces, Piece::original_line, Line::MAX)
    }

    fn original_statements(&self, pieces: &Range<usize>) -> Range<StatementId> {
        self.span(pieces, |it| it.first_statement, self.original_statements)
    }

    fn span<T>(&self, pieces: &Range<usize>, start_of: fn(&Piece) -> T, end: T) -> Range<T> {
        start_of(&self.pieces[pieces.start])..self.pieces.get(pieces.end).map_or(end, start_of)
    }
}
