//! Analysing the files on a command line, for `analyze` and `check`.

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, anyhow, ensure};

use super::inputs::Content;
use super::output::{self, FileReport};
use super::parallel::Jobs;
use super::{Status, inputs};
use crate::analysis::binary;
use crate::analysis::wording::binary_problem;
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
        let content = match self.options.reads_binaries {
            true => inputs::read_text_or_binary(path),
            false => inputs::read(path).map(Content::Text),
        };
        let (snapshot, reports) = match content {
            Ok(Content::Binary(bytes)) => {
                ensure!(
                    self.options.lines.is_empty(),
                    "{} has no lines for --lines; use --function",
                    path.display()
                );
                let snapshot = inputs::snapshot_of_binary(path, &self.layers, &self.options)?;
                let mut wants_kernels = true;
                let reports = self.on_each_core(snapshot.clone(), |snapshot| {
                    binary::analyze(&bytes, snapshot, std::mem::take(&mut wants_kernels))
                        .map_err(|it| anyhow!("{} {}", path.display(), binary_problem(&it)))
                })?;
                (snapshot, reports)
            }
            Ok(Content::Text(text)) => {
                let snapshot = snapshot(&text)?;
                let reports = self.analyze(snapshot.clone())?;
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
                || (report.gpu_code())
                    .is_some_and(|code| wanted.iter().any(|it| !code.by_line(it).is_empty()))
                || lines.any(|line| wanted.iter().any(|range| range.contains(&line))),
            "--lines selects no assembly instruction in {}",
            path.display()
        );
        Ok(())
    }

    fn analyze(&self, mut snapshot: Snapshot) -> Result<Vec<Report>> {
        // The loops beside a file's kernels are for one core.
        if let Some((host, cpu)) = snapshot.host.as_mut().zip(self.cpus.first()) {
            Arc::make_mut(&mut host.settings).cpu = Some(cpu.clone());
        }
        let mut analyzer = Analyzer::default();
        let mut finish = |snapshot: &Snapshot| Ok(analyzer.finish(snapshot, &Cancel::default()));
        match snapshot.language {
            Language::Assembly | Language::Native(_) => self.on_each_core(snapshot, finish),
            _ => Ok(vec![finish(&snapshot)?]),
        }
    }

    fn on_each_core(
        &self,
        mut snapshot: Snapshot,
        mut analyze: impl FnMut(&Snapshot) -> Result<Report>,
    ) -> Result<Vec<Report>> {
        if self.cpus.is_empty() {
            return Ok(vec![analyze(&snapshot)?]);
        }
        let mut reports: Vec<Report> = Vec::new();
        for cpu in self.cpus {
            Arc::make_mut(&mut snapshot.settings).cpu = Some(cpu.clone());
            let mut report = analyze(&snapshot)?;
            // Aliases, and cores of another ISA, can come to one core.
            if reports
                .iter()
                .any(|earlier| earlier.targets.last() == report.targets.last())
            {
                report.units.clear();
            }
            reports.push(report);
        }
        Ok(reports)
    }
}
