//! Matching a profile's paths, which may be another machine's, with local files by their ends.

use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::source::{Disk, real_path};

/// Files that are copied or checked out together get times that are this close, in any order.
const COPYING_TIME: Duration = Duration::from_secs(5);

/// The parts of a path of any system, without `.` and `..`.
fn parts(path: &str) -> Vec<&str> {
    let mut parts = Vec::new();
    for part in path.split(['/', '\\']) {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    parts
}

pub(crate) fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

fn shared_end(one: &[&str], other: &[&str]) -> usize {
    one.iter()
        .rev()
        .zip(other.iter().rev())
        .take_while(|(one, other)| one == other)
        .count()
}

/// The local file that ends most like a recorded path, in any folder above `near`.
pub(crate) fn local_file(recorded: &str, near: &Path) -> Option<PathBuf> {
    local_file_sharing(&parts(recorded), near, 1)
}

fn local_file_sharing(recorded: &[&str], near: &Path, least_parts: usize) -> Option<PathBuf> {
    let ends = (least_parts..=recorded.len())
        .rev()
        .map(|length| recorded[recorded.len() - length..].join("/"));
    let mut candidates = ends.flat_map(|end| {
        near.ancestors()
            .skip(1)
            .map(move |folder| folder.join(&end))
    });
    candidates.find(|candidate| candidate.is_file())
}

/// Whether a file was changed after a profile was written.
pub(crate) fn is_newer(path: &Path, profile_path: &Path) -> bool {
    let [changed, recorded] =
        [path, profile_path].map(|path| path.metadata().and_then(|it| it.modified()));
    changed.is_ok_and(|changed| recorded.is_ok_and(|recorded| changed > recorded + COPYING_TIME))
}

/// The recorded paths that could each be the document, and that are not one file.
pub(crate) struct Rivals(pub Vec<String>);

/// The indexes of the recorded paths that are the document. One file can be spelled in several ways.
pub(crate) fn matching(recorded: &[&str], document: &Path) -> Result<Vec<usize>, Rivals> {
    let real = real_path(document);
    let spellings = [document, &real].map(Path::to_string_lossy);
    let spellings = spellings.each_ref().map(|path| parts(path));
    let mut candidates = Vec::new();
    for (index, path) in recorded.iter().enumerate() {
        if !spellings
            .iter()
            .any(|own| own.last() == Some(&file_name(path)))
        {
            continue;
        }
        let theirs = parts(path);
        let shared = spellings
            .iter()
            .map(|own| shared_end(own, &theirs))
            .max()
            .unwrap_or(0);
        // `a/util.c` is not `b/util.c` if there is such a file here too, unless that is a copy.
        match local_file_sharing(&theirs, document, shared + 1) {
            Some(other) if real_path(&other) == real => {
                candidates.push((usize::MAX, index, theirs))
            }
            Some(other) if Disk::read_bytes(&other).ok() != Disk::read_bytes(document).ok() => {}
            _ => candidates.push((shared, index, theirs)),
        }
    }
    let Some((best, _, longest)) = candidates
        .iter()
        .max_by_key(|it| (it.0, it.2.len()))
        .cloned()
    else {
        return Ok(Vec::new());
    };
    let is_same_file =
        |shared: usize, theirs: &[&str]| shared == usize::MAX || longest.ends_with(theirs);
    candidates.retain(|(shared, _, theirs)| *shared == best || is_same_file(*shared, theirs));
    match candidates
        .iter()
        .all(|(shared, _, theirs)| is_same_file(*shared, theirs))
    {
        true => Ok(candidates.iter().map(|it| it.1).collect()),
        false => Err(Rivals(
            candidates.iter().map(|it| recorded[it.1].into()).collect(),
        )),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_longest_common_end_wins_unless_another_file_has_a_longer_one() {
        let folder = tempfile::tempdir().unwrap();
        for name in ["a", "b"] {
            std::fs::create_dir(folder.path().join(name)).unwrap();
            std::fs::write(folder.path().join(name).join("util.c"), name).unwrap();
        }
        let found = |recorded: &[&str]| matching(recorded, &folder.path().join("b/util.c")).ok();
        assert_eq!(
            found(&["/ci/a/util.c", "/ci/x/../b/util.c", "/ci/b/other.c"]),
            Some(vec![1])
        );
        assert_eq!(
            found(&[r"C:\work\b\util.c", "./util.c", "/x/util.c"]),
            Some(vec![0, 1])
        );
        assert_eq!(found(&["/ci/util.c", "/ci/my_util.c"]), Some(vec![0]));
        assert_eq!(found(&["/ci/a/util.c"]), Some(vec![]));
        assert_eq!(found(&["/x/util.c", "/y/util.c"]), None);
    }
}
