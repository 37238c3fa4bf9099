//! Taking turns with other processes that read, change and write back a file.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

/// The lock is on a file of its own, as each write puts a new file in the place of the changed one.
const LOCK_FILE: &str = ".kernel-lens.lock";

/// Dropping it ends the turn.
pub(crate) struct Lock {
    _held: File,
    /// The lock file, which its holder removes.
    to_remove: Option<PathBuf>,
}

impl Lock {
    /// Waits until no other process is changing the file at `path`.
    pub fn wait(path: &Path) -> io::Result<Lock> {
        let lock_path = path.with_file_name(LOCK_FILE);
        loop {
            let held = match File::options().append(true).create(true).open(&lock_path) {
                Ok(held) => held,
                // In a folder that we cannot add to, the file is written in place and can hold the lock.
                Err(_) if path.is_file() => return Lock::hold(File::open(path)?),
                Err(error) => return Err(error),
            };
            let identity = held.metadata().map(|held| (held.dev(), held.ino()))?;
            let mut lock = Lock::hold(held)?;
            // The process before us removed the file that we waited on, and a third may have a new one.
            if (lock_path.metadata()).is_ok_and(|now| (now.dev(), now.ino()) == identity) {
                lock.to_remove = Some(lock_path);
                return Ok(lock);
            }
        }
    }

    fn hold(file: File) -> io::Result<Lock> {
        match file.lock() {
            // Some cluster file systems have no locks, and must still be written to.
            Err(error)
                if error.kind() != ErrorKind::Unsupported
                    && error.raw_os_error() != Some(libc::ENOLCK) =>
            {
                Err(error)
            }
            _ => Ok(Lock {
                _held: file,
                to_remove: None,
            }),
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        if let Some(path) = &self.to_remove {
            let _ = std::fs::remove_file(path);
        }
    }
}
