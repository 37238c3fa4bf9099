//! A view of the disk in which a program's substitutes stand at their paths, for tools that can
//! only read from disk. It is a tree of links to the real files, so nothing else is copied.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

use super::program::{Program, include_directive};
use crate::source::{Disk, normal_path};
use crate::toolchain::{Run, RunError, link};

const TREE: &str = "mirror";

pub(crate) struct Mirror {
    /// `None` where the disk itself will do.
    root: Option<PathBuf>,
}

impl Mirror {
    pub fn new(program: &Program, run: &Run) -> Result<Mirror, RunError> {
        let has_substitutes = !program.substitutes.is_empty();
        let root = has_substitutes.then(|| run.folder().join(TREE));
        let mirror = Mirror { root };
        if has_substitutes {
            drop(std::fs::remove_dir_all(run.folder().join(TREE)));
            mirror.fill(program).map_err(RunError::no_temporary_file)?;
        }
        Ok(mirror)
    }

    /// A mirror in which the program's own text stands at its path too.
    pub fn with_own_text(program: &Program, run: &Run) -> Result<Mirror, RunError> {
        let (path, mut whole) = (&program.recipe.path, program.clone());
        if !Disk::read_bytes(path).is_ok_and(|saved| saved == program.text.as_bytes()) {
            whole
                .substitutes
                .insert(normal_path(path), program.text.clone());
        }
        Mirror::new(&whole, run)
    }

    /// A source that includes the program's preludes and then the program, from `with_own_text`.
    pub fn including(&self, program: &Program) -> String {
        let files = program
            .recipe
            .files_in_front()
            .chain([program.recipe.root()]);
        files
            .map(|path| include_directive(&self.path(path)))
            .collect()
    }

    /// The path under which a tool sees a real one.
    pub fn path(&self, real: &Path) -> PathBuf {
        match &self.root {
            Some(root) => root.join(normal_path(real).components().skip(1).collect::<PathBuf>()),
            None => real.to_owned(),
        }
    }

    /// A flag as it is, or the path under which a tool sees a flag's value.
    pub fn argument(&self, argument: &str) -> OsString {
        match Path::new(argument) {
            path if path.is_absolute() => self.path(path).into(),
            _ => argument.into(),
        }
    }

    /// A tool's output with the real paths in it.
    pub fn with_real_paths(&self, output: &str) -> String {
        match &self.root {
            Some(root) => output.replace(&*root.to_string_lossy(), ""),
            None => output.to_owned(),
        }
    }

    /// The file that a tool read under this path. `None` for the run's own files.
    pub fn real_file(path: &Path, run: &Run) -> Option<PathBuf> {
        let path = run.folder().join(path);
        match path.strip_prefix(run.folder().join(TREE)) {
            Ok(below) => Some(Path::new("/").join(below)),
            Err(_) => (!path.starts_with(run.folder())).then_some(path),
        }
    }

    /// Each folder that an include may start from is made anew, as `..` would lead out of a link.
    fn fill(&self, program: &Program) -> io::Result<()> {
        let recipe = &program.recipe;
        let files = program
            .substitutes
            .keys()
            .chain(program.included.files.keys());
        let mut starts = recipe.search_folders();
        starts.extend(
            files
                .chain([&recipe.path])
                .flat_map(|file| file.parent())
                .map(Path::to_owned),
        );
        let starts: BTreeSet<PathBuf> = starts.iter().map(|folder| normal_path(folder)).collect();
        let folders: BTreeSet<&Path> = starts.iter().flat_map(|start| start.ancestors()).collect();
        for folder in &folders {
            std::fs::create_dir_all(self.path(folder))?;
        }
        for (path, text) in &program.substitutes {
            std::fs::write(self.path(path), text.as_bytes())?;
        }
        for folder in &folders {
            let entries = folder.read_dir().into_iter().flatten().flatten();
            for path in entries.map(|entry| entry.path()) {
                if !folders.contains(&*path) && !program.substitutes.contains_key(&path) {
                    link(&path, &self.path(&path))?;
                }
            }
        }
        Ok(())
    }
}
