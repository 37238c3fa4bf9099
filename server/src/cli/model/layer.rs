//! Keeping a layer that a command made among the user's models.

use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::cli::files;

/// An earlier layer that differs is kept beside it. Gives the lines that say what was written.
pub(super) fn keep(path: Option<PathBuf>, text: &str) -> Result<String> {
    let path = path.context("there is no home folder to keep the model in; set XDG_CONFIG_HOME")?;
    let folder = files::folder_of(&path)?;
    std::fs::create_dir_all(&folder)
        .with_context(|| format!("cannot create {}", folder.display()))?;
    let backup = files::Destination::at(&path)?.write_with_backup(text)?;
    let moved = backup.map(|it| format!("The model that was there is now {}\n", it.display()));
    Ok(format!(
        "Wrote {}\n{}",
        path.display(),
        moved.unwrap_or_default()
    ))
}
