//! All that a profile says, in one shape for every tool.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use index_vec::IndexVec;

use super::counts::{Counts, Event, EventId};
use super::problem::Gap;
use crate::gpu::demangle;
use crate::source::Line;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Tool {
    Perf,
    Callgrind,
    NsightCompute,
    Rocprof,
    GpgpuSim,
}

#[derive(Clone, Debug)]
pub(crate) struct Profile {
    pub tool: Tool,
    pub(super) events: IndexVec<EventId, Event>,
    /// The event that is listed first.
    pub(super) main: EventId,
    /// The event that shares are of. It is the main one, unless samples differ in their periods.
    pub(super) weight: EventId,
    /// This also holds what belongs to no line.
    pub total: Counts,
    pub files: Vec<ProfiledFile>,
    pub functions: Vec<ProfiledFunction>,
    pub gap: Option<Gap>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct ProfiledFile {
    /// As the recording machine spells it.
    pub path: String,
    pub lines: BTreeMap<Line, Counts>,
    /// What the lines said, if the tool keeps that.
    pub texts: BTreeMap<Line, String>,
}

/// The counts on a function's machine code.
#[derive(Clone, Debug, Default)]
pub(crate) struct ProfiledFunction {
    /// See [`plain_name`]. It is empty in a stripped program.
    pub name: String,
    /// The path of the program or library, as far as the tool gives it.
    pub object: String,
    /// Without addresses, the keys of `instructions` only give their order.
    pub has_addresses: bool,
    /// Where the tool shows the code, every instruction is here with its first word. Else only the
    /// counted ones are, with none.
    pub instructions: BTreeMap<u64, (Box<str>, Counts)>,
    pub quotes: Vec<Quote>,
}

/// Counts on a source line that is known by its text, and not by its file.
#[derive(Clone, Debug)]
pub(crate) struct Quote {
    pub text: String,
    /// The tool's word on the line, which tells lines of the same text apart.
    pub near: Option<Line>,
    pub counts: Counts,
}

impl Profile {
    /// The events that were counted at a place, the main one first.
    pub fn events<'a>(
        &'a self,
        counts: &'a Counts,
    ) -> impl Iterator<Item = (EventId, &'a str, f64)> {
        let others = self.events.indices().filter(|&event| event != self.main);
        let events = std::iter::once(self.main).chain(others);
        let events = events.map(|event| (event, &*self.events[event].name, counts.get(event)));
        events.filter(|&(_, _, count)| count > 0.0)
    }

    pub fn main_event(&self) -> &str {
        &self.events[self.main].name
    }

    pub fn main_count(&self, counts: &Counts) -> f64 {
        counts.get(self.main)
    }

    /// The part of the whole recording that was spent at a place, from 0 to 1.
    pub fn share(&self, counts: &Counts) -> f64 {
        counts.get(self.weight) / self.total.get(self.weight).max(f64::MIN_POSITIVE)
    }

    /// The share of a stretch of lines, with that of the functions which they inline.
    pub fn share_of_lines(
        &self,
        lines: &BTreeMap<Line, Counts>,
        range: RangeInclusive<Line>,
    ) -> f64 {
        let within = i64::from(range.start().index())..=i64::from(range.end().index());
        let mut weight = 0.0;
        for (line, counts) in (!range.is_empty())
            .then(|| lines.range(range))
            .into_iter()
            .flatten()
        {
            let is_outside = |offset: &i64| !within.contains(&(i64::from(line.index()) + offset));
            let inlined = counts
                .inlined
                .iter()
                .filter(|it| it.offsets.iter().all(is_outside));
            weight += counts.get(self.weight) + inlined.map(|it| it.weight).sum::<f64>();
        }
        (weight / self.total.get(self.weight).max(f64::MIN_POSITIVE)).min(1.0)
    }

    /// A place's share of each stretch of the recording. It is empty if the tool keeps no times.
    pub fn shares_over_time(&self, counts: &Counts) -> Vec<f64> {
        let whole = &self.total.timeline;
        let pairs = counts
            .timeline
            .within(whole)
            .into_iter()
            .zip(whole.within(whole));
        pairs
            .map(|(part, whole)| part / whole.max(f64::MIN_POSITIVE))
            .collect()
    }
}

impl ProfiledFunction {
    pub fn shows_code(&self) -> bool {
        self.instructions.values().any(|(word, _)| !word.is_empty())
    }
}

/// A function's name as all tools agree on it: demangled, and without its parameters, its symbol
/// version, and the `'2` that callgrind adds in a recursion.
pub(crate) fn plain_name(name: &str) -> String {
    let name = demangle(name.split(['@', '\'']).next().unwrap_or(name));
    let end = name
        .match_indices('(')
        .find(|&(at, _)| !name[at..].starts_with("(anonymous"));
    name[..end.map_or(name.len(), |(at, _)| at)].to_owned()
}
