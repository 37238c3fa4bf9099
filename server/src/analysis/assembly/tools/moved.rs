//! Where the lines of an older text are now.

use std::time::{Duration, Instant};

use similar::{Algorithm, DiffOp, DiffTag};

use crate::source::{Line, Text};

/// Past this, the rest of two very different texts counts as replaced.
const DIFF_TIME: Duration = Duration::from_millis(20);

pub(super) struct MovedLines {
    changes: Vec<DiffOp>,
    last_line: Line,
}

impl MovedLines {
    pub fn new(old: &Text, new: &Text) -> MovedLines {
        let old: Vec<&str> = old.lines().collect();
        let last_line = new.last_line();
        let new: Vec<&str> = new.lines().collect();
        let deadline = Some(Instant::now() + DIFF_TIME);
        let mut changes =
            similar::capture_diff_slices_deadline(Algorithm::Myers, &old, &new, deadline);
        changes.retain(|change| change.tag() != DiffTag::Insert);
        MovedLines { changes, last_line }
    }

    /// The line itself, or the one that took its place.
    pub fn nearest(&self, line: Line) -> Line {
        self.change_of(line).map_or(self.last_line, |change| {
            let new = change.new_range();
            let offset = (line.index() as usize).saturating_sub(change.old_range().start);
            let line = (new.start + offset).min(new.end.saturating_sub(1));
            Line::from_index(line as u32).min(self.last_line)
        })
    }

    pub fn unchanged(&self, line: Line) -> Option<Line> {
        let change = self.change_of(line)?;
        (change.tag() == DiffTag::Equal).then(|| self.nearest(line))
    }

    fn change_of(&self, line: Line) -> Option<&DiffOp> {
        let is_before = |change: &DiffOp| change.old_range().end <= line.index() as usize;
        self.changes.get(self.changes.partition_point(is_before))
    }
}
