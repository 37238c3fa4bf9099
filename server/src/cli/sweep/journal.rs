//! The rows of a sweep so far, in the user's cache folder, for `--resume`. Its name hashes all that
//! the rows depend on, so a sweep of changed code finds none.

use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::record::Record;
use crate::cli::files::Log;
use crate::config::machine;
use crate::source::c::hash;

const VERSION: u32 = 1;
const KEPT_FOR: Duration = Duration::from_secs(7 * 24 * 60 * 60);

/// The first line. Each further line is a record.
#[derive(PartialEq, Serialize, Deserialize)]
struct Header {
    version: u32,
    /// The files that the sweep writes, which a resumed one may therefore replace.
    files: Vec<PathBuf>,
}

pub(super) struct Journal {
    /// `None` where the user has no cache folder, or it cannot be written.
    path: Option<PathBuf>,
    header: Header,
    log: Option<Log>,
}

impl Journal {
    pub fn new<'a>(key: u64, files: impl Iterator<Item = &'a PathBuf>) -> Journal {
        let name = format!("{:016x}.jsonl", hash(&(key, env!("CARGO_PKG_VERSION"))));
        Journal {
            path: machine::cache_folder().map(|cache| cache.join("sweeps").join(name)),
            header: Header {
                version: VERSION,
                files: files.flat_map(std::path::absolute).collect(),
            },
            log: None,
        }
    }

    /// The earlier records, and whether they went to the same files. A line that was cut off
    /// costs that record.
    pub fn read(&self) -> (Vec<Record>, bool) {
        let text = self
            .path
            .as_ref()
            .and_then(|path| std::fs::read(path).ok())
            .unwrap_or_default();
        let mut lines = text.split(|&byte| byte == b'\n');
        let header = lines
            .next()
            .and_then(|line| serde_json::from_slice::<Header>(line).ok());
        let Some(header) = header.filter(|header| header.version == VERSION) else {
            return (Vec::new(), false);
        };
        let records = lines.filter_map(|line| serde_json::from_slice::<Record>(line).ok());
        (
            records
                .filter(|record| !record.entries.is_empty())
                .collect(),
            header == self.header,
        )
    }

    /// The first record starts the journal anew, after those in `kept`. A sweep does not fail for
    /// want of a journal.
    pub fn add<'a>(&mut self, record: &Record, kept: impl Iterator<Item = &'a Record>) {
        if let Some(path) = self.path.take() {
            self.log = Log::create(&path, KEPT_FOR).ok();
            self.append(&serde_json::to_string(&self.header));
            kept.for_each(|record| self.append(&serde_json::to_string(record)));
        }
        if !record.lacks_tool {
            self.append(&serde_json::to_string(record));
        }
    }

    fn append(&mut self, line: &serde_json::Result<String>) {
        if let Ok(line) = line {
            self.log.take_if(|log| log.append(line).is_err());
        }
    }
}
