//! Finds the assembly file that includes another. A *fragment* makes sense only in such a file.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::includer::summary;
use super::recent::Recent;
use crate::source::{Line, normal_path};

/// No more than this much of a folder is read, as this runs while the user types.
const MOST_FILES: usize = 600;
const LARGEST_FILE: u64 = 1 << 20;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Includer {
    pub path: PathBuf,
    /// The line of the include.
    pub line: Line,
}

/// For each included file, its includers in the order of their names.
type IncludersByFile = FxHashMap<PathBuf, Vec<Includer>>;

/// Looks beside the file and in the folder above.
pub(crate) fn includers_of(file: &Path) -> Vec<Includer> {
    static FOLDERS: Recent<Arc<IncludersByFile>> = Recent::new(5, 8);
    if !may_be_included(file) || !file.is_file() {
        return Vec::new();
    }
    let file = normal_path(file);
    let folders = file.ancestors().skip(1).take(2);
    let in_folder = |folder| FOLDERS.get(folder, scan).get(&file).cloned();
    let mut includers: Vec<Includer> = folders.filter_map(in_folder).flatten().collect();
    includers.dedup_by(|later, first| later.path == first.path);
    includers
}

/// Compilers write `.s` files, which stand alone.
fn may_be_included(file: &Path) -> bool {
    is_hand_written(file) || super::language::is_header(file)
}

fn is_hand_written(file: &Path) -> bool {
    let extension = file.extension().and_then(|it| it.to_str());
    matches!(extension, Some("S" | "sx" | "asm" | "ASM" | "nasm"))
}

fn scan(folder: &Path) -> Arc<IncludersByFile> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let mut paths: Vec<PathBuf> = entries
        .map(|it| it.path())
        .filter(|it| is_hand_written(it))
        .collect();
    paths.sort();
    paths.truncate(MOST_FILES);
    let mut includers = IncludersByFile::default();
    for path in paths {
        let is_small = path.metadata().is_ok_and(|it| it.len() <= LARGEST_FILE);
        let Some(summary) = is_small.then(|| summary(&path)).flatten() else {
            continue;
        };
        for &(line, ref name) in &summary.included_names {
            // Projects name their includes from the file's folder, or from a source root above it.
            let mut candidates = folder
                .ancestors()
                .take(4)
                .map(|it| normal_path(&it.join(name)));
            if let Some(included) = candidates.find(|it| it.is_file()).filter(|it| *it != path) {
                let path = path.clone();
                includers
                    .entry(included)
                    .or_default()
                    .push(Includer { path, line });
            }
        }
    }
    includers.into()
}
