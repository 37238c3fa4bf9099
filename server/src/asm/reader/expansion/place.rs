//! Where a piece of text comes from.

use crate::asm::program::Origin;
use crate::source::{Line, Range};

#[derive(Clone, Copy)]
pub(in crate::asm::reader) struct Place {
    pub origin: Origin,
    /// The line of the analysed file that it is written on. Text from an include has none.
    pub line: Option<Line>,
}

impl Place {
    /// The place of text that stands in the analysed file, outside any macro.
    pub fn at(range: Range) -> Place {
        Place {
            origin: Origin { range, frame: None },
            line: Some(range.start.line),
        }
    }
}
