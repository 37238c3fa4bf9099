//! The sources of the modules that a file of Fortran uses, for a project that has not been built.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use regex::Regex;

use super::index::Project;
use super::language::NativeLanguage;
use crate::source::{Disk, Files};
use crate::toolchain::ByStamp;

/// Only this many of the nearest files are read.
const MOST_FILES: usize = 3000;
/// Each takes a run of the compiler.
const MOST_MODULES: usize = 200;

/// The names are in lower case.
#[derive(Default)]
struct Names {
    defined: Vec<String>,
    used: Vec<String>,
}

/// Gives each source after those whose modules it uses. Of two with one name, the nearer counts.
pub(crate) fn modules_used_by(text: &str, project: &Project) -> Vec<PathBuf> {
    static NAMES: LazyLock<ByStamp<Arc<Names>>> = LazyLock::new(|| ByStamp::new(2 * MOST_FILES));
    let files =
        project.files(|path| NativeLanguage::of_path(path) == Some(NativeLanguage::Fortran));
    let mut search = Search::default();
    for path in files.into_iter().take(MOST_FILES) {
        let read = || Arc::new(Names::of(&Disk.read(path).unwrap_or_default()));
        let names = NAMES.get(path, read).unwrap_or_default();
        for name in &names.defined {
            (search.sources.entry(name.clone())).or_insert((path, names.clone()));
        }
    }
    search.add_used(&Names::of(text));
    search.order
}

#[derive(Default)]
struct Search<'a> {
    sources: HashMap<String, (&'a Path, Arc<Names>)>,
    seen: HashSet<&'a Path>,
    order: Vec<PathBuf>,
}

impl Search<'_> {
    fn add_used(&mut self, user: &Names) {
        for name in user.used.iter().filter(|it| !user.defined.contains(it)) {
            if let Some((path, names)) = self.sources.get(name).cloned()
                && self.seen.len() < MOST_MODULES
                && self.seen.insert(path)
            {
                self.add_used(&names);
                self.order.push(path.into());
            }
        }
    }
}

impl Names {
    fn of(text: &str) -> Names {
        static STATEMENT: LazyLock<Regex> = LazyLock::new(|| {
            let defined = r"module[ \t]+(?<defined>\w+)[ \t\r]*(?:$|!|;)";
            let used = r"(?:use(?:[ \t]*(?:,[ \t]*non_intrinsic[ \t]*)?::|[ \t])|submodule[ \t]*\()[ \t]*(?<used>\w+)";
            Regex::new(&format!(r"(?im)^[ \t]*(?:{defined}|{used})")).expect("the pattern is valid")
        });
        let mut names = Names::default();
        for found in STATEMENT.captures_iter(text) {
            let name = |group| Some(found.name(group)?.as_str().to_lowercase());
            names.defined.extend(name("defined"));
            names.used.extend(name("used"));
        }
        names
    }
}
