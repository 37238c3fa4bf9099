//! The hottest lines of a whole recording, as far as their files are here.

use std::path::PathBuf;

use super::placing::files_of;
use crate::analysis::{FileProfile, Snapshot};
use crate::profile::{Counts, paths};
use crate::source::Line;

pub(crate) struct HotLine<'a> {
    pub path: PathBuf,
    pub line: Line,
    pub text: String,
    pub counts: &'a Counts,
}

/// The document's own lines are where its edits have moved them. It asks the file system for others.
pub(crate) fn hottest_lines<'a>(
    profile: &'a FileProfile,
    snapshot: &Snapshot,
    most: usize,
) -> Vec<HotLine<'a>> {
    let whole = &profile.whole;
    let own_files = files_of(whole, &snapshot.path).unwrap_or_default();
    let others = whole
        .files
        .iter()
        .filter(|file| !own_files.iter().any(|own| own.path == file.path));
    let others = others.filter(|file| profile.path != file.path);
    let others = others.flat_map(|file| {
        file.lines
            .iter()
            .map(|line| (Some(file.path.as_str()), line))
    });
    let mut lines = Vec::from_iter(profile.lines.iter().map(|line| (None, line)).chain(others));
    lines.sort_by(|(_, one), (_, other)| whole.share(other.1).total_cmp(&whole.share(one.1)));

    let mut local_files = rustc_hash::FxHashMap::default();
    let mut local_file = |recorded: Option<&'a str>| {
        let find = || {
            let Some(recorded) = recorded else {
                return Some((snapshot.path.clone(), snapshot.text.clone()));
            };
            let path = paths::local_file(recorded, &snapshot.path)?;
            let is_it = files_of(whole, &path)
                .ok()?
                .iter()
                .any(|file| file.path == recorded);
            let text = snapshot.files.read(&path).ok().filter(|_| is_it)?;
            Some((path, text))
        };
        local_files.entry(recorded).or_insert_with(find).clone()
    };
    let hot_line = |(recorded, (&line, counts))| {
        let (path, text) = local_file(recorded)?;
        Some(HotLine {
            path,
            line,
            text: text.line(line).trim().into(),
            counts,
        })
    };
    let counted = lines
        .into_iter()
        .take_while(|(_, (_, counts))| whole.share(counts) > 0.0);
    counted.filter_map(hot_line).take(most).collect()
}
