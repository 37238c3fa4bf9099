//! Keeps what was learnt of a file or a folder for some seconds, so that the files of one run, and
//! the keys that follow each other, share it.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

pub(super) struct Recent<T> {
    lifetime: Duration,
    most_paths: usize,
    /// The newest first.
    entries: Mutex<Vec<Entry<T>>>,
}

type Entry<T> = (PathBuf, Instant, Arc<OnceLock<T>>);

impl<T: Clone> Recent<T> {
    pub const fn new(seconds: u64, most_paths: usize) -> Recent<T> {
        Recent {
            lifetime: Duration::from_secs(seconds),
            most_paths,
            entries: Mutex::new(Vec::new()),
        }
    }

    /// Threads that ask about one path wait for the first of them, and the others go on.
    pub fn get(&self, path: &Path, learn: impl FnOnce(&Path) -> T) -> T {
        let mut entries = self.entries.lock().unwrap_or_else(PoisonError::into_inner);
        entries.retain(|(_, asked, it)| it.get().is_none() || asked.elapsed() < self.lifetime);
        let known = entries.iter().find(|(known, ..)| known == path);
        let value = known.map(|(.., it)| it.clone()).unwrap_or_else(|| {
            let value = Arc::<OnceLock<T>>::default();
            entries.insert(0, (path.into(), Instant::now(), value.clone()));
            entries.truncate(self.most_paths);
            value
        });
        drop(entries);
        value.get_or_init(|| learn(path)).clone()
    }
}
