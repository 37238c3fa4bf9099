//! Analysing the files on a command line, for `analyze` and `check`.

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, anyhow, ensure};

use super::output::{self, FileReport};
use super::parallel::Jobs;
use super::{Status, inputs};
use crate::analysis::{Analyzer, Language, Options, Report, Snapshot};
use crate::config::Layers;
use crate::source::Text;
use crate::source::{Code, Diagnostic, Range, Severity};
use crate::toolchain::Cancel;

pub(super) struct Batch<'a> {
    pub layers: Layers,
    /// The cores to compare; none for the one in the settings.
    pub cpus: &'a [String],
    pub options: Options,
}

impl Batch<'_> {
    /// Hands over each file's report in order. A file that cannot be read costs only itself.
    pub fn run(&self, paths: &[PathBuf], jobs: &Jobs, mut take: impl FnMut(FileReport)) -> Status {
        let mut status = Status::Done;
        let work = |path: &Result<PathBuf>| {
            let path = path.as_ref().map_err(|error| anyhow!("{error:#}"))?;
            catch_unwind(AssertUnwindSafe(|| self.analyze_path(path))).unwrap_or_else(|_| {
                Err(anyhow!(
                    "cannot analyse {}: a bug in kernel-lens",
                    path.display()
                ))
            })
        };
        jobs.in_order(&inputs::expand(paths), work, |result| match result {
            Ok(file) => take(file),
            Err(error) => {
                output::complain(&error);
                status = Status::Unable;
            }
        });
        status
    }

    fn analyze_path(&self, path: &Path) -> Result<FileReport> {
        let snapshot = |text: &Text| inputs::snapshot(path, text, &self.layers, &self.options);
        let (snapshot, reports) = match inputs::read(path) {
            Ok(text) => {
                let snapshot = snapshot(&text)?;
                let reports = self.analyze(snapshot.clone());
                self.check_lines(path, &reports[0])?;
                (snapshot, reports)
            }
            Err(error)
                if error.downcast_ref().map(io::Error::kind)
                    == Some(io::ErrorKind::FileTooLarge) =>
            {
                let message = format!("the file is {}; split it", error.root_cause());
                let findings = vec![
                    Diagnostic::new(Range::default(), Severity::Error, Code::Limit, message).into(),
                ];
                (
                    snapshot(&Text::default())?,
                    vec![Report {
                        findings,
                        ..Report::default()
                    }],
                )
            }
            Err(error) => return Err(error),
        };
        Ok(FileReport {
            path: path.display().to_string(),
            text: snapshot.text,
            settings: snapshot.settings,
            reports,
        })
    }

    /// Else the figures of the file's loops could be taken for those of the lines.
    fn check_lines(&self, path: &Path, report: &Report) -> Result<()> {
        let wanted = &self.options.lines;
        let mut lines = report
            .written_code()
            .into_iter()
            .flat_map(|code| code.instructions.iter())
            .flat_map(|placed| {
                placed
                    .body_lines
                    .iter()
                    .map(|body| body.line)
                    .chain([placed.range.start.line])
            });
        ensure!(
            wanted.is_empty()
                || Status::of(&report.findings) != Status::Done
                || lines.any(|line| wanted.iter().any(|range| range.contains(&line))),
            "--lines selects no assembly instruction in {}",
            path.display()
        );
        Ok(())
    }

    fn analyze(&self, mut snapshot: Snapshot) -> Vec<Report> {
        let mut analyzer = Analyzer::default();
        let cancel = Cancel::default();
        if self.cpus.is_empty() || snapshot.language != Language::Assembly {
            return vec![analyzer.finish(&snapshot, &cancel)];
        }
        let core = |report: &Report| report.written_code().map(|code| code.core.name);
        let mut reports: Vec<Report> = Vec::new();
        for cpu in self.cpus {
            Arc::make_mut(&mut snapshot.settings).cpu = Some(cpu.clone());
            let mut report = analyzer.finish(&snapshot, &cancel);
            // Aliases, and cores of another ISA, can come to one core.
            if reports.iter().any(|earlier| core(earlier) == core(&report)) {
                report.units.clear();
            }
            reports.push(report);
        }
        reports
    }
}
