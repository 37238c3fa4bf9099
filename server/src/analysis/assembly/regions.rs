//! The stretches of a file that markers or `--lines` choose.

use std::ops::RangeInclusive;

use rustc_hash::FxHashMap;

use crate::asm::markers::{self, MarkerStyle};
use crate::asm::program::{Origin, Program, StatementId};
use crate::source::{Line, Position, Range, Text};

/// These keep the work linear in the size of the file, as named regions may overlap.
pub(super) const MAX_REGIONS: usize = 1000;
const MAX_OPEN_REGIONS: usize = 16;

/// A pair of markers. One of them may be missing.
#[derive(Clone)]
pub(super) struct Marked {
    pub style: MarkerStyle,
    pub name: String,
    pub begin: Option<Marker>,
    pub end: Option<Marker>,
    /// Only the file's last region does without an end marker, as it does for llvm-mca.
    pub runs_to_end: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Marker {
    /// Where it is written, which for one in a macro is the body.
    pub range: Range,
    /// The number of statements before a byte marker.
    pub position: Option<StatementId>,
}

impl Marked {
    pub fn lines(&self) -> RangeInclusive<Line> {
        let first = self
            .begin
            .or(self.end)
            .map_or(Line::FIRST, |it| it.range.start.line);
        let without_end = if self.runs_to_end { Line::MAX } else { first };
        first..=self.end.map_or(without_end, |it| it.range.end.line)
    }

    pub fn statements(&self, program: &Program) -> Vec<usize> {
        let Some(begin) = self
            .begin
            .filter(|_| self.end.is_some() || self.runs_to_end)
        else {
            return Vec::new();
        };
        if let Some(first) = begin.position {
            let end = self.end.and_then(|end| end.position);
            return (first.index()..end.map_or(program.statements.len(), StatementId::index))
                .collect();
        }
        let before = |at: Position| {
            program
                .statements
                .raw
                .partition_point(|it| it.origin.range.start < at)
        };
        let end = self
            .end
            .map_or(program.statements.len(), |end| before(end.range.start));
        or_in_bodies(
            (before(begin.range.start)..end).collect(),
            program,
            &[self.lines()],
        )
    }
}

/// The name and the statements of each region that markers or `lines` choose.
pub(in crate::analysis) fn regions_of(
    program: &Program,
    text: &Text,
    lines: &[RangeInclusive<Line>],
) -> impl Iterator<Item = (String, Vec<StatementId>)> {
    let chosen = (!lines.is_empty()).then(|| (String::new(), statements_on_lines(program, lines)));
    let marked = marked(program, text)
        .into_iter()
        .map(|it| (it.statements(program), it.name));
    let all = marked
        .map(|(body, name)| (name, body))
        .chain(chosen)
        .filter(|(_, body)| !body.is_empty());
    all.map(|(name, body)| (name, body.into_iter().map(StatementId::new).collect()))
}

pub(super) fn statements_on_lines(program: &Program, lines: &[RangeInclusive<Line>]) -> Vec<usize> {
    let is_chosen = |&index: &usize| {
        let line = program.statements[index].origin.range.start.line;
        lines.iter().any(|range| range.contains(&line))
    };
    or_in_bodies(
        (0..program.statements.len()).filter(is_chosen).collect(),
        program,
        lines,
    )
}

/// Lines that give no instructions where they stand may be a macro's: take their first expansion.
fn or_in_bodies(
    found: Vec<usize>,
    program: &Program,
    lines: &[RangeInclusive<Line>],
) -> Vec<usize> {
    if !found.is_empty() {
        return found;
    }
    let is_chosen = |&index: &usize| {
        let mut frames = program.frames_of(program.statements[index].origin);
        frames.any(|it| it.expansion == 0 && lines.iter().any(|range| range.contains(&it.line)))
    };
    (0..program.statements.len()).filter(is_chosen).collect()
}

/// Pairs the markers of each style and name.
pub(super) fn marked(program: &Program, lines: &Text) -> Vec<Marked> {
    let bytes = program.markers.iter().map(|marker| {
        let range = Range {
            start: written_range(program, marker.first, lines).start,
            end: written_range(program, marker.last, lines).end,
        };
        let position = Some(marker.position);
        (
            MarkerStyle::Bytes,
            "",
            marker.begins,
            Marker { range, position },
        )
    });
    let comments = markers::comment_markers(lines).into_iter().map(|comment| {
        let (range, position) = (comment.range, None);
        (
            comment.style,
            comment.name,
            comment.begins,
            Marker { range, position },
        )
    });
    let mut regions: Vec<Marked> = Vec::new();
    let mut open = FxHashMap::<(MarkerStyle, &str), usize>::default();
    for (style, name, begins, marker) in bytes.chain(comments) {
        if regions.len() > MAX_REGIONS {
            break;
        }
        // An end without a name closes the only open region, whatever that is called.
        let only_open = || {
            let mut names = open
                .keys()
                .filter(|(it, _)| *it == style)
                .map(|(_, name)| *name);
            names.next().filter(|_| names.next().is_none())
        };
        let name = if name.is_empty() && !begins {
            only_open().unwrap_or("")
        } else {
            name
        };
        match open.remove(&(style, name)).filter(|_| !begins) {
            Some(index) => regions[index].end = Some(marker),
            None => {
                if begins && open.len() < MAX_OPEN_REGIONS {
                    open.insert((style, name), regions.len());
                }
                regions.push(Marked {
                    style,
                    name: name.into(),
                    begin: begins.then_some(marker),
                    end: (!begins).then_some(marker),
                    runs_to_end: false,
                });
            }
        }
    }
    let is_whole = regions.len() <= MAX_REGIONS;
    if let Some(last) = regions.last_mut() {
        last.runs_to_end = is_whole && last.end.is_none();
    }
    regions
}

pub(super) fn written_range(program: &Program, origin: Origin, lines: &Text) -> Range {
    match origin.frame {
        Some(_) => lines.trimmed_range(program.written_line(origin)),
        None => origin.range,
    }
}
