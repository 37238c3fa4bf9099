//! What the editor features give.

use crate::source::{Line, Range, TextEdit};

/// Text at the end of a line. Aim for 43 characters, the most telling first.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Hint {
    pub line: Line,
    pub label: String,
}

pub(crate) struct Hover {
    pub range: Range,
    pub markdown: String,
}

pub(crate) struct Action {
    pub title: String,
    pub edits: Vec<TextEdit>,
}
