//! Telling cheaply that a file or a folder has not changed.

use std::num::NonZeroUsize;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, SystemTime};

use lru::LruCache;

/// File systems keep coarse times, so a file this young may change again under the same stamp.
const SETTLING_TIME: Duration = Duration::from_secs(2);

/// What the file system says of a file. It holds the time of the last change of any kind, which
/// no program can set back as `cp -p` and `tar` do with the time of modification.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Stamp {
    changed: SystemTime,
    bytes: u64,
    inode: (u64, u64),
}

impl Stamp {
    /// `None` where there is nothing at the path.
    pub fn of(path: &Path) -> Option<Stamp> {
        let metadata = path.metadata().ok()?;
        let seconds = metadata.ctime().try_into().unwrap_or(0);
        let since_1970 = Duration::new(seconds, metadata.ctime_nsec() as u32);
        Some(Stamp {
            changed: SystemTime::UNIX_EPOCH + since_1970,
            bytes: metadata.len(),
            inode: (metadata.dev(), metadata.ino()),
        })
    }

    /// A time in the future comes from another machine's clock, and tells nothing.
    pub fn changed_since(self, start: SystemTime) -> bool {
        (start..=SystemTime::now()).contains(&self.changed)
    }

    fn is_settled(self) -> bool {
        self.changed.elapsed().is_ok_and(|age| age > SETTLING_TIME)
    }
}

/// Remembers something that was worked out from each of many files, until that file changes.
pub(crate) struct ByStamp<T>(Mutex<LruCache<PathBuf, (Stamp, T)>>);

impl<T: Clone> ByStamp<T> {
    pub fn new(most_files: usize) -> ByStamp<T> {
        let capacity = NonZeroUsize::new(most_files).unwrap_or(NonZeroUsize::MIN);
        let mut cache = LruCache::unbounded();
        cache.resize(capacity);
        ByStamp(Mutex::new(cache))
    }

    /// `None` where there is nothing at the path.
    pub fn get(&self, path: &Path, work_out: impl FnOnce() -> T) -> Option<T> {
        let cache = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let stamp = Stamp::of(path)?;
        if let Some((_, value)) = cache().get(path).filter(|(known, _)| *known == stamp) {
            return Some(value.clone());
        }
        let is_settled = stamp.is_settled();
        let value = work_out();
        if is_settled {
            cache().put(path.to_owned(), (stamp, value.clone()));
        }
        Some(value)
    }
}
