//! Following includes through the folders that the compiler would try.

use std::collections::{HashMap, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use super::scan::{Kind, Mention, Scan, Stamp, stamp};
use super::{File, Included, MOST_PATHS};
use crate::analysis::{Language, Snapshot};
use crate::build;
use crate::build::normal;
use crate::source::{Line, Text};

/// A file this young may change again without its time changing.
const SETTLING_TIME: Duration = Duration::from_secs(2);
const INSTEAD_OF_A_PIPE: &str = "#error \"a pipe or a device cannot be included\"\n";

pub(super) struct Search<'a> {
    snapshot: &'a Snapshot,
    buffers: Vec<(PathBuf, Text)>,
    /// The scans of the last search, by identity.
    earlier: HashMap<PathBuf, Arc<Scan>>,
    pub included: Included,
    /// Each with the folder of the file that it stands in, and the program's line.
    waiting: VecDeque<(Mention, PathBuf, Option<Line>)>,
}

impl<'a> Search<'a> {
    pub fn new(snapshot: &'a Snapshot, earlier: HashMap<PathBuf, Arc<Scan>>) -> Search<'a> {
        Search {
            snapshot,
            buffers: snapshot.files.unsaved(),
            earlier,
            included: Included::default(),
            waiting: VecDeque::new(),
        }
    }

    /// Adds all that the mentions lead to. `line` is the program's line that they stand on.
    pub fn follow(&mut self, mentions: impl IntoIterator<Item = Mention>, line: Option<Line>) {
        let folder = self.snapshot.path.parent().unwrap_or(Path::new("/"));
        let mentions = mentions.into_iter();
        (self.waiting).extend(mentions.map(|mention| (mention, folder.to_owned(), line)));
        while let Some((mention, folder, line)) = self.waiting.pop_front() {
            if mention.kind == Kind::Computed {
                self.included.computed_line = self.included.computed_line.or(line);
                continue;
            }
            let own = Some(&folder).filter(|_| mention.kind != Kind::Angled);
            for folder in own.into_iter().chain(&self.snapshot.settings.includes) {
                let path = folder.join(&mention.name);
                if (mention.kind != Kind::Possible || is_special(&path)) && self.visit(&path, line)
                {
                    break;
                }
            }
        }
    }

    /// Whether there is a file at the path.
    fn visit(&mut self, spelled: &Path, line: Option<Line>) -> bool {
        let path = normal(spelled);
        if path == self.snapshot.path || self.included.files.len() >= MOST_PATHS {
            return true;
        }
        if let Some(file) = self.included.files.get(&path) {
            return file.scan.is_some();
        }
        let identity = spelled.canonicalize().unwrap_or_else(|_| path.clone());
        let scan = self.scan(&path, &identity);
        let folder = spelled.parent().unwrap_or(spelled);
        let mentions = scan.iter().flat_map(|scan| scan.mentions.iter().cloned());
        (self.waiting).extend(mentions.map(|mention| (mention, folder.to_owned(), line)));
        let exists = scan.is_some();
        let file = File {
            identity,
            scan,
            line,
        };
        self.included.files.insert(path, file);
        exists
    }

    fn scan(&self, path: &Path, identity: &Path) -> Option<Arc<Scan>> {
        let is_this = |open: &Path| {
            let is_named_alike = [path, identity]
                .map(Path::file_name)
                .contains(&open.file_name());
            open == path || is_named_alike && open.canonicalize().is_ok_and(|real| real == identity)
        };
        let earlier = self.earlier.get(identity);
        let (text, stamp) = match self.buffers.iter().find(|(open, _)| is_this(open)) {
            Some((_, text)) => (text.clone(), None),
            None if is_special(identity) => (INSTEAD_OF_A_PIPE.into(), None),
            // The files of /proc claim to be empty, as clang takes them to be; a read may block.
            None if stamp(identity).is_some_and(|(_, bytes)| bytes == 0) && identity.is_file() => {
                ("".into(), None)
            }
            None => {
                let is_settled =
                    |stamp: &Stamp| stamp.0.elapsed().is_ok_and(|age| age > SETTLING_TIME);
                let stamp = stamp(identity).filter(is_settled);
                match earlier.filter(|scan| stamp.is_some() && scan.stamp == stamp) {
                    Some(scan) => return Some(scan.clone()),
                    None => (self.snapshot.files.read(identity).ok()?, stamp),
                }
            }
        };
        let unchanged = earlier.filter(|scan| scan.stamp == stamp && scan.text == text);
        Some(
            unchanged
                .cloned()
                .unwrap_or_else(|| Arc::new(Scan::new(text, stamp))),
        )
    }

    pub fn finish(mut self) -> Included {
        let has_flags = !self.snapshot.settings.flags.is_empty();
        let may_find_more = has_flags || self.included.computed_line.is_some();
        for (path, text) in self.buffers.into_iter().filter(|_| may_find_more) {
            let is_known = path == self.snapshot.path || self.included.files.contains_key(&path);
            if !is_known && Language::of_path(&path) != Some(Language::Assembly) {
                let identity = path.canonicalize().unwrap_or_else(|_| path.clone());
                self.included.other_buffers.push(build::Header {
                    path,
                    identity,
                    text,
                });
            }
        }
        self.included
    }
}

/// Opening one of these may block for ever. The null device is as good as an empty file.
fn is_special(path: &Path) -> bool {
    let is_plain = |found: std::fs::Metadata| found.is_file() || found.is_dir();
    !path.metadata().map_or(true, is_plain) && path != Path::new("/dev/null")
}
