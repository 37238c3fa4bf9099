//! One sweep, from its flags to its exit status.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Error, Result, anyhow, ensure};

use super::arguments::{Arguments, Format};
use super::journal::Journal;
use super::outputs::Outputs;
use super::record::Record;
use super::results::Results;
use super::setup::Setup;
use crate::analysis::sweep::{self, Event, Finished, Mistake, Selection, Setback, Tuner};
use crate::analysis::wording::counted;
use crate::cli::parallel::progress_bar;
use crate::cli::{Status, output};
use crate::source::c::hash;
use crate::toolchain::{Cancel, set_most_at_once};

/// Takes each result as it comes, and keeps the files up to date.
struct Collector<'a> {
    setup: &'a Setup,
    cancel: &'a Cancel,
    results: Results,
    outputs: Outputs,
    journal: Journal,
    written: Result<()>,
}

pub(super) fn run(arguments: &Arguments, file: &Path, cuda_devices: Vec<String>) -> Result<Status> {
    let format = arguments.format().unwrap_or_default();
    ensure!(
        arguments.time || format != Format::T4,
        "T4 holds times, so it needs --time"
    );
    let setup = &Setup::new(arguments, file, cuda_devices, &Cancel::default())?;
    let plan = &setup.plan;
    let selection = plan.select(arguments.shard).map_err(Error::msg)?;
    let cancel = &crate::toolchain::cancel_on_signal().context("cannot listen for interrupts")?;
    let mut tuner = Tuner::open(plan, &selection, &setup.devices, cancel).map_err(Error::msg)?;
    let devices = Vec::from_iter(tuner.devices());
    let journal = Journal::new(
        hash(&(plan.fingerprint(), arguments.shard, &devices)),
        [&arguments.out, &arguments.plot, &arguments.save]
            .into_iter()
            .flatten(),
    );
    let (earlier, has_same_files) = if arguments.resume {
        journal.read()
    } else {
        Default::default()
    };
    let placed = |record: Record| {
        let point = plan
            .point_of(&record.combination)
            .filter(|point| plan.selects(&selection, point))?;
        Some((
            point,
            Record {
                label: setup.saved.label.clone(),
                ..record
            },
        ))
    };
    let results = Results {
        format,
        has_header: !arguments.no_header,
        is_timed: plan.is_timed,
        columns: plan.first_combination(),
        records: earlier.into_iter().filter_map(placed).collect(),
    };
    if arguments.resume {
        output::log(match results.records.len() {
            0 => {
                "there is nothing to resume: this code has no earlier rows with these flags".into()
            }
            count => format!("resuming after {}", counted(count, "combination")),
        });
    }
    let outputs = Outputs::new(arguments, &results, has_same_files)?;
    log_count(&selection, arguments.shard, plan.tries());
    devices.iter().for_each(output::log);
    plan.warnings().for_each(output::log);
    if let Some(path) = &arguments.save {
        setup.saved.write(path)?;
    }
    if arguments.dry_run {
        return Ok(Status::Done);
    }
    let mut collector = Collector {
        setup,
        cancel,
        results,
        outputs,
        journal,
        written: Ok(()),
    };
    if plan.is_timed {
        collector.time_all(&mut tuner, arguments.jobs.count())?;
    } else {
        let done = &collector.results.records;
        let open: Vec<_> = selection
            .points
            .iter()
            .filter(|point| !done.contains_key(*point))
            .collect();
        let work =
            |point: &&_| (!cancel.is_cancelled()).then(|| sweep::examine(plan, point, cancel))?;
        arguments.jobs.as_they_finish(&open, work, |_, finished| {
            finished.into_iter().for_each(|it| collector.take(it))
        });
    }
    collector.finish(if plan.is_timed {
        tuner.planned_rows()
    } else {
        selection.points.len()
    })
}

impl Collector<'_> {
    fn time_all(&mut self, tuner: &mut Tuner, jobs: usize) -> Result<()> {
        set_most_at_once(jobs);
        let bar = progress_bar(tuner.planned_rows());
        let records = self.results.records.iter();
        let earlier = records.map(|(point, record)| (point.clone(), record.entries[0].row.clone()));
        let ran = tuner.run(earlier.collect(), jobs, &mut |event| {
            bar.suspend(|| match event {
                Event::Finished(finished) => self.take(finished),
                Event::Note(text) => output::log(text),
            });
            bar.set_position(self.results.records.len() as u64);
        });
        bar.finish_and_clear();
        ran.map_err(|mistake| match &mistake {
            Mistake::Incomplete { flags, .. } => {
                let words = std::env::args_os().skip(1).map(|word| quoted(&word.to_string_lossy()));
                let line = words.chain(flags.iter().cloned()).collect::<Vec<_>>().join(" ");
                anyhow!("{mistake}\nHere is a command to start from; check its sizes:\n  kernel-lens {line}")
            }
            Mistake::Other(_) => anyhow!("{mistake}"),
        })
    }

    fn take(&mut self, finished: Finished) {
        let (point, record) = (finished.point.clone(), Record::new(finished, self.setup));
        self.journal.add(&record, self.results.records.values());
        self.results.records.insert(point, record);
        if self.written.is_ok() {
            self.written = self
                .outputs
                .follow(&mut self.results)
                .inspect_err(|_| self.cancel.cancel());
        }
    }

    fn finish(mut self, planned: usize) -> Result<Status> {
        self.written?;
        let (results, plan) = (&mut self.results, &self.setup.plan);
        let (done, is_interrupted) = (results.records.len(), self.cancel.is_cancelled());
        ensure!(
            done > 0 || !is_interrupted,
            "interrupted before the first row, so no rows were written or replaced"
        );
        if let Some(name) = plan.description.kernel.as_ref().filter(|_| done > 0) {
            let is_found = results
                .rows()
                .iter()
                .any(|row| row.setback != Some(Setback::NoKernel));
            ensure!(is_found, "{} has no kernel `{name}`", self.setup.path());
        }
        self.outputs.finish(results, &self.setup.title())?;
        let warnings = results.records.values().flat_map(|record| &record.warnings);
        for (line, message) in
            BTreeSet::from_iter(warnings.filter(|_| results.format != Format::Json))
        {
            output::log(format_args!("warning: line {line}: {message}"));
        }
        ensure!(
            !is_interrupted,
            "interrupted after {done} of {planned} combinations; their rows are kept, and --resume goes on"
        );
        let lacks_winner =
            plan.is_timed && done > 0 && !results.rows().iter().any(|row| row.is_best);
        let statuses = results.records.values().map(Record::status);
        Ok(statuses
            .chain(lacks_winner.then_some(Status::ErrorFound))
            .max()
            .unwrap_or_default())
    }
}

fn log_count(selection: &Selection, shard: Option<(usize, usize)>, tries: Option<usize>) {
    let total = selection
        .total
        .map_or("too many combinations to count".into(), |it| {
            counted(it, "combination")
        });
    let share = match (shard, selection.total) {
        (None, _) => total,
        (Some((part, parts)), None) => format!("{total} (shard {part}/{parts})"),
        (Some((part, parts)), _) => format!(
            "{} of {total} (shard {part}/{parts})",
            selection.points.len()
        ),
    };
    let search = tries.map(|tries| format!("; trying at most {tries} for each problem and device"));
    output::log(share + &search.unwrap_or_default());
}

/// A shell's own rules would quote every `=` and `,`.
fn quoted(word: &str) -> String {
    let is_plain = |letter: char| letter.is_alphanumeric() || "-_=,.:/+".contains(letter);
    match !word.is_empty() && word.chars().all(is_plain) {
        true => word.to_owned(),
        false => shlex::try_quote(word).map_or_else(|_| word.to_owned(), Into::into),
    }
}
