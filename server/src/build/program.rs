//! What a back end compiles. It holds its texts, so later edits do not reach a running job.

use crate::source::Text;
use std::path::{Component, Path, PathBuf};

use crate::project::Language;

#[derive(Clone, Debug)]
pub(crate) struct Program {
    /// Absolute. The file need not exist.
    pub path: PathBuf,
    pub text: Text,
    /// These stand in for the files on disk.
    pub headers: Vec<Header>,
    pub options: ProgramOptions,
}

#[derive(Clone, Debug)]
pub(crate) struct Header {
    pub path: PathBuf,
    /// The same for every path that leads to one file, which `#pragma once` must see as one.
    pub identity: PathBuf,
    pub text: Text,
}

#[derive(Clone, Debug, Hash)]
pub(crate) struct ProgramOptions {
    pub language: Language,
    pub defines: Vec<String>,
    pub includes: Vec<PathBuf>,
    pub flags: Vec<String>,
    pub preludes: Vec<PathBuf>,
    pub opencl_version: String,
    pub work_group_size: Option<u32>,
    pub wave_size: Option<u32>,
    /// The build is to be run, so its `executable` is wanted.
    pub keeps_executable: bool,
}

impl ProgramOptions {
    /// The user's defines, include folders and flags, one argument each.
    pub fn arguments(&self) -> Vec<String> {
        let defines = self.defines.iter().map(|define| format!("-D{define}"));
        let includes = self.includes.iter();
        defines
            .chain(includes.map(|folder| format!("-I{}", folder.display())))
            .chain(self.flags.iter().cloned())
            .collect()
    }
}

/// The files of `-include` flags.
pub(crate) fn forced_includes(flags: &[String]) -> impl Iterator<Item = &Path> {
    let pairs = flags.windows(2).filter(|pair| pair[0] == "-include");
    pairs.map(|pair| Path::new(&pair[1]))
}

/// A path without `.` and `..`, as clang's overlay compares them.
pub(crate) fn normal(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        match component {
            Component::ParentDir => drop(normal.pop()),
            _ => normal.push(component),
        }
    }
    normal
}
