//! Carries counts from lines of PTX to the source lines that the PTX was compiled from.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::FxHashMap;

use super::builder::Builder;
use super::gpgpu_sim::UNNAMED_PTX;
use super::paths;
use super::problem::{Gap, Result};
use super::recorded::{Profile, ProfiledFile};
use crate::source::{Disk, Files, Line, Text, real_path};

/// GPGPU-Sim writes its statistics under this name, and they name the PTX that its log does not.
const STATISTICS_FILE: &str = "gpgpu_inst_stats.txt";

/// A simulator's profile with counts on the sources too. The PTX is looked for beside the profile,
/// and then beside the document that the counts are wanted for.
pub(crate) fn with_source_lines(
    profile: &Profile,
    profile_path: &Path,
    document: &Path,
) -> Result<Profile> {
    let folders = [profile_path, document].map(|path| path.parent().unwrap_or(path));
    let mut builder = Builder::adding_to(profile.clone());
    for file in &profile.files {
        let found = match file.path.as_str() {
            UNNAMED_PTX => ptx_of_log(&folders, document),
            path => ptx_named(path, &folders).ok_or(Gap::MissingPtx(Some(path.into()))),
        };
        match found {
            Ok(path) => fold(file, &path, &mut builder)?,
            Err(gap) => builder.set_gap(gap),
        }
    }
    builder.finish()
}

fn ptx_named(path: &str, folders: &[&Path]) -> Option<PathBuf> {
    let name = paths::file_name(path);
    let candidates = folders
        .iter()
        .flat_map(|folder| [folder.join(path), folder.join(name)]);
    candidates.into_iter().find(|candidate| candidate.is_file())
}

fn ptx_of_log(folders: &[&Path], document: &Path) -> std::result::Result<PathBuf, Gap> {
    let is_ptx = |path: &Path| {
        path.extension()
            .is_some_and(|it| it.eq_ignore_ascii_case("ptx"))
    };
    if is_ptx(document) {
        return Ok(document.into());
    }
    let statistics = Disk
        .read(&folders[0].join(STATISTICS_FILE))
        .unwrap_or_default();
    let entries = |folder: &&Path| folder.read_dir().into_iter().flatten().flatten();
    let mut candidates = Vec::from_iter(
        folders
            .iter()
            .flat_map(entries)
            .map(|it| real_path(&it.path())),
    );
    candidates.retain(|path| is_ptx(path));
    candidates.sort();
    candidates.dedup();
    let is_named = |path: &PathBuf| {
        statistics.contains(&format!("{} ", paths::file_name(&path.to_string_lossy())))
    };
    if candidates.iter().any(is_named) {
        candidates.retain(is_named);
    }
    match candidates.as_slice() {
        [] => Err(Gap::MissingPtx(None)),
        [only] => Ok(only.clone()),
        _ => Err(Gap::SeveralPtxFiles),
    }
}

fn fold(file: &ProfiledFile, ptx_path: &Path, builder: &mut Builder) -> Result<()> {
    let text = Disk.read(ptx_path)?;
    let table = LineTable::of(&text);
    if table.files.is_empty() {
        builder.set_gap(Gap::NoLineTable(Some(ptx_path.into())));
    }
    let own_path = ptx_path.to_string_lossy();
    for (&line, counts) in &file.lines {
        let own = (file.path == UNNAMED_PTX).then_some((&*own_path, line));
        builder.add_to_lines(own.into_iter().chain(table.inline_stack(line)), counts)?;
    }
    Ok(())
}

/// A file's number, a line and a column, as `.loc` gives them.
type Place = [u32; 3];

#[derive(Default)]
struct LineTable<'a> {
    files: FxHashMap<u32, &'a str>,
    /// Each `.loc` with the line that it stands on, and the earlier one of the call that it is inlined at.
    marks: Vec<(Line, Place, Option<usize>)>,
}

impl<'a> LineTable<'a> {
    fn of(text: &'a Text) -> LineTable<'a> {
        static DIRECTIVE: LazyLock<Regex> = LazyLock::new(|| {
            let pattern = r#"^\s*\.(?:file\s+(\d+)\s+"([^"]*)"|loc\s+(\d+)\s+(\d+)\s+(\d+)(?:.*inlined_at\s+(\d+)\s+(\d+)\s+(\d+))?)"#;
            Regex::new(pattern).expect("the pattern is valid")
        });
        let (mut table, mut latest) = (LineTable::default(), FxHashMap::default());
        for (line, text) in text.numbered_lines() {
            let Some(found) = DIRECTIVE.captures(text) else {
                continue;
            };
            let number = |group| found.get(group)?.as_str().parse::<u32>().ok();
            let place = |first| Some([number(first)?, number(first + 1)?, number(first + 2)?]);
            if let Some((file, name)) = number(1).zip(found.get(2)) {
                table.files.insert(file, name.as_str());
            } else if let Some(own) = place(3) {
                let call = place(6).map(|call| {
                    *latest.entry(call).or_insert_with(|| {
                        table.marks.push((line, call, None));
                        table.marks.len() - 1
                    })
                });
                latest.insert(own, table.marks.len());
                table.marks.push((line, own, call));
            }
        }
        table
    }

    fn inline_stack(&self, line: Line) -> impl Iterator<Item = (&'a str, Line)> {
        let innermost = self
            .marks
            .partition_point(|mark| mark.0 <= line)
            .checked_sub(1);
        let marks = std::iter::successors(innermost, |&mark| self.marks[mark].2);
        marks.filter_map(|mark| {
            let [file, number, _] = self.marks[mark].1;
            Some((*self.files.get(&file)?, Line::from_number(number)?))
        })
    }
}
