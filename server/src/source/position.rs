//! Positions and edits. Columns count UTF-8 bytes from 0, and the front ends convert them.

use serde::{Deserialize, Serialize};

use super::line::Line;

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub(crate) struct Position {
    pub line: Line,
    pub column: u32,
}

/// The end is exclusive.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub(crate) struct Range {
    pub start: Position,
    pub end: Position,
}

impl Range {
    pub fn in_line(line: Line, start: u32, end: u32) -> Range {
        Range {
            start: Position {
                line,
                column: start,
            },
            end: Position { line, column: end },
        }
    }

    pub fn at(position: Position) -> Range {
        Range {
            start: position,
            end: position,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct TextEdit {
    pub range: Range,
    pub text: String,
}
