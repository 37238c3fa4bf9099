//! The messages and notes of the findings on loops.

use super::loops::advice_sentence;
use super::numbers::{counted, rounded};
use crate::analysis::Loop;
use crate::source::{Line, Note};

/// A message names this many lines.
const NAMED_LINES: usize = 8;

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
    let (noun, verb) = match cost.busiest_ports.len() {
        1 => ("Port", "limits"),
        _ => ("Ports", "limit"),
    };
    let message = format!(
        "{noun} {ports} {verb} this loop to {}{:.1} cycles per iteration on {} ({lines}); its \
         other bounds allow {:.1}.",
        about(found),
        cost.bounds.ports,
        core.name,
        cost.bounds.latency.max(cost.bounds.front_end),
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
        advice_sentence(found).map_or(String::new(), |advice| format!(" {advice}")),
    );
    Some((message, notes(found, links)))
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
    messages.take(NAMED_LINES).map(note).collect()
}

/// Such as `lines 2-9, 12`.
fn line_list(found: Loop, places: impl Iterator<Item = usize>) -> String {
    let lines = places.map(|place| found.instruction(place).range.start.line);
    let mut lines: Vec<Line> = lines.collect();
    lines.sort_unstable();
    lines.dedup();
    let run = |run: &[Line]| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    };
    let runs = lines.chunk_by(|a, b| a.next() == *b);
    let mut runs: Vec<String> = runs.take(NAMED_LINES + 1).map(run).collect();
    if let Some(last) = runs.get_mut(NAMED_LINES) {
        *last = "and more".into();
    }
    let noun = if lines.len() == 1 { "line" } else { "lines" };
    format!("{noun} {}", runs.join(", "))
}
