//! The user's own model files, which lie over the built-in ones.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::host::Processor;
use super::rules::Author;
use super::{Known, known};
use crate::source::{Disk, Text};

const IMPORTED_SUFFIX: &str = ".imported.model";
const CALIBRATED_SUFFIX: &str = ".calibrated.model";

pub(super) struct File {
    pub name: String,
    /// The error says why it cannot be read.
    pub text: Result<String, String>,
}

/// A file, and what shows that it has changed.
#[derive(PartialEq)]
pub(super) struct Listed {
    path: PathBuf,
    size_and_time: Option<(u64, SystemTime)>,
}

impl File {
    pub fn author(&self) -> Author {
        match self.name.ends_with(IMPORTED_SUFFIX) || self.is_calibration() {
            true => Author::Tool,
            false => Author::User,
        }
    }

    pub fn is_calibration(&self) -> bool {
        self.name.ends_with(CALIBRATED_SUFFIX)
    }
}

fn folder() -> Option<PathBuf> {
    Some(crate::config::user_folder()?.join("models"))
}

/// Where the imported model of a core is kept.
pub(crate) fn imported_path(core: &str) -> Option<PathBuf> {
    Some(folder()?.join(format!("{core}{IMPORTED_SUFFIX}")))
}

/// Where the timings of this machine's processor are kept. Machines that share a home folder each
/// have their own.
pub(crate) fn calibrated_path() -> Option<PathBuf> {
    Some(folder()?.join(format!(
        "{}{CALIBRATED_SUFFIX}",
        Processor::here()?.file_stem()
    )))
}

/// The files that may speak of the core. A calibration speaks only of this machine's.
pub(super) fn list(core: &Known, is_this_machine: impl Fn() -> bool) -> Vec<Listed> {
    let entries = folder().and_then(|folder| folder.read_dir().ok());
    let paths = entries.into_iter().flatten().flatten().map(|it| it.path());
    let is_other_calibration = |path: &PathBuf| {
        path.to_string_lossy().ends_with(CALIBRATED_SUFFIX)
            && !(is_this_machine() && calibrated_path().as_ref() == Some(path))
    };
    let wanted = paths
        .filter(|it| is_model(it) && !is_import_for_other(it, core) && !is_other_calibration(it));
    let listed = |path: PathBuf| Listed {
        size_and_time: (path.metadata().ok()).and_then(|it| Some((it.len(), it.modified().ok()?))),
        path,
    };
    wanted.map(listed).collect()
}

/// In the order that they apply: imports, a calibration, and then overrides.
pub(super) fn files(listed: &[Listed]) -> Vec<File> {
    let file = |Listed { path, .. }: &Listed| File {
        name: path.display().to_string(),
        text: read(path).map_err(|error| error.to_string()),
    };
    let mut files: Vec<File> = listed.iter().map(file).collect();
    files.sort_by_key(|it| {
        (
            it.author() == Author::User,
            it.is_calibration(),
            it.name.clone(),
        )
    });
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
