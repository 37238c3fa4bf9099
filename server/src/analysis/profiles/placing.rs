//! Finding a document's lines in a profile, by its path or by the text that the profile quotes.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;
use similar::{Algorithm, DiffTag};

use crate::analysis::{ProfileIssue, Snapshot};
use crate::gpu::base_name;
use crate::profile::paths::{self, Rivals};
use crate::profile::{self, Counts, Profile, ProfiledFile, Tool};
use crate::source::{Disk, Files, Line, Text};
use crate::toolchain::Cancel;

const MOST_NAMED_FILES: usize = 3;

pub(super) type Lines = BTreeMap<Line, Counts>;

/// A profile, and its counts on one text of the document.
#[derive(Clone)]
pub(crate) struct Placement {
    pub(super) path: PathBuf,
    pub(super) profile: Arc<Profile>,
    pub(super) text: Text,
    pub(super) lines: Arc<Lines>,
    /// Even this text is not what was recorded.
    pub(super) is_stale: bool,
}

/// It blocks, and gives `None` only when cancelled.
pub(super) fn place(
    path: &Path,
    snapshot: &Snapshot,
    cancel: &Cancel,
) -> Option<Result<Placement, ProfileIssue>> {
    let with_sources = |profile: Arc<Profile>| match profile.tool {
        Tool::GpgpuSim => profile::with_source_lines(&profile, path, &snapshot.path).map(Arc::new),
        _ => Ok(profile),
    };
    let loaded = profile::load(path, cancel)?.and_then(with_sources);
    Some(
        loaded
            .map_err(ProfileIssue::Unreadable)
            .and_then(|profile| on_saved_text(path, profile, snapshot)),
    )
}

fn on_saved_text(
    path: &Path,
    profile: Arc<Profile>,
    snapshot: &Snapshot,
) -> Result<Placement, ProfileIssue> {
    // Unsaved edits cannot have been built.
    let saved = snapshot
        .options
        .interactive
        .then(|| Disk.read(&snapshot.path).ok());
    let text = saved.flatten().unwrap_or_else(|| snapshot.text.clone());
    let files = files_of(&profile, &snapshot.path)?;
    let mut lines = Lines::new();
    let mut is_stale = paths::is_newer(&snapshot.path, path);
    for file in &files {
        let mut moved = None;
        if !file.texts.is_empty() {
            let (found, is_same_code) = find_texts(file, &text);
            (moved, is_stale) = (Some(found), !is_same_code);
        }
        for (&line, counts) in &file.lines {
            match moved
                .as_ref()
                .and_then(|moved| moved.get(&line))
                .unwrap_or(&line)
            {
                &line if line <= text.last_line() => lines.entry(line).or_default().add(counts),
                _ => is_stale = true,
            }
        }
    }
    if files.is_empty() {
        lines = quoted_lines(&profile, &text);
    }
    Ok(Placement {
        path: path.into(),
        profile,
        text,
        lines: Arc::new(lines),
        is_stale,
    })
}

pub(super) fn files_of<'a>(
    profile: &'a Profile,
    path: &Path,
) -> Result<Vec<&'a ProfiledFile>, ProfileIssue> {
    let recorded = Vec::from_iter(profile.files.iter().map(|file| file.path.as_str()));
    let indexes = paths::matching(&recorded, path)
        .map_err(|Rivals(paths)| ProfileIssue::SeveralMatches(paths))?;
    Ok(indexes
        .into_iter()
        .map(|index| &profile.files[index])
        .collect())
}

/// Where each recorded line is now, and whether all of them still read the same. A line that is gone
/// keeps its distance from the last one that was found.
fn find_texts(file: &ProfiledFile, text: &Text) -> (FxHashMap<Line, Line>, bool) {
    if file
        .texts
        .iter()
        .all(|(&line, recorded)| text.line(line).trim() == recorded)
    {
        return (FxHashMap::default(), true);
    }
    let (old_lines, old): (Vec<Line>, Vec<&str>) = file
        .texts
        .iter()
        .map(|(&line, text)| (line, text.as_str()))
        .unzip();
    let new = Vec::from_iter(text.lines().map(str::trim));
    let (mut found, mut is_same_code, mut anchor) =
        (FxHashMap::default(), true, (Line::FIRST, Line::FIRST));
    for step in similar::capture_diff_slices(Algorithm::Myers, &old, &new) {
        for (offset, &line) in (0..).zip(&old_lines[step.old_range()]) {
            match step.tag() {
                DiffTag::Equal => {
                    anchor = (
                        line,
                        Line::from_index(step.new_range().start as u32).down(offset),
                    )
                }
                _ => is_same_code = false,
            }
            found.insert(line, anchor.1.down(line.lines_below(anchor.0)));
        }
    }
    (found, is_same_code)
}

/// `perf annotate` names no file, so a quoted line counts in a text that has its function's name.
fn quoted_lines(profile: &Profile, text: &Text) -> Lines {
    let mut functions = profile
        .functions
        .iter()
        .filter(|it| !it.quotes.is_empty())
        .peekable();
    let (mut lines, mut by_text) = (Lines::new(), FxHashMap::<&str, Vec<Line>>::default());
    for (line, text) in text.numbered_lines().filter(|_| functions.peek().is_some()) {
        by_text.entry(text.trim()).or_default().push(line);
    }
    for function in functions {
        // A compiler names its copies of a function as in `dot.constprop.0`.
        let name = base_name(&function.name)
            .split('.')
            .next()
            .unwrap_or_default();
        let is_word_byte = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
        let is_word = |&(at, _): &(usize, &str)| {
            let around = [
                text.as_bytes()[..at].last(),
                text.as_bytes().get(at + name.len()),
            ];
            !around.into_iter().flatten().any(is_word_byte)
        };
        let Some((at, _)) = text.match_indices(name).find(is_word) else {
            continue;
        };
        for quote in &function.quotes {
            let near = quote.near.unwrap_or(text.position(at).line);
            let candidates = by_text.get(quote.text.as_str()).into_iter().flatten();
            // A bare brace could be of any file, unless its number agrees too.
            let is_telling = |line: &&Line| quote.text.len() > 2 || Some(**line) == quote.near;
            let distance =
                |line: &&Line| (quote.near.is_none() && **line < near, line.distance(near));
            if let Some(&line) = candidates.filter(is_telling).min_by_key(distance) {
                lines.entry(line).or_default().add(&quote.counts);
            }
        }
    }
    lines
}

pub(super) fn no_match(profile: &Profile, path: &Path) -> ProfileIssue {
    let weight = |file: &&ProfiledFile| {
        file.lines
            .values()
            .map(|counts| profile.share(counts))
            .sum::<f64>()
    };
    let files = profile
        .files
        .iter()
        .filter(|file| !file.path.is_empty() && Path::new(&file.path) != path);
    let mut files = Vec::from_iter(files.map(|file| (weight(&file), &file.path)));
    files.sort_by(|one, other| other.0.total_cmp(&one.0));
    ProfileIssue::NoMatch {
        gap: profile.gap.clone(),
        files: files
            .iter()
            .take(MOST_NAMED_FILES)
            .map(|it| it.1.clone())
            .collect(),
    }
}
