//! Reading and writing a baseline, and finding each checked file's entries in it.

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Context, Error, Result};

use crate::analysis::baseline::{self, Baseline, Current, Entry};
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

fn current(file: &FileReport) -> Vec<Current> {
    let lines = &file.text;
    file.reports
        .iter()
        .flat_map(|report| baseline::current(report, lines))
        .collect()
}

fn key(file: &FileReport, folder: &Path) -> Result<String> {
    let path = Path::new(&file.path);
    if inputs::is_stream(path) {
        Ok("-".into())
    } else {
        files::relative(path, folder)
    }
}

/// Adds the regressions to the files' diagnostics, and tells how many entries were compared.
pub(super) fn compare(
    files: &mut [FileReport],
    saved: &Baseline,
    path: &Path,
    tolerance: f64,
) -> Result<usize> {
    let folder = files::folder_of(path)?;
    let lost_files = (saved.files.iter()).filter(|(path, _)| !folder.join(path).exists());
    let homeless: Vec<&Entry> = lost_files.flat_map(|(_, entries)| entries).collect();
    let mut compared = 0;
    for file in files {
        let current = current(file);
        if current.is_empty() && Status::of(file.findings()) != Status::Done {
            continue;
        }
        let entries = match saved.files.get(&key(file, &folder)?) {
            Some(entries) => entries,
            None => &under_old_path(&homeless, &current),
        };
        let comparison = baseline::compare(entries, &current, tolerance);
        compared += comparison.compared;
        file.reports[0]
            .findings
            .extend(comparison.diagnostics.into_iter().map(Into::into));
    }
    Ok(compared)
}

/// A file that was renamed has the names of entries whose own file is gone.
fn under_old_path(homeless: &[&Entry], current: &[Current]) -> Vec<Entry> {
    let names: HashSet<&String> = current.iter().map(|now| &now.entry.name).collect();
    let is_here = |old: &&Entry| !old.name.is_empty() && names.contains(&old.name);
    homeless.iter().copied().filter(is_here).cloned().collect()
}

/// Files and targets that were not checked keep their entries, as long as the file exists.
pub(super) fn save(files: &[FileReport], mut destination: Destination) -> Result<()> {
    let path = destination.path().to_owned();
    let folder = files::folder_of(&path)?;
    destination.update(|content| {
        let mut baseline = earlier(&content, &path)?;
        baseline.files.retain(|path, _| folder.join(path).exists());
        for file in files {
            let entries = baseline.files.entry(key(file, &folder)?).or_default();
            let targets = Vec::from_iter(file.reports.iter().flat_map(|report| &report.targets));
            let current = Vec::from_iter(current(file).into_iter().map(|now| now.entry));
            entries.retain(|old| {
                !targets.contains(&&old.target)
                    && current.iter().all(|now| now.target != old.target)
            });
            entries.extend(current);
            entries.sort_by(|one, other| one.target.cmp(&other.target));
        }
        Ok((serde_json::to_string_pretty(&baseline)? + "\n").into())
    })?;
    output::log(format_args!("Saved the baseline as {}.", path.display()));
    Ok(())
}
