//! What the layers give for one file.

use std::path::PathBuf;

use super::table::Settings;
use crate::source::Line;

#[derive(Default)]
pub(crate) struct Resolved {
    pub settings: Settings,
    pub problems: Vec<Problem>,
    /// The config files that were read or looked for: a change to one calls for resolving again.
    pub files: Vec<PathBuf>,
}

/// A bad key or value. The rest of its layer still applies.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Problem {
    /// The line, when the setting is a comment in the analysed file.
    pub line: Option<Line>,
    /// Names the layer, the key and the nearest valid one.
    pub message: String,
}
