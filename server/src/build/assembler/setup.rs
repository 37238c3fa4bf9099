//! What a file is given beyond its settings, so that the tools can read it outside its build.

use std::path::PathBuf;

use crate::config::Settings;
use crate::project::Includer;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Setup {
    /// The folders in which the project has the headers that were not found.
    pub(super) folders: Vec<PathBuf>,
    /// The headers that the project lacks. Each is read as an empty file.
    pub(super) missing: Vec<String>,
    /// These defines are certain. Like the next two lists, they are spelled as after `-D`.
    pub(super) facts: Vec<String>,
    pub(super) guesses: Vec<String>,
    /// `nasm -E` does not know what `equ` defines, and is told. The assembler must not be.
    pub(super) constants: Vec<String>,
    pub(super) prelude: Option<PathBuf>,
    /// The file is read after what its includer has above the include.
    pub(super) includer: Option<Includer>,
}

impl Setup {
    /// With a gap filled by us, an error may well be ours and not the file's.
    pub fn has_gaps(&self) -> bool {
        !self.missing.is_empty() || !self.guesses.is_empty()
    }

    /// Says whether the file was read alone and with nothing missing, so that it has no note yet.
    pub fn is_complete(&self) -> bool {
        !self.has_gaps() && self.includer.is_none()
    }

    pub(super) fn defines(&self) -> impl Iterator<Item = &String> {
        self.facts
            .iter()
            .chain(&self.guesses)
            .chain(&self.constants)
    }

    pub(super) fn is_defined(&self, name: &str, settings: &Settings) -> bool {
        (self.defines().chain(&settings.defines)).any(|it| name_of(it) == name_of(name))
    }

    pub(super) fn add_guess(&mut self, define: String, settings: &Settings) {
        if !self.is_defined(&define, settings) {
            self.guesses.push(define);
        }
    }

    /// What the user defines is left as it is.
    pub(super) fn add_facts(&mut self, facts: &[&str], settings: &Settings) {
        for &fact in facts {
            if !self.is_defined(fact, settings) {
                self.facts.push(fact.into());
            }
        }
    }
}

fn name_of(define: &str) -> &str {
    define.split(['=', '(']).next().unwrap_or(define)
}
