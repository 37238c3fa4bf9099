//! Takes markers out again.

use super::MarkerEdit;
use crate::analysis::{Report, Snapshot};
use crate::source::{Line, Position, Range, Text, TextEdit};

/// Removes the markers around a line, or all of the file's.
pub(crate) fn remove(
    snapshot: &Snapshot,
    report: &Report,
    line: Option<Line>,
) -> Option<MarkerEdit> {
    let report = report
        .written_code()
        .filter(|code| !code.freshness.is_stale())?;
    let lines = &snapshot.text;
    let regions = report.marked.iter();
    let regions = regions.filter(|region| line.is_none_or(|line| region.lines().contains(&line)));
    let markers = regions
        .flat_map(|region| [region.begin, region.end])
        .flatten();
    // A macro of another file may give a marker together with code, which must stay.
    let holds_code = |range: &Range| {
        let from = report
            .instructions
            .partition_point(|it| it.range.start < range.start);
        report
            .instructions
            .get(from)
            .is_some_and(|it| it.range.start < range.end)
    };
    let mut ranges: Vec<Range> = markers
        .map(|it| it.range)
        .filter(|it| !holds_code(it))
        .collect();
    ranges.sort();
    ranges.dedup();
    let mut edits: Vec<TextEdit> = Vec::new();
    for range in ranges {
        let mut range = with_blanks(range, lines);
        range.start = range
            .start
            .max(edits.last().map_or(range.start, |last| last.range.end));
        let text = String::new();
        edits.push(TextEdit { range, text });
    }
    let title = match line {
        Some(_) => "Remove these markers",
        None => "Remove all markers",
    };
    (!edits.is_empty()).then(|| MarkerEdit {
        title: title.into(),
        edits,
        warning: None,
    })
}

/// Widens a marker to its whole lines, unless they hold other code.
fn with_blanks(Range { start, end }: Range, lines: &Text) -> Range {
    let ahead = lines
        .line(start.line)
        .get(..start.column as usize)
        .unwrap_or("");
    let behind = lines
        .line(end.line)
        .get(end.column as usize..)
        .unwrap_or("")
        .trim_ascii();
    let is_comment = behind.starts_with(['#', '/']) && !behind.starts_with("/*")
        || behind.starts_with(';') && behind.to_ascii_lowercase().contains("marker");
    let code_end = Position {
        column: ahead.trim_ascii_end().len() as u32,
        ..start
    };
    let line_end = |line| Position {
        line,
        column: lines.line(line).len() as u32,
    };
    let is_first = ahead.trim_start_matches('\u{feff}').trim_ascii().is_empty();
    let (start, end) = if !(behind.is_empty() || behind == ";" || is_comment) {
        (start, end)
    } else if !is_first {
        (code_end, line_end(end.line))
    } else if end.line == lines.last_line()
        && let Some(above) = start.line.previous()
    {
        (line_end(above), line_end(end.line))
    } else {
        let line = end.line.next();
        (code_end, Position { line, column: 0 })
    };
    Range { start, end }
}
