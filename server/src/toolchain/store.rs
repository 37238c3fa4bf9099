//! A bounded store of values on disk, which all of a user's processes share.
//!
//! It takes no lock. An entry appears whole, by a rename, and starts with a checksum of its key and
//! its content, so that a damaged one is only a miss. Nothing fails for want of the store.

use std::fs::{self, DirBuilder, File};
use std::io::{self, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::config::machine;
use crate::source::Disk;
use crate::source::c::hash;

const VERSION: u32 = 1;
const SIZE_VARIABLE: &str = "KERNEL_LENS_CACHE_MIB";
const DEFAULT_MIB: u64 = 512;
/// Each of this many folders keeps to its share of the size, so that a write lists only one.
const SHARDS: u64 = 16;
const MOST_ENTRIES_IN_SHARD: usize = 512;

pub(crate) struct Store {
    folder: PathBuf,
    most_bytes: u64,
}

impl Store {
    /// `None` if the user has no cache folder, or has given the store no room.
    pub fn of_user() -> Option<Store> {
        let given = machine::variable(SIZE_VARIABLE).and_then(|text| text.to_str()?.parse().ok());
        let store = Store {
            folder: machine::cache_folder()?.join("builds"),
            most_bytes: given.unwrap_or(DEFAULT_MIB).saturating_mul(1 << 20),
        };
        (store.most_bytes > 0).then_some(store)
    }

    pub fn get<T: DeserializeOwned>(&self, key: u64) -> Option<T> {
        let path = self.path(key);
        let bytes = Disk::read_bytes(&path).ok()?;
        let (written, content) = bytes.split_first_chunk()?;
        if *written != checksum(key, content) {
            return None;
        }
        // The time of modification tells which entries were used last.
        let _ = File::open(&path).and_then(|file| file.set_modified(SystemTime::now()));
        rmp_serde::from_slice(content).ok()
    }

    pub fn put(&self, key: u64, value: &impl Serialize) {
        if let Err(error) = self.write(key, value) {
            tracing::debug!("cannot write to {}: {error}", self.folder.display());
        }
    }

    fn write(&self, key: u64, value: &impl Serialize) -> io::Result<()> {
        let content = rmp_serde::to_vec(value).map_err(io::Error::other)?;
        let (checksum, share) = (checksum(key, &content), self.most_bytes / SHARDS);
        if (checksum.len() + content.len()) as u64 > share {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        let path = self.path(key);
        let shard = path.parent().unwrap_or(&path);
        DirBuilder::new()
            .recursive(true)
            .mode(0o700)
            .create(shard)?;
        let mut file = tempfile::NamedTempFile::new_in(shard)?;
        file.write_all(&checksum)?;
        file.write_all(&content)?;
        file.as_file().set_modified(SystemTime::now())?;
        file.persist(&path)?;
        trim(shard, share)
    }

    fn path(&self, key: u64) -> PathBuf {
        self.folder.join(format!("{:x}/{key:016x}", key % SHARDS))
    }
}

fn checksum(key: u64, content: &[u8]) -> [u8; 8] {
    hash(&(VERSION, key, content)).to_le_bytes()
}

/// Removes the files that were used least recently. The half-written file of a killed process goes
/// the same way.
fn trim(shard: &Path, most_bytes: u64) -> io::Result<()> {
    let now = SystemTime::now();
    let describe = |entry: fs::DirEntry| {
        let metadata = entry.metadata().ok()?;
        let used = metadata.modified().ok()?;
        // A time far in the future would keep its entry for ever.
        let age = now
            .duration_since(used)
            .unwrap_or_else(|ahead| ahead.duration());
        Some((age, metadata.len(), entry.path()))
    };
    let mut entries = Vec::from_iter(shard.read_dir()?.flatten().filter_map(describe));
    entries.sort();
    let mut total = 0;
    for (count, (_, bytes, path)) in entries.into_iter().enumerate() {
        total += bytes;
        if total > most_bytes || count >= MOST_ENTRIES_IN_SHARD {
            let _ = fs::remove_file(path);
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each shard has room for two texts of 40 letters.
    fn small_store(folder: &Path) -> Store {
        Store {
            folder: folder.into(),
            most_bytes: 120 * SHARDS,
        }
    }

    #[test]
    fn the_entry_used_least_recently_makes_room() {
        let folder = tempfile::tempdir().unwrap();
        let (store, text) = (small_store(folder.path()), "x".repeat(40));
        let has = |number: u64| store.get::<String>(number * SHARDS).is_some();
        store.put(0, &text);
        store.put(SHARDS, &text);
        assert!(has(0));
        store.put(2 * SHARDS, &text);
        store.put(3 * SHARDS, &text.repeat(3));
        assert_eq!([0, 1, 2, 3].map(has), [true, false, true, false]);
    }

    #[test]
    fn any_damage_is_a_miss_until_the_next_write() {
        let folder = tempfile::tempdir().unwrap();
        let store = small_store(folder.path());
        store.put(1, &(7, "seven"));
        let whole = fs::read(store.path(1)).unwrap();
        for at in 0..whole.len() {
            let mut flipped = whole.clone();
            flipped[at] ^= 1;
            for damaged in [&flipped[..], &whole[..at]] {
                fs::write(store.path(1), damaged).unwrap();
                assert_eq!(store.get::<(u32, String)>(1), None);
            }
        }
        fs::write(store.path(1 + SHARDS), whole).unwrap();
        assert_eq!(store.get::<(u32, String)>(1 + SHARDS), None);
        store.put(1, &8);
        assert_eq!(store.get(1), Some(8));
    }
}
