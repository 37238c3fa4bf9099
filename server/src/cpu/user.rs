//! The user's own model files, which lie over the built-in ones.

use std::path::{Path, PathBuf};

use super::rules::Author;
use super::{Known, known};
use crate::source::{Disk, Text};

const IMPORTED_SUFFIX: &str = ".imported.model";

pub(super) struct File {
    pub name: String,
    /// The error says why it cannot be read.
    pub text: Result<String, String>,
}

impl File {
    pub fn author(&self) -> Author {
        match self.name.ends_with(IMPORTED_SUFFIX) {
            true => Author::Us,
            false => Author::User,
        }
    }
}

fn folder() -> Option<PathBuf> {
    Some(crate::config::user_folder()?.join("models"))
}

/// Where the imported model of a core is kept.
pub(crate) fn imported_path(core: &str) -> Option<PathBuf> {
    Some(folder()?.join(format!("{core}{IMPORTED_SUFFIX}")))
}

/// The files that may speak of the core, in the order that they apply.
pub(super) fn files(core: &Known) -> Vec<File> {
    // Unit tests must not see the models of whoever runs them.
    let entries = folder()
        .filter(|_| !cfg!(test))
        .and_then(|folder| folder.read_dir().ok());
    let paths = entries.into_iter().flatten().flatten().map(|it| it.path());
    let mut files: Vec<File> = paths
        .filter(|path| is_model(path) && !is_import_for_other(path, core))
        .map(|path| File {
            name: path.display().to_string(),
            text: read(&path).map_err(|error| error.to_string()),
        })
        .collect();
    // Imported models apply first, so that overrides win.
    files.sort_by_key(|file| (file.author() == Author::User, file.name.clone()));
    files
}

fn is_model(path: &Path) -> bool {
    path.extension()
        .is_some_and(|extension| extension.eq_ignore_ascii_case("model"))
}

/// An import is megabytes long, and for the one core that it is named after.
fn is_import_for_other(path: &Path, core: &Known) -> bool {
    let name = path.file_name().and_then(|name| name.to_str());
    name.and_then(|name| name.strip_suffix(IMPORTED_SUFFIX))
        .is_some_and(|name| name != core.name && known().iter().any(|other| other.name == name))
}

/// Plain ASCII, as an import is, needs no copy.
fn read(path: &Path) -> std::io::Result<String> {
    let bytes = Disk::read_bytes(path)?;
    Ok(match bytes.is_ascii() {
        true => String::from_utf8(bytes).expect("ASCII is UTF-8"),
        false => Text::decode(&bytes).to_string(),
    })
}
