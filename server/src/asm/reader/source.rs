//! What the reader is given.

use std::path::Path;

use super::format::Format;
use crate::config::Settings;
use crate::source::{Files, Text};

pub(crate) struct Source<'a> {
    pub path: &'a Path,
    pub text: &'a Text,
    pub format: Format,
    pub settings: &'a Settings,
    /// Included files are read through this.
    pub files: &'a dyn Files,
}
