//! Another tool's counts, on the lines of one file.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::sync::Arc;

use crate::profile::{Counts, Gap, Problem, Profile};
use crate::source::{Freshness, Line};

#[derive(Clone)]
pub(crate) struct FileProfile {
    /// The whole recording, which shares are of.
    pub whole: Arc<Profile>,
    /// The file that it was read from.
    pub path: PathBuf,
    /// It is empty if the recording has nothing on this file.
    pub lines: Arc<BTreeMap<Line, Counts>>,
    /// The counts are stale once the code is no longer what was recorded.
    pub freshness: Freshness,
}

#[derive(Clone)]
pub(crate) enum ProfileIssue {
    Unreadable(Problem),
    /// Nothing in the recording is on this file. `files` are the hottest that it does have.
    NoMatch {
        gap: Option<Gap>,
        files: Vec<String>,
    },
    /// The file could be any of these recorded paths.
    SeveralMatches(Vec<String>),
    Stale,
}

impl FileProfile {
    pub fn share_of(&self, lines: RangeInclusive<Line>) -> f64 {
        self.whole.share_of_lines(&self.lines, lines)
    }

    /// The lines with counts, the hottest first.
    pub fn hottest(&self) -> Vec<(Line, &Counts)> {
        let mut lines = Vec::from_iter(self.lines.iter().map(|(&line, counts)| (line, counts)));
        lines.retain(|(_, counts)| !counts.is_empty());
        lines.sort_by(|one, other| {
            self.whole
                .share(other.1)
                .total_cmp(&self.whole.share(one.1))
        });
        lines
    }
}
