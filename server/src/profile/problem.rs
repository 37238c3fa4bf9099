//! Why a profile cannot be read, or why its counts have no lines.

use std::io;
use std::path::PathBuf;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Problem {
    /// The system's own words.
    Unreadable(String),
    UnknownFormat,
    CutOff,
    /// The line is that of a text file, from 1.
    Damaged {
        line: Option<u64>,
    },
    TooManyPlaces,
    NoCounts,
    /// `perf annotate` gave several functions, each with percentages that add up to 100.
    PercentagesOfEachFunction,
    /// `perf record -z` wrote it.
    CompressedPerfData,
    BigEndianPerfData,
    /// It is Nsight Compute's own report, or a page of it that lacks lines or metrics.
    WrongNsightExport,
}

pub(super) const DAMAGED: Problem = Problem::Damaged { line: None };

pub(super) type Result<T> = std::result::Result<T, Problem>;

impl From<io::Error> for Problem {
    fn from(error: io::Error) -> Problem {
        match error.kind() {
            io::ErrorKind::UnexpectedEof => Problem::CutOff,
            io::ErrorKind::InvalidData | io::ErrorKind::InvalidInput => DAMAGED,
            _ => Problem::Unreadable(error.to_string()),
        }
    }
}

/// Why a good part of the counts is on no line of any file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Gap {
    /// The program, if the profile names it, has no line table.
    NoLineTable(Option<PathBuf>),
    MissingProgram(PathBuf),
    RebuiltProgram(PathBuf),
    /// The PTX of this name was not found. A visualizer log gives no name.
    MissingPtx(Option<String>),
    SeveralPtxFiles,
}
