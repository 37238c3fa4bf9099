//! `time`: the report of `analyze`, with each loop run on this CPU.

use anyhow::Result;
use indicatif::{ProgressBar, ProgressStyle};

use super::output::{self, FileReport};
use super::{Status, analyze};
use crate::analysis::{Loop, timing};
use crate::toolchain::Cancel;

pub(super) fn run(arguments: &analyze::Arguments) -> Result<Status> {
    analyze::run_and_finish(arguments, Some(time_all))
}

/// Every file has been analysed by now, so nothing else of ours runs beside the loops.
fn time_all(files: &mut [FileReport]) {
    for file in files.iter().filter(|it| it.gpu_loops().next().is_some()) {
        output::log(format_args!(
            "note: the loops of {} are for a GPU, so they are not timed; `sweep --time` runs kernels",
            file.path
        ));
    }
    let reports = files.iter_mut().flat_map(|file| &mut file.reports);
    let units = reports.flat_map(|report| &mut report.units);
    let loops: Vec<_> = units.filter(|unit| unit.cycles.is_some()).collect();
    let style = ProgressStyle::with_template("Timing {wide_bar} {pos}/{len} loops");
    let bar = ProgressBar::new(loops.len() as u64)
        .with_style(style.unwrap_or(ProgressStyle::default_bar()));
    // With several cores to compare, each has a unit for the same loop.
    let mut timings = timing::Timings::default();
    for unit in loops {
        if let Some(found) = Loop::of(unit) {
            timings.run_once(timing::body(found), &Cancel::default());
        }
        timings.attach_to(unit);
        bar.inc(1);
    }
    bar.finish_and_clear();
}
