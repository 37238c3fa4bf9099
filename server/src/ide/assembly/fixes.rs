//! Quick fixes that follow a loop's advice.

use crate::analysis::advice::Change;
use crate::analysis::{Loop, Report, wording};
use crate::ide::Action;
use crate::source::{Line, Range, Text, TextEdit};

/// For the loops that hold a line.
pub(in crate::ide) fn fixes(report: &Report, text: &Text, line: Line) -> Vec<Action> {
    let here = report.loops().filter(|found| found.holds_line(line));
    here.filter_map(|found| fix(found, text)).collect()
}

fn fix(found: Loop, text: &Text) -> Option<Action> {
    if found.freshness.is_stale() || found.code.is_listing() {
        return None;
    }
    let edit = |(place, change): &(usize, Change)| {
        let placed = found.instruction(*place);
        let Range { start, end } = placed.range;
        // What a macro or a `#define` gives is not written here, and may serve other code too.
        let written = text.get(text.offset(start)..text.offset(end))?;
        let is_as_written = written
            .split_whitespace()
            .eq(placed.costed.text.split_whitespace());
        if !is_as_written || !placed.body_lines.is_empty() {
            return None;
        }
        Some(match change {
            Change::Replace(new) => TextEdit {
                range: placed.range,
                text: new.clone(),
            },
            Change::InsertBefore(new) => {
                // A label on the line stays in front of the new instruction.
                let before = &text.line(start.line)[..start.column as usize];
                let indent = before.replace(|it: char| it != '\t', " ");
                TextEdit {
                    range: Range::at(start),
                    text: format!("{new}{}{indent}", text.line_end()),
                }
            }
        })
    };
    Some(Action {
        edits: found
            .exact_changes()?
            .iter()
            .map(edit)
            .collect::<Option<_>>()?,
        title: wording::fix_title(found.advice()?),
    })
}
