//! The files around a document at one moment: the editor's unsaved ones, and the disk.

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use serde::{Deserialize, Serialize};

use crate::source::c::{Source, hash};
use crate::source::{Disk, Files, Text, real_path};
use crate::toolchain::ByStamp;

/// Of the files on disk, the hashes of this many are remembered for all documents together.
const MOST_REMEMBERED_FILES: usize = 20_000;
const MOST_REMEMBERED_FOLDERS: usize = 2000;

/// Which changes to a file change its hash.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) enum Sensitivity {
    AnyChange,
    /// Changes to comments and blank lines of C do not count.
    Code,
}

pub(crate) struct Surroundings {
    /// The keys are real paths.
    unsaved: Vec<(PathBuf, Text)>,
    /// Many results ask for the hash of the same unsaved header.
    unsaved_hashes: Mutex<HashMap<(PathBuf, Sensitivity), u64>>,
}

impl Surroundings {
    /// The document's own buffer is left out, as a tool is given its text anyway.
    pub fn new(document: &Path, files: &dyn Files) -> Surroundings {
        let mut unsaved = files.unsaved();
        if !unsaved.is_empty() {
            let own = real_path(document);
            unsaved.retain(|(path, _)| *path != own);
        }
        Surroundings {
            unsaved,
            unsaved_hashes: Mutex::default(),
        }
    }

    pub fn unsaved(&self) -> &[(PathBuf, Text)] {
        &self.unsaved
    }

    pub fn unsaved_text(&self, real_path: &Path) -> Option<&Text> {
        let found = self.unsaved.iter().find(|(path, _)| path == real_path);
        found.map(|(_, text)| text)
    }

    pub(super) fn has_file(&self, path: &Path) -> bool {
        let is_named_alike = |(open, _): &(PathBuf, Text)| open.file_name() == path.file_name();
        match path.metadata() {
            Ok(metadata) => !metadata.is_dir(),
            Err(_) => {
                self.unsaved.iter().any(is_named_alike)
                    && self.unsaved_text(&real_path(path)).is_some()
            }
        }
    }

    /// Those of the names that are in a folder, on disk or as a buffer that was never saved.
    pub(super) fn names_in(&self, folder: &Path, names: &HashSet<OsString>) -> Vec<PathBuf> {
        static LISTINGS: LazyLock<ByStamp<Arc<HashSet<OsString>>>> =
            LazyLock::new(|| ByStamp::new(MOST_REMEMBERED_FOLDERS));
        let list = || {
            let entries = folder.read_dir().into_iter().flatten().flatten();
            Arc::new(entries.map(|entry| entry.file_name()).collect())
        };
        let listing = LISTINGS.get(folder, list).unwrap_or_default();
        let on_disk = listing.intersection(names).map(|name| folder.join(name));
        let unsaved = (self.unsaved.iter())
            .filter_map(|(path, _)| names.get(path.file_name()?))
            .map(|name| folder.join(name))
            .filter(|path| self.has_file(path));
        on_disk.chain(unsaved).collect()
    }

    /// `None` where there is no readable file.
    pub(super) fn hash(&self, path: &Path, real: &Path, sensitivity: Sensitivity) -> Option<u64> {
        type Hashes = LazyLock<ByStamp<Option<u64>>>;
        static EXACT: Hashes = LazyLock::new(|| ByStamp::new(MOST_REMEMBERED_FILES));
        static CODE: Hashes = LazyLock::new(|| ByStamp::new(MOST_REMEMBERED_FILES));
        if let Some(text) = self.unsaved_text(real) {
            let mut hashes = (self.unsaved_hashes.lock()).unwrap_or_else(PoisonError::into_inner);
            let known = hashes.entry((real.to_owned(), sensitivity));
            return Some(*known.or_insert_with(|| sensitivity.hash_of(text)));
        }
        let remembered = match sensitivity {
            Sensitivity::AnyChange => &EXACT,
            Sensitivity::Code => &CODE,
        };
        let read = || Some(sensitivity.hash_of(&Text::decode(&bytes_on_disk(path)?)));
        remembered.get(path, read).flatten()
    }
}

impl Sensitivity {
    pub(super) fn hash_of(self, text: &Text) -> u64 {
        match self {
            Sensitivity::AnyChange => hash(text),
            Sensitivity::Code => Source::new(text.clone()).fingerprint,
        }
    }
}

/// The files of /proc claim to be empty, as clang takes them to be, and reading one may block.
pub(super) fn bytes_on_disk(path: &Path) -> Option<Vec<u8>> {
    match path.metadata().ok()? {
        metadata if metadata.is_file() && metadata.len() == 0 => Some(Vec::new()),
        _ => Disk::read_bytes(path).ok(),
    }
}
