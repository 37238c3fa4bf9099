//! Puts a pair of markers around a loop or a selection.

use std::ops::RangeInclusive;

use super::writer::{Writer, marker_lines};
use super::{MarkerEdit, MarkerStyle, Place, overwrite};
use crate::analysis::assembly::CostedCode;
use crate::analysis::assembly::regions::{self, written_range};
use crate::analysis::{Loop, Report, Snapshot, UnitKind};
use crate::asm::adapter_of;
use crate::asm::program::{Origin, Program, StatementId};
use crate::asm::reader::Format;
use crate::asm::text::{lowered, split_word};
use crate::config::Dialect;
use crate::source::{Line, Range, Text};

/// What goes between the markers.
struct Stretch {
    /// The text of its first label or statement, and of its last statement.
    first: Range,
    last: Range,
    statements: RangeInclusive<usize>,
    noun: &'static str,
}

/// No edits when the place already has such markers. The error says why it can have none.
pub(crate) fn insert(
    snapshot: &Snapshot,
    report: &Report,
    place: &Place,
    style: MarkerStyle,
) -> Result<MarkerEdit, String> {
    let (whole, report) = (report, report.written_code());
    let report = report.ok_or("this file has no x86-64 or AArch64 assembly")?;
    if report.freshness.is_stale() {
        return Err("the file's macros could not be expanded yet; mend its errors or wait".into());
    }
    if style == MarkerStyle::Bytes && report.format.dialect == Dialect::Listing {
        return Err("a listing cannot be assembled, so use comment markers".into());
    }
    let lines = &snapshot.text;
    let stretch = match place {
        Place::LoopAt(line) => loop_at(whole, *line, lines)?,
        Place::Selection(selection) => selected(&report.program, selection, lines)?,
    };
    let mut edit = MarkerEdit {
        title: title(style, report.format, stretch.noun),
        edits: Vec::new(),
        warning: None,
    };
    if is_marked(report, &stretch, style)? {
        return Ok(edit);
    }
    let (first, last) = (*stretch.statements.start(), *stretch.statements.end());
    let writer = Writer::new(lines, stretch.last.start.line);
    let text = |statement: usize, begins| {
        let syntax = report.program.statements[statement].syntax;
        marker_lines(
            style,
            Format {
                syntax,
                ..report.format
            },
            begins,
        )
    };
    edit.edits = vec![
        writer.before(stretch.first.start, &text(first, true), report),
        writer.after(stretch.last.end, &text(last, false), report.format),
    ];
    if style == MarkerStyle::Bytes {
        // After an unconditional jump, the end marker never runs.
        let runs_on = report.program.statements[last].flow.falls_through();
        let after = if runs_on { last + 1 } else { first };
        edit.warning = overwrite::warning(&report.program, [first, after].map(StatementId::new));
    }
    Ok(edit)
}

fn title(style: MarkerStyle, format: Format, noun: &str) -> String {
    match style {
        MarkerStyle::Bytes => format!(
            "Mark {noun} with byte markers (overwrites {})",
            adapter_of(format.isa()).marker.register
        ),
        MarkerStyle::Osaca => format!("Mark {noun} with OSACA comments"),
        MarkerStyle::LlvmMca => format!("Mark {noun} with llvm-mca comments"),
    }
}

fn loop_at(report: &Report, line: Line, lines: &Text) -> Result<Stretch, String> {
    let loops = report.loops().filter(|it| it.kind == UnitKind::Loop);
    let stretches = loops.flat_map(|found| stretches(&found.code.program, found, lines));
    let holds_line = |it: &Stretch| (it.first.start.line..=it.last.end.line).contains(&line);
    let size = |it: &Stretch| it.last.end.line.lines_below(it.first.start.line);
    stretches
        .filter(holds_line)
        .min_by_key(size)
        .ok_or_else(|| {
            format!("line {line} is in no innermost loop; choose a line of one, or select lines")
        })
}

/// The loop as the file's top level shows it, and as the macro body that holds it whole does.
fn stretches(program: &Program, found: Loop, lines: &Text) -> Vec<Stretch> {
    let (first, last) = (found.body[0], found.body[found.body.len() - 1]);
    let mut labels = program
        .targets(StatementId::new(last))
        .iter()
        .map(|&it| program.label(it));
    let Some(label) = labels.find(|label| label.statement == Some(StatementId::new(first))) else {
        return Vec::new();
    };
    let (start, end) = (label.origin, program.statements[last].origin);
    let stretch = |first_range, last_range| Stretch {
        first: first_range,
        last: last_range,
        statements: first..=last,
        noun: "the loop",
    };
    let invocation = |origin: Origin| program.frames_of(origin).next().map(|it| it.parent);
    let is_in_one_body = start.frame.is_some()
        && start.range == end.range
        && invocation(start) == invocation(end)
        && program.written_line(start) <= program.written_line(end);
    let mut stretches = Vec::new();
    if is_in_one_body {
        stretches.push(stretch(
            written_range(program, start, lines),
            written_range(program, end, lines),
        ));
    }
    if !is_repeat(lines.line(end.range.start.line)) || end.frame.is_none() {
        stretches.push(stretch(start.range, end.range));
    }
    stretches
}

/// The line after it is inside its body.
fn is_repeat(line: &str) -> bool {
    let keyword = lowered(split_word(line.trim_ascii()).0);
    matches!(
        keyword.trim_start_matches(['.', '%']),
        "rept" | "rep" | "irp" | "irpc" | "repeat" | "for" | "forc"
    )
}

fn selected(
    program: &Program,
    selection: &RangeInclusive<Line>,
    lines: &Text,
) -> Result<Stretch, String> {
    let statements = regions::statements_on_lines(program, std::slice::from_ref(selection));
    let (Some(&first), Some(&last)) = (statements.first(), statements.last()) else {
        return Err("the selected lines have no instructions".into());
    };
    let mut written = (selection.start()).through(lines.last_line().min(*selection.end()));
    let has_text = |&line: &Line| !lines.line(line).trim_ascii().is_empty();
    let first_line = written.find(has_text).unwrap_or(*selection.start());
    let last_line = written.rfind(has_text).unwrap_or(first_line);
    Ok(Stretch {
        first: lines.trimmed_range(first_line),
        last: lines.trimmed_range(last_line),
        statements: first..=last,
        noun: "the selection",
    })
}

/// Whether markers of the style hold the stretch. Unnamed regions cannot overlap otherwise.
fn is_marked(report: &CostedCode, stretch: &Stretch, style: MarkerStyle) -> Result<bool, String> {
    let (first, last) = (*stretch.statements.start(), *stretch.statements.end());
    let mut overlapping = None;
    for region in report.marked.iter().filter(|it| it.style == style) {
        let statements = region.statements(&report.program);
        let Some((&from, &to)) = statements.first().zip(statements.last()) else {
            continue;
        };
        if from <= first && last <= to {
            return Ok(true);
        }
        if from <= last && first <= to && region.name.is_empty() {
            overlapping = Some(*region.lines().start());
        }
    }
    match overlapping {
        Some(line) => Err(format!(
            "the markers from line {line} overlap this place; remove them first"
        )),
        None => Ok(false),
    }
}
