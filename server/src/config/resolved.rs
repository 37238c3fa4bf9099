//! What the layers give for one file.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::table::Settings;
use crate::source::Line;

#[derive(Default)]
pub(crate) struct Resolved {
    pub settings: Settings,
    pub problems: Vec<Problem>,
    /// The config files that were read or looked for: a change to one calls for resolving again.
    pub files: Vec<PathBuf>,
    /// The GPUs that were picked in the editor, by language. They go before those of `gpu`.
    pub picked_gpus: BTreeMap<String, Vec<String>>,
}

/// A bad key or value. The rest of its layer still applies.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Problem {
    /// The line, when the setting is a comment in the analysed file.
    pub line: Option<Line>,
    /// Names the layer, the key and the nearest valid one.
    pub message: String,
    pub in_file: Option<FilePlace>,
}

/// Where a problem stands in a config file, and what to say there.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct FilePlace {
    pub path: PathBuf,
    pub line: Line,
    pub complaint: String,
}
