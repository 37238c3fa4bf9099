//! Where a sweep's rows and its plot go.

use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Result, ensure};

use super::arguments::{Arguments, Format};
use super::out_file::OutFile;
use super::plot;
use super::results::Results;
use crate::cli::files::{Destination, MayReplace};
use crate::cli::output;

/// A file of fewer combinations than this is written again after each one.
const FEW: usize = 500;

pub(super) struct Outputs {
    out: Option<OutFile>,
    plot: Option<Destination>,
    plot_by: Option<String>,
    next_write: Instant,
}

impl Outputs {
    /// Checks the files of `--out`, `--plot` and `--save` before any is written. `are_own` says
    /// that they are those of the sweep which is being resumed.
    pub fn new(arguments: &Arguments, results: &Results, are_own: bool) -> Result<Outputs> {
        let may_replace = MayReplace::Nothing.unless_forced(arguments.force || are_own);
        let appends = arguments.no_header && results.format == Format::Csv && !arguments.force;
        ensure!(
            !(appends && arguments.resume && arguments.out.is_some()),
            "--resume would append its earlier rows again; leave out --no-header"
        );
        let out = arguments.out.as_deref().map(|path| match appends {
            true => OutFile::appending(path, &results.csv_header()),
            false => OutFile::replacing(path, may_replace),
        });
        let of_flag = |flag, path: &Option<PathBuf>| {
            let destination = |path| Destination::of_flag(flag, path, may_replace);
            path.as_deref().map(destination).transpose()
        };
        let (out, plot) = (out.transpose()?, of_flag("--plot", &arguments.plot)?);
        of_flag("--save", &arguments.save)?;
        let inputs = arguments
            .save
            .iter()
            .chain(&arguments.file)
            .chain(&arguments.merge);
        let mut taken = Vec::from_iter(inputs.map(PathBuf::as_path));
        for file in out.iter().map(|out| &out.destination).chain(&plot) {
            ensure!(
                !taken.iter().any(|other| file.is_file_at(other)),
                "{} is named twice; give each flag a file of its own",
                file.path().display()
            );
            taken.push(file.path());
        }
        let plot_by = arguments.plot_by.clone();
        plot_by
            .as_deref()
            .map_or(Ok(()), |name| plot::check_axis(name, &results.columns))?;
        Ok(Outputs {
            out,
            plot,
            plot_by,
            next_write: Instant::now(),
        })
    }

    /// A new row can unmark old ones, so the file is written whole, which even SIGKILL leaves valid.
    /// Once it is large, that gets at most a tenth of the time.
    pub fn follow(&mut self, results: &mut Results) -> Result<()> {
        let now = Instant::now();
        let is_due = results.records.len() < FEW || now >= self.next_write;
        if let Some(out) = self
            .out
            .as_mut()
            .filter(|out| is_due && !out.destination.is_stream())
        {
            out.write(results.text())?;
            self.next_write = now + now.elapsed() * 10;
        }
        Ok(())
    }

    pub fn finish(&mut self, results: &mut Results, title: &str) -> Result<()> {
        match &mut self.out {
            Some(out) => out.write(results.text())?,
            None => output::print(results.text())?,
        }
        if results.is_timed && (self.out.is_some() || results.format != Format::Text) {
            crate::analysis::sweep::summary(&results.rows())
                .into_iter()
                .for_each(output::log);
        }
        match &mut self.plot {
            Some(file) => file.write(plot::svg(&results.rows(), title, self.plot_by.as_deref())),
            None => Ok(()),
        }
    }
}
