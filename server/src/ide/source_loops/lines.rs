//! What stands on each line of a file of source loops.

use std::collections::BTreeMap;

use crate::analysis::{Authorship, Loop, Report, SourceLoop};
use crate::source::Line;

/// The machine loops of one source loop in one function. A main one is the first.
pub(super) type Version<'a> = Vec<(Loop<'a>, &'a SourceLoop)>;

/// Gives the versions of the loop that starts on each line. Templates and inlining make several,
/// and the one in the loop's own function is the first.
pub(super) fn versions(report: &Report) -> BTreeMap<Line, Vec<Version<'_>>> {
    let loops = Vec::from_iter(report.loops().filter_map(|it| Some((it, it.source()?))));
    let mut lines: BTreeMap<Line, Vec<Version>> = BTreeMap::new();
    for version in loops.chunk_by(|a, b| a.1.group == b.1.group) {
        lines
            .entry(version[0].0.first_line())
            .or_default()
            .push(version.into());
    }
    lines
}

/// Gives the places in the body of a loop of inline assembly, by the lines that they are written on.
pub(super) fn written_instructions(found: Loop, source: &SourceLoop) -> BTreeMap<Line, Vec<usize>> {
    let mut lines: BTreeMap<Line, Vec<usize>> = BTreeMap::new();
    let is_written = source.authorship == Authorship::Assembly && !found.is_all_on_one_line();
    for place in (0..found.body.len()).filter(|_| is_written) {
        lines
            .entry(found.written_line(place))
            .or_default()
            .push(place);
    }
    lines
}

/// The line that tells of a failed compile, when there are no older figures to show.
pub(super) fn line_of_failure(report: &Report) -> Option<Line> {
    let file = report.source_file.as_ref()?;
    file.line_for_errors
        .filter(|_| !file.errors.is_empty() && file.build.is_none())
}
