//! Keeps what was learnt of a folder for a few seconds, so that the files of one run share it.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

const LIFETIME: Duration = Duration::from_secs(5);
const MOST_FOLDERS: usize = 8;

pub(super) struct Recent<T>(Mutex<Vec<(PathBuf, Instant, Arc<T>)>>);

impl<T> Recent<T> {
    pub const fn new() -> Recent<T> {
        Recent(Mutex::new(Vec::new()))
    }

    pub fn get(&self, folder: &Path, learn: impl FnOnce(&Path) -> T) -> Arc<T> {
        let mut entries = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        entries.retain(|(_, learnt, _)| learnt.elapsed() < LIFETIME);
        if let Some((.., known)) = entries.iter().find(|(path, ..)| path == folder) {
            return known.clone();
        }
        let value = Arc::new(learn(folder));
        entries.insert(0, (folder.into(), Instant::now(), value.clone()));
        entries.truncate(MOST_FOLDERS);
        value
    }
}
