//! The messages and notes of the findings on loops.

use super::advice::advice;
use super::limits::port_limit;
use super::numbers::{self, capitalised, counted, rounded};
use crate::analysis::Loop;
use crate::source::Note;

/// A finding has this many notes.
const MOST_NOTES: usize = 8;

pub(super) fn port_pressure(found: Loop) -> (String, Vec<Note>) {
    let (cost, core) = (found.cost, &found.code.core);
    let ports = core.port_names(cost.busiest_ports);
    let steps = cost.steps.iter().enumerate();
    let steps = steps.filter(|(_, step)| step.on_busiest_ports > 0.0);
    let lines = line_list(found, steps.clone().map(|(place, _)| place));
    let work = steps.map(|(place, step)| {
        let cycles = counted(rounded(step.on_busiest_ports), "cycle");
        (place, format!("{cycles} on {ports}"))
    });
    let message = format!(
        "{} limit this loop to {}{:.1} cycles per iteration on {} ({lines}); its other bounds \
         allow {:.1}.{}",
        capitalised(&port_limit(found, false)),
        about(found),
        cost.bounds.ports,
        core.name,
        cost.bounds.latency.max(cost.bounds.front_end),
        advice_after(found),
    );
    (message, notes(found, work))
}

pub(super) fn carried_dependency(found: Loop) -> Option<(String, Vec<Note>)> {
    let chain = found.cost.carried.first()?;
    let lines = line_list(found, chain.links.iter().map(|link| link.index));
    let links = chain.links.iter().map(|link| {
        let cycles = counted(rounded(link.latency), "cycle");
        (link.index, format!("{cycles} to {}", link.output))
    });
    let message = format!(
        "A chain through {} limits this loop to {}{:.1} cycles per iteration on {} ({lines}); the \
         ports allow {:.1}.{}",
        chain.via,
        about(found),
        chain.cycles,
        found.target,
        found.cost.bounds.ports,
        advice_after(found),
    );
    Some((message, notes(found, links)))
}

fn advice_after(found: Loop) -> String {
    let words = found
        .advice()
        .map(|it| format!(" With {}.", advice(it, found)));
    words.unwrap_or_default()
}

fn about(found: Loop) -> &'static str {
    match found.cycles().certainty.is_exact() {
        true => "",
        false => "about ",
    }
}

/// Each message comes with a place in the loop's body.
fn notes(found: Loop, messages: impl Iterator<Item = (usize, String)>) -> Vec<Note> {
    let note = |(place, message)| Note::here(found.instruction(place).range, message);
    messages.take(MOST_NOTES).map(note).collect()
}

fn line_list(found: Loop, places: impl Iterator<Item = usize>) -> String {
    let lines = places.map(|place| found.instruction(place).range.start.line);
    numbers::line_list(lines.collect())
}
