//! Edits that try a loop's cures: `__restrict`, and flags in a comment of settings.

use super::lines;
use crate::analysis::{Language, Report, Snapshot, SourceCure, Trial};
use crate::ide::Action;
use crate::project::NativeLanguage;
use crate::source::{Line, Range, TextEdit};

pub(in crate::ide) fn fixes(snapshot: &Snapshot, report: &Report, line: Line) -> Vec<Action> {
    let Some(versions) = lines::versions(report).remove(&line) else {
        return Vec::new();
    };
    let (_, source) = versions[0][0];
    let action = |trial: &Trial| {
        let (mut steps, mut edits) = (Vec::new(), Vec::new());
        if !trial.flags.is_empty() {
            steps.push(format!(
                "try {} in this file's figures",
                trial.flags.join(" ")
            ));
            edits.push(TextEdit {
                range: Range::in_line(first_free_line(snapshot), 0, 0),
                text: comment(snapshot, &trial.flags) + snapshot.text.line_end(),
            });
        }
        if trial.cures.contains(&SourceCure::Restrict) {
            steps.insert(0, "add __restrict to the pointers".into());
            edits.extend(source.restriction.iter().cloned());
        }
        let mut title = steps.join(", and ");
        title[..1].make_ascii_uppercase();
        Action { title, edits }
    };
    source.trials.iter().map(action).collect()
}

pub(super) fn comment(snapshot: &Snapshot, flags: &[String]) -> String {
    let is_fortran = snapshot.language == Language::Native(NativeLanguage::Fortran);
    format!(
        "{} kernel-lens: {}",
        if is_fortran { "!" } else { "//" },
        flags.join(" ")
    )
}

/// A later comment of settings wins over an earlier one, so the new one follows those at the top.
fn first_free_line(snapshot: &Snapshot) -> Line {
    let mut lines = snapshot.text.numbered_lines();
    lines
        .find(|(_, text)| !text.contains("kernel-lens:"))
        .map_or(Line::FIRST, |it| it.0)
}
