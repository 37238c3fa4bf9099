//! Where included files are looked for.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use crate::asm::text::unquote;
use crate::config::Settings;
use crate::source::{Files, Text};

pub(crate) const ADVICE: &str = "Add its folder to the `includes` setting, or pass -I.";

/// Projects name their includes from a source root, as in `src/arm/asm.S` from `src/arm/64`.
const PARENT_FOLDERS: usize = 3;

pub(crate) struct Lookup {
    /// The last one is the file, if there is one.
    pub tried: Vec<PathBuf>,
    pub found: io::Result<Text>,
}

/// The file's own folder, those of the settings, then the nearest folders above the file.
pub(crate) fn folders(path: &Path, settings: &Settings) -> Vec<PathBuf> {
    let mut ancestors = path.ancestors().skip(1).map(Path::to_path_buf);
    let mut folders = Vec::from_iter(ancestors.next());
    folders.extend_from_slice(&settings.includes);
    folders.extend(ancestors.take(PARENT_FOLDERS));
    folders
}

/// Looks for the operand of an include, with its quotes, beside the includer and in `folders`.
pub(crate) fn find(
    operand: &str,
    includer: &Path,
    folders: &[PathBuf],
    files: &dyn Files,
) -> Lookup {
    let folders = folders.iter().map(PathBuf::as_path);
    let mut tried = Vec::new();
    for folder in includer.parent().into_iter().chain(folders) {
        let path = folder.join(unquote(operand));
        if tried.contains(&path) {
            continue;
        }
        let found = files.read(&path);
        let is_absent = found.is_err() && (!path.exists() || path.is_dir());
        tried.push(path);
        if !is_absent {
            return Lookup { tried, found };
        }
    }
    let found = Err(ErrorKind::NotFound.into());
    Lookup { tried, found }
}
