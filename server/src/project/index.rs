//! The source files of the project around a document, for finding what its build would find.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::language::is_header;
use super::recent::Recent;
use crate::source::normal_path;

/// A folder that holds one of these is a project's root, unless one above it does too.
const ROOT_FILES: [&str; 9] = [
    "kernel-lens.toml",
    "compile_commands.json",
    "CMakeLists.txt",
    "Makefile",
    "meson.build",
    "configure",
    "Cargo.toml",
    "setup.py",
    "pyproject.toml",
];
/// A walk ends after this many entries, so that a huge tree costs a moment and no more.
const MOST_ENTRIES: usize = 60_000;
/// A compiler tries every folder for every header.
const MOST_HEADER_FOLDERS: usize = 600;

pub(crate) struct Project {
    document: PathBuf,
    pub root: PathBuf,
    files: Arc<Vec<PathBuf>>,
}

impl Project {
    /// It walks the project's folders, so it blocks. `workspace` is the user's working folder.
    pub fn around(document: &Path, workspace: Option<&Path>) -> Project {
        static LISTINGS: Recent<Arc<Vec<PathBuf>>> = Recent::new(5, 8);
        let document = normal_path(document);
        let (root, depth) = match root(&document, workspace) {
            Some(root) => (root, None),
            None => (document.parent().unwrap_or(&document), Some(1)),
        };
        Project {
            files: LISTINGS.get(root, |root| list(root, depth).into()),
            root: root.to_owned(),
            document: document.clone(),
        }
    }

    /// Only the files beside the document and in the folder above, which takes no walk.
    pub fn beside(document: &Path, workspace: Option<&Path>) -> Project {
        let document = normal_path(document);
        let own = document.parent().unwrap_or(&document);
        let root = root(&document, workspace).unwrap_or(own);
        let folders = own.ancestors().take(2).filter(|it| it.starts_with(root));
        Project {
            files: Arc::new(folders.flat_map(|it| list(it, Some(1))).collect()),
            root: root.to_owned(),
            document: document.clone(),
        }
    }

    /// The other files that pass a test, those nearest to the document first.
    pub fn files(&self, passes: impl Fn(&Path) -> bool) -> Vec<&Path> {
        let others = self.files.iter().map(PathBuf::as_path);
        let mut files =
            Vec::from_iter(others.filter(|path| *path != self.document && passes(path)));
        files
            .sort_by_cached_key(|path| (relative_path(&self.document, path).iter().count(), *path));
        files
    }

    /// The folders that hold headers. Those above the document come first, then those named
    /// `include`, and then the rest, the nearest first.
    pub fn header_folders(&self) -> Vec<PathBuf> {
        let mut seen = HashSet::new();
        let folders = self.files(is_header).into_iter().flat_map(|header| {
            let named = header
                .ancestors()
                .find(|folder| folder.ends_with("include"));
            header.parent().into_iter().chain(named)
        });
        let mut folders = Vec::from_iter(folders.filter(|folder| seen.insert(*folder)));
        folders.sort_by_key(|it| (!self.document.starts_with(it), !it.ends_with("include")));
        folders.truncate(MOST_HEADER_FOLDERS);
        folders.into_iter().map(Path::to_owned).collect()
    }

    /// The include folders under which a name such as `a/b.h` would be found, the nearest first.
    pub fn folders_with(&self, name: &Path) -> Vec<PathBuf> {
        let files = self.files(|path| path.ends_with(name)).into_iter();
        let folders = files.filter_map(|path| path.ancestors().nth(name.iter().count()));
        folders.map(Path::to_owned).collect()
    }
}

/// The way to `path` from the folder of `file`.
pub(crate) fn relative_path(file: &Path, path: &Path) -> PathBuf {
    let (file, path) = (normal_path(file), normal_path(path));
    let folder = file.parent().unwrap_or(&file);
    let shared = folder.iter().zip(&path).take_while(|(a, b)| a == b).count();
    let up = folder.iter().skip(shared).map(|_| "..".as_ref());
    let relative: PathBuf = up.chain(path.iter().skip(shared)).collect();
    if relative.as_os_str().is_empty() {
        ".".into()
    } else {
        relative
    }
}

/// The home folder, the temporary folder and those above them are no projects, whatever they hold.
fn root<'a>(document: &'a Path, workspace: Option<&Path>) -> Option<&'a Path> {
    let shared = [dirs::home_dir(), Some(std::env::temp_dir())];
    let is_shared = |folder: &Path| shared.iter().flatten().any(|it| it.starts_with(folder));
    let folders = || {
        document
            .ancestors()
            .skip(1)
            .take_while(|folder| !is_shared(folder))
    };
    let has_build_file = |folder: &&Path| ROOT_FILES.iter().any(|name| folder.join(name).exists());
    (folders().find(|folder| folder.join(".git").exists()))
        .or_else(|| folders().filter(has_build_file).last())
        .or_else(|| folders().find(|folder| Some(*folder) == workspace))
}

/// Ignored files count too, as builds generate headers.
fn list(root: &Path, depth: Option<usize>) -> Vec<PathBuf> {
    let walk = ignore::WalkBuilder::new(root)
        .standard_filters(false)
        .hidden(true)
        .max_depth(depth)
        .filter_entry(|entry| entry.file_name() != "node_modules")
        .build();
    let entries = walk.take(MOST_ENTRIES).flatten();
    let files = entries.filter(|entry| entry.file_type().is_some_and(|kind| !kind.is_dir()));
    files.map(ignore::DirEntry::into_path).collect()
}
