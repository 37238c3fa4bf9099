//! What kept the reader from reading part of a text. `analysis` puts these into words.

use std::path::PathBuf;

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
    /// The file was expanded without these headers, and with these guesses for defines.
    Gaps {
        missing: Vec<String>,
        guesses: Vec<String>,
    },
    /// The file makes no sense alone, and was read as a part of this one.
    Fragment {
        includer: PathBuf,
    },
    /// The assembler was asked for, but what the file lacks may be in this file that includes it.
    NotAssembledAlone {
        includer: PathBuf,
    },
    /// A macro or a repeat has no end, so its body was read as plain code.
    UnendedBlock,
    /// A listing shows neither addresses nor machine code, so a jump's target is not known.
    JumpWithoutAddress,
}
