//! `model calibrate`: timing this CPU's instruction forms, and keeping a layer fitted to them.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Error, Result, anyhow, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use regex::Regex;

use super::layer;
use crate::analysis::wording::{self, counted};
use crate::asm::forms::Forms;
use crate::asm::instruction::FormId;
use crate::cli::Status;
use crate::cli::files::{Destination, MayReplace};
use crate::cli::output;
use crate::cpu::host::Processor;
use crate::cpu::{self, calibration, user};
use crate::measure::loops::Refusal;
use crate::measure::{forms, timer};
use crate::toolchain::Cancel;

#[derive(clap::Args)]
pub(in crate::cli) struct Arguments {
    /// Time only the forms that start with this regular expression, such as 'vpinsr|imul r64'
    #[arg(long, value_name = "PATTERN", value_parser = pattern)]
    forms: Option<Regex>,
    /// Also write the timings themselves to this file
    #[arg(long, value_name = "FILE")]
    timings: Option<PathBuf>,
    /// Time on this many processors at once; two threads of one core disturb each other
    #[arg(short, long, value_name = "N", default_value = "1")]
    jobs: NonZeroUsize,
}

fn pattern(text: &str) -> Result<Regex, regex::Error> {
    Regex::new(text).and_then(|_| Regex::new(&format!("^(?:{text})")))
}

pub(super) fn run(arguments: &Arguments) -> Result<Status> {
    let refused =
        |refusal: Refusal| anyhow!("cannot calibrate: {}", wording::refusal(&refusal, |_| None));
    let processor = Processor::here().filter(|_| timer::IS_SUPPORTED);
    let processor = processor.ok_or_else(|| refused(Refusal::UnsupportedMachine))?;
    let core = cpu::find("native").map_err(Error::msg)?;
    let may_replace = MayReplace::FileStartingWith(calibration::TIMINGS_HEADER);
    let timings_file = (arguments.timings.as_deref())
        .map(|path| Destination::of_flag("--timings", path, may_replace))
        .transpose()?;
    let key = |form| Forms::of(core.isa).row(form).key;
    let wanted = calibration::timeable_forms(core.known, |form| {
        arguments
            .forms
            .as_ref()
            .is_none_or(|it| it.is_match(key(form)))
    });
    ensure!(
        !wanted.is_empty(),
        "--forms matches no form that can be timed; `kernel-lens model show` prints an instruction's form"
    );

    let style = ProgressStyle::with_template("Timing {wide_bar} {pos}/{len} forms, {eta} left")?;
    let bar = ProgressBar::new(wanted.len() as u64).with_style(style);
    let time = |forms: &[FormId]| {
        let progress = |done| bar.inc(done as u64);
        forms::time(forms, arguments.jobs.get(), &Cancel::default(), progress)
    };
    let source = format!("`kernel-lens model calibrate` on {processor}");
    let timings = time(&wanted).and_then(|timings| {
        // A stretch of forms can be disturbed unnoticed, so each correction is timed twice more.
        let mut doubtful = calibration::fit(core.known, &timings, &source).corrected;
        doubtful.retain(|form| timings.0.contains_key(form));
        bar.inc_length(2 * doubtful.len() as u64);
        let runs = [timings, time(&doubtful)?, time(&doubtful)?];
        Ok(calibration::Timings::median(runs))
    });
    bar.finish_and_clear();
    let timings = timings.map_err(refused)?;
    ensure!(
        !timings.0.is_empty(),
        "no form could be timed; try again when the machine is less busy"
    );
    if let Some(mut file) = timings_file {
        file.write(timings.to_string())?;
    }

    let layer = calibration::fit(core.known, &timings, &source);
    let written = layer::keep(user::calibrated_path(), &layer.text)?;
    output::print(format!(
        "Timed {} of {} on {processor}, and corrected {} in the model of {}\n{written}",
        timings.0.len(),
        counted(wanted.len(), "form"),
        layer.corrected.len(),
        core.name,
    ))?;
    Ok(Status::Done)
}
