//! Quick fixes that write what a file's build lacks into a comment of settings.

use crate::analysis::{Issue, Report, Snapshot, wording};
use crate::config::last_settings_line;
use crate::ide::Action;
use crate::source::{Line, Position, Range, TextEdit};

pub(crate) fn build_fixes(snapshot: &Snapshot, report: &Report, line: Line) -> Vec<Action> {
    let lacks = report
        .findings
        .iter()
        .filter_map(|finding| match &finding.issue {
            Issue::UnknownBuild { lack, .. } if finding.range.start.line == line => Some(lack),
            _ => None,
        });
    let fix = |supply: wording::Supply| Action {
        title: supply.title,
        edits: vec![comment(snapshot, &supply.settings)],
    };
    lacks.flat_map(wording::supplies).map(fix).collect()
}

/// It goes below the other comments of settings, so that it wins over them.
fn comment(snapshot: &Snapshot, settings: &str) -> TextEdit {
    let text = &snapshot.text;
    let is_python = snapshot
        .path
        .extension()
        .is_some_and(|it| it.eq_ignore_ascii_case("py"));
    let comment = format!(
        "{} kernel-lens: {settings}",
        if is_python { "#" } else { "//" }
    );
    let after = last_settings_line(text).or(text.starts_with("#!").then_some(Line::FIRST));
    let (at, text) = match after {
        Some(line) => (
            Position {
                line,
                column: text.line(line).len() as u32,
            },
            format!("{}{comment}", text.line_end()),
        ),
        None => (Position::default(), format!("{comment}{}", text.line_end())),
    };
    TextEdit {
        range: Range::at(at),
        text,
    }
}
