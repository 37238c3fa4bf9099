//! Chooses the barriers at which a text is cut into pieces.

use super::reading::Reading;
use crate::asm::program::{Origin, Target};
use crate::asm::reader::expansion::Barrier;

/// Keeps those that start a function and that no edge of the control-flow graph crosses.
pub(super) fn uncrossed(mut barriers: Vec<Barrier>, reading: &Reading) -> Vec<Barrier> {
    let program = &reading.program;
    barriers.retain(|it| program.functions.raw.binary_search(&it.label).is_ok());
    // For each barrier, the first one after it that the edges which start just above it spare.
    let mut crossed_until = vec![0; barriers.len() + 1];
    let mut tie = |one: Origin, other: Origin| {
        let [one, other] = [one, other].map(|it| it.range.start.line);
        let [first, end] = [one.min(other), one.max(other)]
            .map(|line| barriers.partition_point(|it| it.line <= line));
        crossed_until[first] = end.max(crossed_until[first]);
    };
    for (id, statement) in program.statements.iter_enumerated() {
        // Control never falls from one statement to the very next across a barrier.
        if let Some(next) = statement.next.filter(|&next| next != id + 1) {
            tie(statement.origin, program.statement(next).origin);
        }
        if let Target::Table(table) = statement.target {
            let label = reading.links.tables[table.index()].label;
            tie(statement.origin, program.label(label).origin);
        }
        for label in program.targets(id).iter().map(|&it| program.label(it)) {
            tie(statement.origin, label.origin);
            if let Some(target) = label.statement {
                tie(label.origin, program.statement(target).origin);
            }
        }
    }
    let mut until = 0;
    let is_spared = |(index, _): &(usize, Barrier)| {
        until = until.max(crossed_until[*index]);
        until <= *index
    };
    let spared = barriers.into_iter().enumerate().filter(is_spared);
    spared.map(|(_, barrier)| barrier).collect()
}
