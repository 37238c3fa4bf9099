//! The input of one analysis.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::function_filter::FunctionFilter;
use crate::build::Surroundings;
use crate::config::{Layers, Problem, Settings};
use crate::cpu::Spread;
use crate::project::{Document, Host, Language, Recipe};
use crate::source::{Files, Line, Text};

#[derive(Clone)]
pub(crate) struct Snapshot {
    /// Absolute. The file need not exist.
    pub path: PathBuf,
    pub text: Text,
    pub language: Language,
    /// A header or a fragment is compiled through this file.
    pub includer: Option<PathBuf>,
    pub has_kernels_in_strings: bool,
    pub host: Option<Host>,
    pub settings: Arc<Settings>,
    pub problems: Vec<Problem>,
    /// The files that the settings were read from, or looked for in.
    pub config_files: Vec<PathBuf>,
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
    /// Add the counts of the profile that the settings name.
    pub reads_profile: bool,
    /// The command takes ELF files and static libraries too.
    pub reads_binaries: bool,
    /// The figures are held against budgets and a baseline, and are not shown.
    pub is_gate: bool,
    /// Only these functions of a binary are decoded.
    pub function: Option<FunctionFilter>,
    /// Cost the loops of a program that keeps kernels in its strings, beside the kernels.
    pub costs_host_loops: bool,
    /// Compile source loops again with the flags that might speed them up.
    pub tries_cures: bool,
    /// Keep what a driver needs to run the kernels.
    pub keeps_executable: bool,
}

impl Snapshot {
    /// `editor_id` is the editor's name for the language, and empty in the terminal.
    pub fn new(
        path: PathBuf,
        text: Text,
        editor_id: &str,
        layers: &Layers,
        files: Arc<dyn Files>,
        options: Options,
    ) -> Snapshot {
        let Document {
            language,
            resolved,
            includer,
            has_kernels_in_strings,
            host,
        } = Document::read(&path, &text, editor_id, layers);
        Snapshot {
            language,
            includer,
            has_kernels_in_strings,
            host,
            settings: Arc::new(resolved.settings),
            problems: resolved.problems,
            config_files: resolved.files,
            path,
            text,
            files,
            options,
        }
    }

    pub fn profile_path(&self) -> Option<&Path> {
        self.settings
            .profile
            .as_deref()
            .filter(|_| self.options.reads_profile)
    }

    /// Gives the document as the CPU's compiler sees it, if its kernels are only strings there.
    pub(super) fn of_host(&self) -> Option<Snapshot> {
        let host = self.host.as_ref()?;
        self.options.costs_host_loops.then(|| Snapshot {
            language: Language::Native(host.language),
            settings: host.settings.clone(),
            includer: None,
            ..self.clone()
        })
    }

    pub fn recipe(&self) -> Recipe {
        Recipe {
            path: self.path.clone(),
            language: self.language,
            includer: self.includer.clone(),
            settings: self.settings.clone(),
            keeps_executable: self.options.keeps_executable,
        }
    }

    pub(super) fn surroundings(&self) -> Arc<Surroundings> {
        Arc::new(Surroundings::new(&self.path, &*self.files))
    }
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
            path: Path::new("/nonexistent").join(name),
            text: text.into(),
            language: Language::Assembly,
            includer: None,
            has_kernels_in_strings: false,
            host: None,
            settings: Arc::new(settings),
            problems: Vec::new(),
            config_files: Vec::new(),
            files: Arc::new(crate::source::Disk),
            options: Options::default(),
        }
    }
}
