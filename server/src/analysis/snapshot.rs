//! The input of one analysis.

use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::sync::Arc;

use crate::config::{Problem, Settings};
use crate::cpu::Spread;
use crate::project::Language;
use crate::source::{Files, Line, Text};

#[derive(Clone)]
pub(crate) struct Snapshot {
    /// Absolute. The file need not exist.
    pub path: PathBuf,
    pub text: Text,
    pub language: Language,
    pub settings: Arc<Settings>,
    pub problems: Vec<Problem>,
    pub files: Arc<dyn Files>,
    pub options: Options,
}

/// What a front end asks for beside the settings.
#[derive(Clone, Debug, Default)]
pub(crate) struct Options {
    /// The text is being edited: assemble by default, and give provisional figures early.
    pub interactive: bool,
    /// Fold kernels' instructions and live registers onto source lines.
    pub kernel_lines: bool,
    /// Lines to analyse together as one region.
    pub lines: Vec<RangeInclusive<Line>>,
    pub spread: Spread,
    /// Keep what a driver needs to run the kernels.
    pub keeps_executable: bool,
}

#[cfg(test)]
impl Snapshot {
    pub fn of_assembly(name: &str, text: &str, cpu: &str) -> Snapshot {
        let settings = Settings {
            cpu: Some(cpu.into()),
            assemble: Some(false),
            ..Settings::default()
        };
        Snapshot {
            path: std::path::Path::new("/nonexistent").join(name),
            text: text.into(),
            language: Language::Assembly,
            settings: Arc::new(settings),
            problems: Vec::new(),
            files: Arc::new(crate::source::Disk),
            options: Options::default(),
        }
    }
}
