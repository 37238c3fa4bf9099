//! A loop's way through the simulated core, as lines of text.

use super::numbers;
use crate::analysis::Loop;
use crate::cpu::{Cycles, Passage, Stall, Timeline};
use crate::source::printable;

const MOST_CYCLES: usize = 56;
const MOST_ROWS: usize = 200;
const TEXT_WIDTH: usize = 34;
const KEY: &str =
    ". waits for an input   = waits for a port   L loads   E executes   - waits to retire";

/// `None` for a loop without figures, or too slow to simulate.
pub(crate) fn timeline(found: Loop) -> Option<Vec<String>> {
    let timeline = found.timeline()?;
    let shown = &timeline.shown[..timeline.shown.len().min(MOST_ROWS)];
    let end = shown
        .iter()
        .map(|it| it.done.max(it.started + 1.0) as usize)
        .max()?;
    let start = shown.first()?.renamed as usize;
    let cycles = start..end.min(start + MOST_CYCLES);
    let ruler: String = (0..cycles.len())
        .step_by(10)
        .map(|it| format!("{it:<10}"))
        .collect();
    let header = format!("line {:TEXT_WIDTH$} input  port  {}", "", ruler.trim_end());
    let row = |(number, passage): (usize, &Passage)| {
        let place = number % found.body.len();
        let text =
            Vec::from_iter(found.instruction(place).costed.text.split_whitespace()).join(" ");
        let waits = match timeline.waits.get(number) {
            Some((input, port)) => format!("{input:5.1} {port:5.1}"),
            None => String::new(),
        };
        let chart: String = cycles.clone().map(|cycle| state(passage, cycle)).collect();
        let (line, text) = (found.written_line(place).to_string(), printable(&text));
        let row = format!("{line:>4} {text:TEXT_WIDTH$.TEXT_WIDTH$} {waits:11}  {chart}");
        row.trim_end().to_owned()
    };
    let rows = shown.iter().enumerate().map(row);
    Some(
        [summary(&timeline), header]
            .into_iter()
            .chain(rows)
            .chain([KEY.into()])
            .collect(),
    )
}

fn summary(timeline: &Timeline) -> String {
    let run = format!(
        "One simulated run: {} cycles per iteration",
        numbers::cycles(timeline.cycles)
    );
    let Some(&(stall, cycles)) = timeline.stalls.first() else {
        return run + ".";
    };
    let cause = match stall {
        Stall::FrontEnd => "the front end has nothing to give",
        Stall::Window => "the reorder buffer is full",
        Stall::Scheduler => "a scheduler is full",
        Stall::InOrder => "an instruction cannot start yet",
    };
    format!("{run}; in {} of them {cause}.", numbers::cycles(cycles))
}

fn state(passage: &Passage, cycle: usize) -> char {
    let is_before = |time: Cycles| cycle < time as usize;
    let load = passage.load.filter(|_| is_before(passage.ready));
    match load {
        _ if is_before(passage.renamed) => ' ',
        Some((address, _)) if is_before(address) => '.',
        Some((_, start)) if is_before(start) => '=',
        Some((_, start)) if is_before(start + passage.load_latency) => 'L',
        _ if is_before(passage.ready) => '.',
        _ if is_before(passage.started) => '=',
        _ if is_before(passage.done) => 'E',
        _ if passage.takes_port && passage.load.is_none() && cycle == passage.started as usize => {
            'E'
        }
        _ if is_before(passage.retired) => '-',
        _ => ' ',
    }
}
