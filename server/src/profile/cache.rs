//! Reading a profile from the disk once, however many documents want its counts.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use super::format;
use super::problem::Problem;
use super::recorded::Profile;
use crate::toolchain::{Cancel, Stamp};

/// A workspace may have a profile for its CPU code and one for its kernels.
const MOST_KEPT: usize = 2;

type Loaded = Result<Arc<Profile>, Problem>;

/// Gives `None` only when cancelled.
pub(crate) fn load(path: &Path, cancel: &Cancel) -> Option<Loaded> {
    type Key = (PathBuf, Option<Stamp>);
    static KEPT: Mutex<Vec<(Key, Loaded)>> = Mutex::new(Vec::new());
    // The lock is held while reading, so the other documents wait and do not read the file too.
    let mut kept = KEPT.lock().unwrap_or_else(PoisonError::into_inner);
    let key = (path.to_owned(), Stamp::of(path));
    if let Some((_, loaded)) = kept.iter().find(|(known, _)| *known == key) {
        return Some(loaded.clone());
    }
    kept.retain(|((known, _), _)| known != path);
    kept.truncate(MOST_KEPT - 1);
    let loaded = read(path, cancel);
    if cancel.is_cancelled() {
        return None;
    }
    kept.insert(0, (key, loaded.clone()));
    Some(loaded)
}

fn read(path: &Path, cancel: &Cancel) -> Loaded {
    // Opening a pipe may never end, and a project's settings can name one.
    if !path.metadata()?.is_file() {
        return Err(Problem::Unreadable("not a regular file".into()));
    }
    let file = File::open(path)?;
    format::read(Cancellable { file, cancel }, path).map(Arc::new)
}

struct Cancellable<'a> {
    file: File,
    cancel: &'a Cancel,
}

impl Read for Cancellable<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.cancel.is_cancelled() {
            true => Err(io::Error::other("cancelled")),
            false => self.file.read(buffer),
        }
    }
}

impl Seek for Cancellable<'_> {
    fn seek(&mut self, position: SeekFrom) -> io::Result<u64> {
        self.file.seek(position)
    }
}
