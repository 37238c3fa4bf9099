//! A line of a text, as a type of its own, so that nobody adds or takes away 1 by hand.

use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// A line has an *index*, which counts from 0 as LSP does, and a *number*, which counts from 1 as
/// people and compilers do. It is displayed and serialised as its number.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Line(u32);

impl Line {
    pub const FIRST: Line = Line(0);
    /// No text has a line after this one, so a range that ends here is open at its end.
    pub const MAX: Line = Line(u32::MAX);

    pub const fn from_index(index: u32) -> Line {
        Line(index)
    }

    /// Gives `None` for 0, which compilers write for code that comes from no line.
    pub fn from_number(number: u32) -> Option<Line> {
        number.checked_sub(1).map(Line)
    }

    pub const fn index(self) -> u32 {
        self.0
    }

    pub const fn number(self) -> u32 {
        self.0.saturating_add(1)
    }

    pub fn next(self) -> Line {
        self.down(1)
    }

    pub fn previous(self) -> Option<Line> {
        self.0.checked_sub(1).map(Line)
    }

    /// The line that is `count` lines below this one.
    pub fn down(self, count: u32) -> Line {
        Line(self.0.saturating_add(count))
    }

    /// The line that is `count` lines above this one, or the first line if there is none.
    pub fn up(self, count: u32) -> Line {
        Line(self.0.saturating_sub(count))
    }

    /// How many lines this one is below `other`. It is 0 if this one is above.
    pub fn lines_below(self, other: Line) -> u32 {
        self.0.saturating_sub(other.0)
    }

    pub fn distance(self, other: Line) -> u32 {
        self.0.abs_diff(other.0)
    }

    /// Every line from this one up to and with `last`.
    pub fn through(self, last: Line) -> impl DoubleEndedIterator<Item = Line> + Clone {
        (self.0..=last.0).map(Line)
    }

    /// The lines above this one, the nearest first.
    pub fn above(self) -> impl Iterator<Item = Line> + Clone {
        (0..self.0).rev().map(Line)
    }
}

impl fmt::Display for Line {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.number().fmt(formatter)
    }
}

impl fmt::Debug for Line {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "line {self}")
    }
}

impl Serialize for Line {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_u32(self.number())
    }
}

impl<'de> Deserialize<'de> for Line {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Line, D::Error> {
        std::num::NonZeroU32::deserialize(deserializer).map(|number| Line(number.get() - 1))
    }
}
