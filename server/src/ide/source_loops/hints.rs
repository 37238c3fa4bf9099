//! A hint for each source loop, and for each instruction in a loop of inline assembly.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::lines::{self, Version};
use crate::analysis::wording::{counted, source_loops};
use crate::analysis::{Loop, Report};
use crate::config::Hints;
use crate::ide::Hint;
use crate::ide::assembly::{instruction_label, marked_if_stale};
use crate::source::Line;

pub(in crate::ide) fn hints(report: &Report, settings: &Hints) -> Vec<Hint> {
    let mut hints: BTreeMap<Line, Hint> = BTreeMap::new();
    for (line, versions) in lines::versions(report) {
        let (main, source) = versions[0][0];
        let written = lines::written_instructions(main, source);
        for (line, places) in written.into_iter().filter(|_| settings.instructions) {
            let label = marked_if_stale(label_of_places(main, &places), main.freshness);
            hints.insert(line, Hint::new(line, label));
        }
        let mut label = marked_if_stale(loop_label(&versions), main.freshness);
        label.extend(
            hints
                .get(&line)
                .map(|beside| format!(" | {}", beside.label)),
        );
        let hint = Hint {
            is_headline: true,
            ..Hint::new(line, label)
        };
        hints.insert(line, hint);
    }
    let absent = report.source_file.iter().flat_map(|file| &file.absent);
    let absent =
        absent.filter_map(|&(line, absence)| Some((line, source_loops::absence(absence).0?)));
    let failure =
        lines::line_of_failure(report).map(|line| (line, "no figures: cannot compile".into()));
    for (line, label) in absent.chain(failure) {
        hints.entry(line).or_insert(Hint::new(line, label));
    }
    hints.into_values().collect()
}

fn loop_label(versions: &[Version]) -> String {
    let (main, source) = versions[0][0];
    let differs = |it: &&Version| source_loops::figure(it[0].0) != source_loops::figure(main);
    match versions.iter().filter(differs).count() {
        0 => source_loops::summary(main, source),
        others => format!(
            "{}, +{}",
            source_loops::summary(main, source),
            counted(others, "version")
        ),
    }
}

/// Gives the hint for some instructions of a loop together.
pub(super) fn label_of_places(found: Loop, places: &[usize]) -> String {
    let index = |&place: &usize| found.body[place];
    let carried = places
        .iter()
        .filter(|&&place| found.is_on_limiting_chain(place));
    let carried: FxHashSet<usize> = carried.map(index).collect();
    instruction_label(
        found.code,
        &Vec::from_iter(places.iter().map(index)),
        &carried,
    )
}
