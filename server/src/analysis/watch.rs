//! Noticing that a report no longer holds. Editors tell only of files in their workspace, and some
//! tell of none.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::snapshot::Snapshot;
use crate::build::Dependencies;
use crate::toolchain::Stamp;

#[derive(Default)]
pub(crate) struct Watch {
    config_files: Vec<(PathBuf, Option<Stamp>)>,
    /// Those of the results that are shown as current.
    dependencies: Vec<Arc<Dependencies>>,
}

impl Watch {
    pub(super) fn new(snapshot: &Snapshot, dependencies: Vec<Arc<Dependencies>>) -> Watch {
        let stamped = |path: &PathBuf| (path.clone(), Stamp::of(path));
        let profile = snapshot.profile_path().map(Path::to_owned);
        Watch {
            config_files: snapshot
                .config_files
                .iter()
                .chain(&profile)
                .map(stamped)
                .collect(),
            dependencies,
        }
    }

    /// Whether a new file at this path might be included in place of another, or of none.
    pub fn looks_for(&self, path: &Path) -> bool {
        self.dependencies.iter().any(|it| it.looks_for(path))
    }

    /// It asks the file system, so it blocks.
    pub fn sees_change(&self, snapshot: &Snapshot) -> bool {
        let surroundings = snapshot.surroundings();
        (self.config_files.iter()).any(|(path, stamp)| Stamp::of(path) != *stamp)
            || !self.dependencies.iter().all(|it| it.hold(&surroundings))
    }
}
