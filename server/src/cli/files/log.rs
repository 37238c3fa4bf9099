//! A file in a folder of our own that grows a line at a time.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;
use std::time::Duration;

pub(in crate::cli) struct Log(File);

impl Log {
    /// Starts the file anew, and removes the files beside it that are older than `kept_for`.
    pub fn create(path: &Path, kept_for: Duration) -> io::Result<Log> {
        let folder = path.parent().unwrap_or(path);
        fs::create_dir_all(folder)?;
        for entry in folder.read_dir()?.flatten() {
            let changed = entry.metadata().and_then(|metadata| metadata.modified());
            let is_old = changed.is_ok_and(|time| time.elapsed().is_ok_and(|age| age > kept_for));
            // A process that still writes to the old file then cannot mix its lines with ours.
            if is_old || entry.path() == path {
                let _ = fs::remove_file(entry.path());
            }
        }
        File::create_new(path).map(Log)
    }

    pub fn append(&mut self, line: &str) -> io::Result<()> {
        self.0.write_all(format!("{line}\n").as_bytes())
    }
}
