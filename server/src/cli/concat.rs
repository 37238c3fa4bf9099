//! `analyze --concat`: several files as one program, as a host program joins them.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};

use super::batch::Batch;
use super::output::FileReport;
use super::{files, inputs};
use crate::analysis::{Analyzer, Language, Report, wording};
use crate::source::{Line, Range, Text};
use crate::toolchain::Cancel;

/// A report for each file, in that file's own lines.
pub(super) fn analyze(paths: &[PathBuf], batch: &Batch) -> Result<Vec<FileReport>> {
    let paths = inputs::expand(paths)
        .into_iter()
        .collect::<Result<Vec<_>>>()?;
    let mut texts = Vec::new();
    let mut first_lines = Vec::new();
    let mut line = Line::FIRST;
    for path in &paths {
        // The empty line keeps a backslash at the end of one file from taking in the next.
        let text = Text::new(inputs::read(path)?.to_string() + "\n\n");
        first_lines.push(line);
        line = line.down(text.last_line().index());
        texts.push(text);
    }
    let is_kernel_file = |path: &&PathBuf| Language::of_path(path).is_some();
    let main = paths
        .iter()
        .rfind(is_kernel_file)
        .or(paths.last())
        .context("there is no file to join")?;
    let joined = Text::new(texts.iter().map(Text::as_str).collect::<String>());
    let mut snapshot = inputs::snapshot(main, &joined, &batch.layers, &batch.options)?;
    ensure!(
        !snapshot.language.is_for_cpu(),
        "--concat joins GPU sources; leave it out for assembly"
    );
    // Each part's own headers are beside it.
    let includes = &mut Arc::make_mut(&mut snapshot.settings).includes;
    for path in &paths {
        let folder = files::folder_of(path)?;
        if folder != files::folder_of(main)? && !includes.contains(&folder) {
            includes.push(folder);
        }
    }
    let whole = Analyzer::default().finish(&snapshot, &Cancel::default());
    let part = |((path, text), report): ((&PathBuf, Text), Report)| FileReport {
        path: path.display().to_string(),
        text,
        settings: snapshot.settings.clone(),
        reports: vec![report],
    };
    Ok(paths
        .iter()
        .zip(texts)
        .zip(split(whole, &paths, &first_lines))
        .map(part)
        .collect())
}

fn split(whole: Report, paths: &[PathBuf], first_lines: &[Line]) -> Vec<Report> {
    // Moves a range into its own file's lines, and tells which file that is.
    let place = |range: &mut Range| {
        let part = first_lines.partition_point(|&first| first <= range.start.line) - 1;
        range.start.line = range.start.line.up(first_lines[part].index());
        range.end.line = range.end.line.up(first_lines[part].index());
        part
    };
    let mut parts = vec![Report::default(); paths.len()];
    for mut kernel in whole.units {
        let part = place(&mut kernel.range);
        let own = first_lines[part]..first_lines.get(part + 1).copied().unwrap_or(Line::MAX);
        kernel.lines.retain(|line| own.contains(&line.line));
        kernel
            .lines
            .iter_mut()
            .for_each(|line| line.line = line.line.up(own.start.index()));
        parts[part].units.push(kernel);
    }
    let line_name = |line| {
        let mut range = Range::in_line(line, 0, 0);
        let part = place(&mut range);
        format!("{} of {}", range.start.line, paths[part].display())
    };
    for finding in &whole.findings {
        let mut diagnostic = wording::diagnostic_with_line_names(finding, &line_name);
        for note in diagnostic.notes.iter_mut().filter(|it| it.path.is_none()) {
            note.path = Some(paths[place(&mut note.range)].clone());
        }
        let part = place(&mut diagnostic.range);
        parts[part].findings.push(diagnostic.into());
    }
    parts
}
