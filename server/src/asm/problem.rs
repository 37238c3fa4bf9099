//! What kept the reader from reading part of a text. `analysis` puts these into words.

use super::limits::Limit;
use crate::source::Range;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Problem {
    /// A range of the analysed text. A problem in an included file stands at its include.
    pub range: Range,
    pub kind: ProblemKind,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum ProblemKind {
    PastLimit(Limit),
    /// `operand` is the file's name as the include writes it, with its quotes.
    MissingInclude {
        operand: String,
    },
    /// The file exists, and `cause` is what the system said when it was read.
    UnreadableInclude {
        operand: String,
        cause: String,
    },
    /// A macro or a repeat has no end, so its body was read as plain code.
    UnendedBlock,
    /// A listing shows neither addresses nor machine code, so a jump's target is not known.
    JumpWithoutAddress,
}
