//! Reading and writing a baseline, and finding each checked file's entries in it.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Error, Result};

use super::verdict;
use crate::analysis::Unit;
use crate::analysis::baseline::{Baseline, CheckedFile, Comparison, Entry, Origins};
use crate::cli::files::{Destination, MayReplace};
use crate::cli::output::{self, FileReport};
use crate::cli::{Status, files, inputs};
use crate::source::Text;

pub(super) fn read(path: &Path) -> Result<Baseline> {
    parse(&inputs::read(path)?, path)
}

fn parse(text: &str, path: &Path) -> Result<Baseline> {
    Baseline::parse(text).map_err(Error::msg).with_context(|| {
        format!(
            "{} is no baseline that --save-baseline wrote",
            path.display()
        )
    })
}

/// The file of `--save-baseline`, which must be new or a baseline.
pub(super) fn destination(path: &Path) -> Result<Destination> {
    let destination = Destination::of_flag("--save-baseline", path, MayReplace::Anything)?;
    earlier(&destination.content()?, path)?;
    Ok(destination)
}

/// The baseline that a save adds to.
fn earlier(content: &[u8], path: &Path) -> Result<Baseline> {
    if content.is_empty() {
        return Ok(Baseline::default());
    }
    parse(&Text::decode(content), path)
        .context("--save-baseline will not replace another kind of file; remove it first")
}

/// A checked file's figures, as a baseline would hold them.
struct Current<'a> {
    /// From the baseline's folder.
    path: String,
    entries: Vec<(Entry, &'a Unit)>,
    targets: Vec<&'a String>,
}

impl<'a> Current<'a> {
    fn all(files: &'a [FileReport], folder: &Path) -> Result<Vec<Current<'a>>> {
        let current = |file: &'a FileReport| {
            let path = match Path::new(&file.path) {
                stream if inputs::is_stream(stream) => "-".into(),
                path => files::relative(path, folder)?,
            };
            let units = file.reports.iter().flat_map(|report| &report.units);
            let targets = file.reports.iter().flat_map(|report| &report.targets);
            let targets = BTreeSet::from_iter(targets.chain(units.map(|unit| &unit.target)));
            Ok(Current {
                path,
                entries: file.reports.iter().flat_map(Entry::all_of).collect(),
                targets: targets.into_iter().collect(),
            })
        };
        files.iter().map(current).collect()
    }

    fn checked(&self) -> CheckedFile<'_> {
        CheckedFile {
            path: &self.path,
            entries: self.entries.iter().map(|(entry, _)| entry).collect(),
        }
    }
}

/// Adds the regressions to the files' findings, and tells how many entries were compared.
pub(super) fn compare(
    files: &mut [FileReport],
    saved: &Baseline,
    path: &Path,
    tolerance: f64,
) -> Result<usize> {
    let folder = files::folder_of(path)?;
    let current = Current::all(files, &folder)?;
    let checked = Vec::from_iter(current.iter().map(Current::checked));
    let origins = Origins::find(saved, &checked, |path| folder.join(path).exists());
    let compare = |(now, file): (&Current, &CheckedFile)| {
        let origin = origins.of(file);
        (
            Comparison::new(&origin, &now.entries, &now.targets, tolerance),
            origin.entries.is_empty(),
        )
    };
    let comparisons = Vec::from_iter(current.iter().zip(&checked).map(compare));
    let mut compared = 0;
    for (file, (comparison, is_new)) in files.iter_mut().zip(comparisons) {
        if !verdict::has_figures(file) && Status::of(file.findings()) != Status::Done {
            continue;
        }
        compared += comparison.compared;
        file.reports[0].findings.extend(comparison.findings);
        if !is_new {
            verdict::fail_if_code_is_hidden(file);
        }
    }
    Ok(compared)
}

/// Files and targets that were not checked keep their entries, as long as the file exists.
pub(super) fn save(files: &[FileReport], mut destination: Destination) -> Result<()> {
    let path = destination.path().to_owned();
    let folder = files::folder_of(&path)?;
    let exists = |path: &str| folder.join(path).exists();
    let current = Current::all(files, &folder)?;
    let checked = Vec::from_iter(current.iter().map(Current::checked));
    destination.update(|content| {
        let mut baseline = earlier(&content, &path)?;
        let origins = Origins::find(&baseline, &checked, exists);
        let updated = |now: &Current| {
            let saved = origins.whole_file(&now.path).into_iter().flatten();
            let kept = saved.filter(|old| !now.targets.contains(&&old.target));
            let mut entries = Vec::from_iter(kept.chain(now.checked().entries).cloned());
            entries.sort_by(|one, other| one.target.cmp(&other.target));
            (now.path.clone(), entries)
        };
        let updated = Vec::from_iter(current.iter().map(updated));
        baseline.files.retain(|path, _| exists(path));
        baseline.files.extend(updated);
        Ok((serde_json::to_string_pretty(&baseline)? + "\n").into())
    })?;
    output::log(format_args!("Saved the baseline as {}.", path.display()));
    Ok(())
}
