//! Copies of a program's files in a run's folder.

use std::path::Path;

use crate::toolchain::RunError;

/// For a file below a run's folder.
pub(super) fn write_with_folders(path: &Path, text: &str) -> Result<(), RunError> {
    std::fs::create_dir_all(path.parent().unwrap_or(path))
        .and_then(|()| std::fs::write(path, text))
        .map_err(|error| RunError::Failed(format!("cannot write a temporary file: {error}")))
}
