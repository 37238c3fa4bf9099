//! The files that a program includes, found without a compiler and read before it runs.

mod scan;
mod search;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub(super) use scan::{Scan, Version, stamp};

use self::scan::{Kind, Mention, mentions};
use self::search::Search;
use crate::analysis::Snapshot;
use crate::build;
use crate::build::normal;
use crate::source::Line;
use crate::source::c::Source;

/// Paths that are tried, also those with no file. The compiler reads any further ones from disk.
const MOST_PATHS: usize = 4000;

#[derive(Default)]
pub(super) struct Headers {
    /// By identity.
    scanned: HashMap<PathBuf, Arc<Scan>>,
    /// What only the compiler could find, such as the file of `#include MACRO`.
    learned: BTreeSet<PathBuf>,
}

/// Every path that the compiler may try for a program.
#[derive(Default)]
pub(super) struct Included {
    pub files: BTreeMap<PathBuf, File>,
    /// Open buffers that the compiler may find in ways that we cannot follow.
    pub other_buffers: Vec<build::Header>,
    /// The first line of the program that leads to an include that we cannot follow.
    pub computed_line: Option<Line>,
}

pub(super) struct File {
    pub identity: PathBuf,
    /// `None` where there is no file.
    pub scan: Option<Arc<Scan>>,
    /// The line of the program that leads to it; `None` for preludes and what they include.
    pub line: Option<Line>,
}

impl Headers {
    pub fn learn(&mut self, paths: impl IntoIterator<Item = PathBuf>) {
        let room = MOST_PATHS.saturating_sub(self.learned.len());
        self.learned.extend(paths.into_iter().take(room));
    }

    pub fn gather(&mut self, snapshot: &Snapshot, source: &Source) -> Included {
        let mut search = Search::new(snapshot, std::mem::take(&mut self.scanned));
        let settings = &snapshot.settings;
        let forced = build::forced_includes(&settings.flags).map(Path::to_owned);
        let in_front = settings.preludes.iter().cloned().chain(forced);
        search.follow(in_front.map(|name| Mention::new(Kind::Quoted, name)), None);
        for mention in mentions(source) {
            let line = Some(mention.line);
            search.follow([mention], line);
        }
        let values = settings
            .defines
            .iter()
            .filter_map(|define| define.split_once('='));
        let names = values.map(|(_, value)| value.trim_matches(['"', '<', '>']));
        search.follow(names.map(|name| Mention::new(Kind::Possible, name)), None);
        let learned = self
            .learned
            .iter()
            .map(|path| Mention::new(Kind::Quoted, path));
        search.follow(learned, search.included.computed_line);
        let included = search.finish();
        let scans = included.files.values();
        self.scanned = scans
            .filter_map(|file| Some((file.identity.clone(), file.scan.clone()?)))
            .collect();
        included
    }
}

impl Included {
    pub fn version(&self, path: &Path) -> Option<Version> {
        let scan = self.files.get(path)?.scan.as_ref();
        Some(scan.map_or(Version::default(), |scan| scan.version))
    }

    /// The line of the program that leads to a file.
    pub fn line_of(&self, path: &Path) -> Option<Line> {
        let file = self.files.get(&normal(path));
        file.map_or(self.computed_line.or(Some(Line::FIRST)), |file| file.line)
    }

    pub fn for_compiler(&self) -> Vec<build::Header> {
        let header = |(path, file): (&PathBuf, &File)| {
            Some(build::Header {
                path: path.clone(),
                identity: file.identity.clone(),
                text: file.scan.as_ref()?.text.clone(),
            })
        };
        let headers = self.files.iter().filter_map(header);
        headers.chain(self.other_buffers.iter().cloned()).collect()
    }
}
