//! Chooses among a project's headers of one name. Hand-written projects have one for each platform.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use super::index::Project;
use crate::asm::Isa;
use crate::asm::reader::isa_named_by;

/// A header in such a folder is for another platform or another project, unless the document is
/// in that folder too.
const FOREIGN_FOLDERS: &str = "i386 i486 i586 i686 ia32 x32 win32 win64 windows msvc darwin mach \
    hurd test tests examples";

/// Gives the folder from which `#include "name"` finds the likeliest file: a folder above the
/// document, else one that is named after its ISA, else the nearest.
pub(crate) fn folder_of_header(
    project: &Project,
    name: &Path,
    document: &Path,
    isa: Isa,
) -> Option<PathBuf> {
    // A loose file has no project, but may still lie near the usual folders.
    let near = document.ancestors().skip(1).take(3);
    let usual = near.flat_map(|folder| ["include", "inc"].map(|it| folder.join(it)));
    let usual = usual.filter(|folder| folder.join(name).is_file());
    let candidates = project.folders_with(name).into_iter().chain(usual);
    let ranked = candidates.filter_map(|folder| Some((rank(&folder, document, isa)?, folder)));
    Some(ranked.min()?.1)
}

/// A lower rank is better. A folder for another platform has none.
fn rank(folder: &Path, document: &Path, isa: Isa) -> Option<impl Ord + use<>> {
    let shared = folder
        .iter()
        .zip(document)
        .take_while(|(a, b)| a == b)
        .count();
    let own: Vec<&str> = folder
        .iter()
        .skip(shared)
        .filter_map(|it| it.to_str())
        .collect();
    let is_foreign = |name: &&str| match isa_named_by(name) {
        // Both of Arm's ISAs often share one folder.
        Some(named) => named != Ok(isa) && !(*name == "arm" && isa == Isa::Aarch64),
        None => FOREIGN_FOLDERS
            .split_whitespace()
            .any(|it| it.eq_ignore_ascii_case(name)),
    };
    let is_for_isa = own.iter().any(|name| isa_named_by(name).is_some());
    (!own.iter().any(is_foreign)).then_some((
        !own.is_empty(),
        !is_for_isa,
        Reverse(shared),
        own.len(),
    ))
}
