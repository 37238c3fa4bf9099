//! Comparing paths that are spelled in different ways.

use std::path::{Component, Path, PathBuf};

/// One name for a file however it is reached, whether or not it exists.
pub(crate) fn real_path(path: &Path) -> PathBuf {
    let in_real_folder = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
    let real = path.canonicalize().ok().or_else(in_real_folder);
    real.unwrap_or_else(|| normal_path(path))
}

/// A path without `.` and `..`. It does not ask the file system, so it follows no link.
pub(crate) fn normal_path(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        match component {
            Component::ParentDir => drop(normal.pop()),
            _ => normal.push(component),
        }
    }
    normal
}
