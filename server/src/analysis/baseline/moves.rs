//! Which saved entries belong to a checked file, even if it was moved or renamed.
//!
//! The files that are gone and the files that the baseline lacks are paired one to one, by ever
//! weaker evidence. Each kind of evidence is a key in a hash map, which keeps the time near linear.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::Hash;

use rustc_hash::{FxHashMap, FxHashSet};

use super::entry::{Baseline, Entry};

/// Paths are compared to this many parts, from each end.
const MOST_PARTS: usize = 32;

pub(crate) struct CheckedFile<'a> {
    /// From the baseline's folder.
    pub path: &'a str,
    pub entries: Vec<&'a Entry>,
}

/// What the baseline holds for one checked file.
#[derive(Default)]
pub(crate) struct Origin<'a> {
    pub entries: Vec<&'a Entry>,
    /// For a name whose entries cannot be told from others, the files that had it.
    pub(super) rivals: BTreeMap<&'a str, &'a [&'a str]>,
}

pub(crate) struct Origins<'a> {
    baseline: &'a Baseline,
    /// The old path of each moved file, by its new one.
    old_paths: FxHashMap<&'a str, &'a str>,
    /// What the files that are gone and unpaired hold, by name. They may have been split or joined.
    homeless: FxHashMap<&'a str, Homeless<'a>>,
}

struct Homeless<'a> {
    paths: Vec<&'a str>,
    /// `None` if the files disagree.
    entries: Option<Vec<&'a Entry>>,
}

impl<'a> Origins<'a> {
    pub fn find(
        baseline: &'a Baseline,
        checked: &[CheckedFile<'a>],
        exists: impl Fn(&str) -> bool,
    ) -> Origins<'a> {
        let checked_paths: FxHashSet<&str> = checked.iter().map(|file| file.path).collect();
        let gone = (baseline.files.iter())
            .filter(|(path, _)| !checked_paths.contains(path.as_str()) && !exists(path))
            .map(|(path, entries)| File::new(path, entries.iter().collect()));
        let new = (checked.iter())
            .filter(|file| !baseline.files.contains_key(file.path))
            .map(|file| File::new(file.path, file.entries.clone()));
        let mut pairs = Pairs {
            gone: gone.collect(),
            new: new.collect(),
            old_paths: FxHashMap::default(),
        };
        pairs.pair_by_paths();
        let targets: FxHashSet<&String> = (checked.iter().flat_map(|file| &file.entries))
            .map(|entry| &entry.target)
            .collect();
        pairs.pair_alike(|file| {
            let entries = file
                .entries
                .iter()
                .filter(|it| targets.contains(&it.target));
            Vec::from_iter(entries.map(|&entry| entry.content()))
        });
        pairs.pair_by_paths();
        pairs.pair_unique(|file| Some((file.parts.split_last()?.1.to_vec(), file.names.clone())));
        pairs.pair_unique(|file| Some(file.names.clone()));
        Origins {
            baseline,
            homeless: homeless(&pairs.gone),
            old_paths: pairs.old_paths,
        }
    }

    /// The entries of the one saved file that is this file, if there is one.
    pub fn whole_file(&self, path: &str) -> Option<&'a [Entry]> {
        let path = self.old_paths.get(path).copied().unwrap_or(path);
        self.baseline.files.get(path).map(Vec::as_slice)
    }

    pub fn of<'b>(&'b self, file: &CheckedFile<'b>) -> Origin<'b> {
        let mut origin = Origin {
            entries: self.whole_file(file.path).into_iter().flatten().collect(),
            ..Origin::default()
        };
        if self.baseline.files.contains_key(file.path) {
            return origin;
        }
        for name in names(&file.entries).difference(&names(&origin.entries)) {
            match self.homeless.get_key_value(name) {
                Some((
                    _,
                    Homeless {
                        entries: Some(entries),
                        ..
                    },
                )) => origin.entries.extend(entries),
                Some((name, Homeless { paths, .. })) => drop(origin.rivals.insert(name, paths)),
                None => {}
            }
        }
        origin
    }
}

fn names<'a>(entries: &[&'a Entry]) -> BTreeSet<&'a str> {
    entries.iter().map(|entry| entry.name.as_str()).collect()
}

fn homeless<'a>(files: &[File<'a>]) -> FxHashMap<&'a str, Homeless<'a>> {
    let mut homeless: FxHashMap<&str, Homeless> = FxHashMap::default();
    for file in files {
        let mut by_name: BTreeMap<&str, Vec<&Entry>> = BTreeMap::new();
        for &entry in file.entries.iter().filter(|entry| !entry.name.is_empty()) {
            by_name.entry(&entry.name).or_default().push(entry);
        }
        for (name, entries) in by_name {
            let known = homeless.entry(name).or_insert_with(|| Homeless {
                paths: Vec::new(),
                entries: Some(entries.clone()),
            });
            known.paths.push(file.path);
            let content = |entry: &&'a Entry| entry.content();
            known
                .entries
                .take_if(|known| !known.iter().map(content).eq(entries.iter().map(content)));
        }
    }
    homeless
}

struct File<'a> {
    path: &'a str,
    parts: Vec<&'a str>,
    entries: Vec<&'a Entry>,
    names: BTreeSet<&'a str>,
}

impl<'a> File<'a> {
    fn new(path: &'a str, mut entries: Vec<&'a Entry>) -> File<'a> {
        entries.sort_by_key(|entry| &entry.target);
        File {
            path,
            parts: path.split('/').collect(),
            names: names(&entries),
            entries,
        }
    }
}

struct Pairs<'a> {
    gone: Vec<File<'a>>,
    new: Vec<File<'a>>,
    old_paths: FxHashMap<&'a str, &'a str>,
}

impl<'a> Pairs<'a> {
    /// First the paths that differ in one folder's name, then those with the longest common end.
    fn pair_by_paths(&mut self) {
        let longest = self.new.iter().map(|file| file.parts.len()).max();
        let longest = longest.unwrap_or(0).min(MOST_PARTS);
        for renamed in 0..longest {
            self.pair_unique(|file| {
                let after = file
                    .parts
                    .get(renamed + 1..)
                    .filter(|after| !after.is_empty())?;
                Some((file.parts[..renamed].to_vec(), after.to_vec()))
            });
        }
        for length in (1..=longest).rev() {
            self.pair_unique(|file| {
                Some(file.parts[file.parts.len().checked_sub(length)?..].to_vec())
            });
        }
    }

    /// Pairs two files that share a name, and a key that no other file has.
    fn pair_unique<Key: Hash + Eq>(&mut self, key: impl Fn(&File<'a>) -> Option<Key>) {
        self.pair_groups(key, |gone, new| {
            matches!((gone, new), ([gone], [new]) if !gone.names.is_disjoint(&new.names))
        });
    }

    /// Among files with the same figures, it makes no difference which is which. But one more such
    /// file than before may be another file that has changed.
    fn pair_alike<Key: Hash + Eq>(&mut self, content: impl Fn(&File<'a>) -> Key) {
        self.pair_groups(
            |file| Some(content(file)),
            |gone, new| new.len() <= gone.len(),
        );
    }

    fn pair_groups<Key: Hash + Eq>(
        &mut self,
        key: impl Fn(&File<'a>) -> Option<Key>,
        belong_together: impl Fn(&[&File], &[&File]) -> bool,
    ) {
        let mut groups: FxHashMap<Key, [Vec<&File>; 2]> = FxHashMap::default();
        for (side, files) in [&self.gone, &self.new].into_iter().enumerate() {
            for (key, file) in files.iter().filter_map(|file| Some((key(file)?, file))) {
                groups.entry(key).or_default()[side].push(file);
            }
        }
        let mut taken = FxHashSet::default();
        for [gone, new] in groups
            .values()
            .filter(|[gone, new]| belong_together(gone, new))
        {
            for (gone, new) in gone.iter().zip(new) {
                self.old_paths.insert(new.path, gone.path);
                taken.insert(gone.path);
            }
        }
        self.gone.retain(|file| !taken.contains(file.path));
        self.new
            .retain(|file| !self.old_paths.contains_key(file.path));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A file is `PATH:ENTRY,ENTRY`, where an entry is a letter for its name and then its figure.
    fn files(text: &str) -> BTreeMap<String, Vec<Entry>> {
        let entry = |text: &str| Entry {
            name: text[..1].into(),
            figures: [("cycles".into(), text[1..].parse().unwrap())].into(),
            ..Entry::default()
        };
        let files = text.split(' ').map(|file| file.split_once(':').unwrap());
        files
            .map(|(path, entries)| (path.into(), entries.split(',').map(entry).collect()))
            .collect()
    }

    /// The saved figures of each file, in the order of the paths. `?` is a name with rivals.
    fn saved_figures(before: &str, after: &str) -> String {
        let (mut baseline, after) = (Baseline::default(), files(after));
        baseline.files = files(before);
        let checked = after.iter().map(|(path, entries)| CheckedFile {
            path,
            entries: entries.iter().collect(),
        });
        let checked = Vec::from_iter(checked);
        let origins = Origins::find(&baseline, &checked, |path| after.contains_key(path));
        let figures = |file| {
            let origin = origins.of(file);
            let figures = origin
                .entries
                .iter()
                .map(|it| it.figures["cycles"].to_string());
            Vec::from_iter(figures.chain(origin.rivals.keys().map(|_| "?".into()))).join(",")
        };
        Vec::from_iter(checked.iter().map(figures)).join(" ")
    }

    #[test]
    fn files_that_share_names_keep_their_own_entries() {
        for (before, after, expected) in [
            ("src/a:k1 src/b:k2", "lib/a:k2 lib/b:k1", "1 2"),
            ("src/k:k1 src/lib/k:k2", "lib/k:k2 lib/lib/k:k2", "1 2"),
            ("a/k:k1 b/k:k2", "deep/er/a/k:k2 deep/er/b/k:k2", "1 2"),
            ("a/k:k1 b/k:k2", "x/k:k2 y/k:k3", "2 1"),
            ("a:k1 b:k2 c:k2", "x:k2 y:k2 z:k5", "2 2 1"),
            ("d/a:k1 e/a:k2", "d/x:k3 e/y:k3", "1 2"),
            ("src/a:k1 src/b:j2", "lib/a:j3 lib/c:k3", "2 1"),
            ("a:j1,k2", "x:j5 y:k5", "1 2"),
            ("a:k1 b:k2", "a:k1 x:k1", "1 2"),
            ("a:k1", "a:k1 x:k2", "1 "),
            ("a:k1 b:k2", "x:k2 y:k2", "? ?"),
        ] {
            assert_eq!(
                saved_figures(before, after),
                expected,
                "{before} to {after}"
            );
        }
    }
}
