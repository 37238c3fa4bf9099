//! What the editor features give.

use crate::source::{Line, Range, TextEdit};

/// Text on a line. Some editors cut it after 43 characters, so the most telling part comes first.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Hint {
    pub line: Line,
    pub label: String,
    /// Where it stands, if not at the end of the line.
    pub column: Option<u32>,
    /// It sums up a whole kernel or loop, so that editors let it stand out.
    pub is_headline: bool,
}

impl Hint {
    /// A hint on one line's own code, at its end.
    pub fn new(line: Line, label: String) -> Hint {
        Hint {
            line,
            label,
            column: None,
            is_headline: false,
        }
    }
}

pub(crate) struct Hover {
    pub range: Range,
    pub markdown: String,
}

pub(crate) struct Action {
    pub title: String,
    pub edits: Vec<TextEdit>,
}
