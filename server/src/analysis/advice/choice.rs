//! Chooses among the cures.

use super::cure::Advice;
use super::subject::Subject;
use super::{accumulators, division, equivalents, false_dependency, memory, unrolling};

/// A smaller gain is within the model's error.
const WORTHWHILE: f64 = 1.1;
/// A longer body would take too long to cost several times while its author types.
const LONGEST_BODY: usize = 1000;

/// The simpler changes come first.
const FINDERS: [fn(&Subject) -> Option<Advice>; 7] = [
    false_dependency::zero_first,
    equivalents::on_idle_ports,
    memory::match_store_and_load,
    memory::keep_in_register,
    division::reciprocal,
    accumulators::split,
    unrolling::unroll,
];

/// The cure that gains most. Of two that gain about alike, the simpler one wins.
pub(in crate::analysis) fn best(subject: &Subject) -> Option<Advice> {
    if subject.body.len() > LONGEST_BODY {
        return None;
    }
    let mut best: Option<Advice> = None;
    for advice in FINDERS.iter().filter_map(|find| find(subject)) {
        let to_beat = best.as_ref().map_or(subject.cost.cycles, |it| it.cycles);
        if advice.cycles * WORTHWHILE <= to_beat {
            best = Some(advice);
        }
    }
    best
}
