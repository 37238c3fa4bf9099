//! Paths as they are stored in files that are kept in a repository.

use std::path::{Path, PathBuf};

use anyhow::Result;

/// The absolute folder of a file that need not exist.
pub(in crate::cli) fn folder_of(path: &Path) -> Result<PathBuf> {
    let mut folder = std::path::absolute(path)?;
    folder.pop();
    Ok(folder.canonicalize().unwrap_or(folder))
}

/// The way from a folder to a path, for a file that is kept in a repository.
pub(in crate::cli) fn relative(path: &Path, folder: &Path) -> Result<String> {
    let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    let shared = path
        .components()
        .zip(folder.components())
        .take_while(|(one, other)| one == other)
        .count();
    let up = folder
        .components()
        .skip(shared)
        .map(|_| std::path::Component::ParentDir);
    let way: PathBuf = up.chain(path.components().skip(shared)).collect();
    Ok(if way == Path::new("") {
        ".".into()
    } else {
        way.display().to_string()
    })
}
