//! A hot line's share and main cause, in front of its static hint.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use crate::analysis::wording::profile::{percent, summary};
use crate::analysis::{FileProfile, Report};
use crate::ide::items::Hint;
use crate::profile::{Cause, Counts};
use crate::source::{Freshness, Line};

/// A line with less of the recording than this gets a hint only for waste.
const LEAST_SHOWN_SHARE: f64 = 0.005;

pub(in crate::ide) fn add_to_hints(
    report: &Report,
    lines: &RangeInclusive<Line>,
    hints: &mut Vec<Hint>,
) {
    let Some(profile) = report.profile.as_ref().filter(|_| !lines.is_empty()) else {
        return;
    };
    let mut labels = BTreeMap::new();
    let on_gpus = report.gpu_loops().map(|found| found.unit);
    let loops = report.loops().map(|found| found.unit).chain(on_gpus);
    for found in loops.filter(|found| lines.contains(&found.first_line())) {
        if let Some(share) = found.share.filter(|&share| share >= LEAST_SHOWN_SHARE) {
            labels.insert(found.first_line(), format!("{} in loop", percent(share)));
        }
    }
    for (&line, counts) in profile.lines.range(lines.clone()) {
        if let Some(own) = label(profile, counts) {
            let of_loop = labels.remove(&line).map(|it| format!(" ({it})"));
            labels.insert(line, own + &of_loop.unwrap_or_default());
        }
    }
    let mark = if profile.freshness == Freshness::Stale {
        " (stale)"
    } else {
        ""
    };
    for hint in hints.iter_mut() {
        if let Some(label) = labels.remove(&hint.line) {
            // The count on a kernel's first line is only that of its prologue.
            hint.label = match report.kernels().any(|it| it.first_line() == hint.line) {
                true => format!("{}  {label}{mark}", hint.label),
                false => format!("{label}{mark}  {}", hint.label),
            };
        }
    }
    let alone = |(line, label): (Line, String)| Hint::new(line, label + mark);
    hints.extend(labels.into_iter().map(alone));
}

fn label(profile: &FileProfile, counts: &Counts) -> Option<String> {
    let main = profile.whole.causes(counts).first().copied();
    let is_waste = matches!(
        main,
        Some(Cause::BankConflict(_) | Cause::WastedSectors(_) | Cause::ScatteredRequests(_))
    );
    (is_waste || profile.whole.share(counts) >= LEAST_SHOWN_SHARE)
        .then(|| summary(&profile.whole, counts))
}
