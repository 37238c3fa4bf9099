//! What a result depends on beside its request: the content of the files that its tool read, and
//! the absence of any file that the tool would have found first.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::scan::Included;
use super::surroundings::{Sensitivity, Surroundings};
use crate::project::Recipe;
use crate::source::{normal_path, real_path};
use crate::toolchain::Stamp;

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Dependencies {
    files: Vec<File>,
    search: Search,
    /// What the search found when the tool ran.
    found: BTreeSet<PathBuf>,
    /// A file changed while the tool ran, so nobody knows which content it saw.
    changed_meanwhile: bool,
}

#[derive(Serialize, Deserialize)]
struct File {
    path: PathBuf,
    real_path: PathBuf,
    sensitivity: Sensitivity,
    hash: Option<u64>,
}

/// Every name in every folder. That is more than the tool tried, which only costs a needless run.
#[derive(Default, Serialize, Deserialize)]
struct Search {
    folders: BTreeSet<PathBuf>,
    /// The name `a/b.h` is kept as `b.h` under `a`, so that each folder is listed once.
    names: BTreeMap<PathBuf, HashSet<OsString>>,
}

/// What is known of one run of a tool.
pub(crate) struct Reading<'a> {
    pub recipe: &'a Recipe,
    pub scanned: &'a Included,
    /// The files that the tool says it read.
    pub listed: &'a [PathBuf],
    /// The names that it says it could not find.
    pub missing: Vec<&'a str>,
    pub started: SystemTime,
}

impl Dependencies {
    /// `ignores_comments` says of a scanned header whether the result holds if its comments change.
    pub fn record(
        reading: &Reading,
        ignores_comments: impl Fn(&Path) -> bool,
        surroundings: &Surroundings,
    ) -> Dependencies {
        let scanned = &reading.scanned.files;
        let scanned_files = scanned.iter().map(|(path, file)| {
            let sensitivity = match ignores_comments(path) {
                true => Sensitivity::Code,
                false => Sensitivity::AnyChange,
            };
            File::new(&file.spelled, sensitivity, |_| {
                Some(sensitivity.hash_of(&file.text))
            })
        });
        let is_new = |path: &&PathBuf| !scanned.contains_key(&normal_path(path));
        let unscanned: BTreeSet<&PathBuf> = reading.listed.iter().filter(is_new).collect();
        let other_files = unscanned.iter().map(|path| {
            let hash = |real: &Path| surroundings.hash(path, real, Sensitivity::AnyChange);
            File::new(path, Sensitivity::AnyChange, hash)
        });
        let files: Vec<File> = scanned_files.chain(other_files).collect();
        let search = Search::new(reading, &unscanned);
        let found = search.run(surroundings);
        let has_changed = |path: &PathBuf| {
            path.is_file() && Stamp::of(path).is_some_and(|it| it.changed_since(reading.started))
        };
        let own = normal_path(&reading.recipe.path);
        let others = found.iter().filter(|path| normal_path(path) != own);
        Dependencies {
            changed_meanwhile: (files.iter().map(|file| &file.path).chain(others)).any(has_changed),
            files,
            search,
            found,
        }
    }

    pub fn hold(&self, surroundings: &Surroundings) -> bool {
        let is_unchanged = |file: &File| {
            surroundings.hash(&file.path, &file.real_path, file.sensitivity) == file.hash
        };
        !self.changed_meanwhile
            && self.files.iter().all(is_unchanged)
            && self.search.run(surroundings) == self.found
    }

    /// The files that were read, under each of their names.
    pub fn paths(&self) -> impl Iterator<Item = PathBuf> {
        (self.files.iter().filter(|file| file.hash.is_some()))
            .flat_map(|file| [normal_path(&file.path), file.real_path.clone()])
    }

    /// Whether a new file of this name might be found.
    pub fn looks_for(&self, path: &Path) -> bool {
        let mut names = self.search.names.values();
        path.file_name()
            .is_some_and(|name| names.any(|names| names.contains(name)))
    }
}

impl File {
    fn new(path: &Path, sensitivity: Sensitivity, hash: impl Fn(&Path) -> Option<u64>) -> File {
        let real_path = real_path(path);
        File {
            path: path.to_owned(),
            hash: hash(&real_path),
            real_path,
            sensitivity,
        }
    }
}

impl Search {
    fn new(reading: &Reading, unscanned: &BTreeSet<&PathBuf>) -> Search {
        let mut roots = reading.recipe.search_folders();
        roots.push(reading.recipe.folder().to_owned());
        let mut search = Search::default();
        let scanned = reading.scanned.names.iter().map(PathBuf::as_path);
        for name in scanned.chain(reading.missing.iter().map(Path::new)) {
            search.add_name(name);
        }
        // A tool lists paths, not the names that led to them. Any of these may have been the name.
        for path in unscanned {
            let below_roots = roots.iter().filter_map(|root| path.strip_prefix(root).ok());
            for name in below_roots.chain(path.file_name().map(Path::new)) {
                search.add_name(name);
            }
        }
        let is_below_a_root = |path: &&PathBuf| roots.iter().any(|root| path.starts_with(root));
        let project_files = unscanned.iter().copied().filter(is_below_a_root);
        let includers = reading.scanned.files.keys().chain(project_files);
        search.folders = includers
            .flat_map(|path| path.parent())
            .map(Path::to_owned)
            .collect();
        search.folders.extend(roots);
        search
    }

    fn add_name(&mut self, name: &Path) {
        if let Some((folder, file)) = name.parent().zip(name.file_name()) {
            let names = self.names.entry(folder.to_owned()).or_default();
            names.insert(file.to_owned());
        }
    }

    fn run(&self, surroundings: &Surroundings) -> BTreeSet<PathBuf> {
        let mut found = BTreeSet::new();
        for folder in &self.folders {
            for (subfolder, names) in &self.names {
                found.extend(surroundings.names_in(&folder.join(subfolder), names));
            }
        }
        found
    }
}
