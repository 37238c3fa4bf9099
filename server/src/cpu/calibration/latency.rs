//! Fits a form's latencies to its chains.

use super::probes::Probe;
use super::subject::Subject;
use crate::asm::instruction::Role;
use crate::cpu::Cycles;

const DESTINATION: Role = Role::Operand(0);

pub(super) fn fit(subject: &mut Subject) {
    let operands = (0..4).filter(|&it| {
        subject
            .instruction
            .reads
            .iter()
            .any(|read| read.role == Role::Operand(it))
    });
    let operands: Vec<u8> = operands.collect();
    let found = |&input: &u8| {
        let known = subject
            .timing
            .pair_latency(Role::Operand(input), DESTINATION, None)?;
        Some((input, known, correction(subject, Probe::Latency(input))?))
    };
    let found: Vec<(u8, Cycles, Cycles)> = operands.iter().filter_map(found).collect();
    let fitted = |&(_, known, change): &(u8, Cycles, Cycles)| (known + change).max(0.0);
    // The change of the slowest pair goes to the form's own latency, so that its other results follow.
    let slowest = found.iter().max_by(|a, b| fitted(a).total_cmp(&fitted(b)));
    // That of a form with a load is also the latency from the loaded data, which the twin knows better.
    let is_settled =
        subject.has_timed_twin && subject.instruction.loads() && subject.timing.latency.is_some();
    if let Some(slowest) = slowest.filter(|_| !is_settled) {
        let own = subject.timing.latency.unwrap_or(1.0);
        subject.timing.latency = Some((own + slowest.2).max(0.0));
    }
    for pair in &found {
        subject
            .timing
            .set_pair_latency(Role::Operand(pair.0), DESTINATION, fitted(pair));
    }
    if !operands.contains(&0) {
        fit_false_dependency(subject);
    }
    if let Some(change) =
        correction(subject, Probe::Address).filter(|_| subject.timing.latency.is_some())
    {
        subject.timing.load = (subject.timing.load + change).max(0.0);
    }
}

/// What the form's latency in a chain is off by. `None` where the probe does not tell.
fn correction(subject: &Subject, probe: Probe) -> Option<Cycles> {
    let measured = subject.measured(probe)?;
    let costs = subject.costs(probe, 1)?;
    let (chain, _) = subject.predicted(probe)?;
    let change = measured - chain;
    // The latency of a move that closes the chain is less sure, and the crossing may add a cycle.
    let crosses_files = costs
        .get(1)
        .is_some_and(|it| it.timing.latency != Some(0.0) && it.timing.latency != Some(1.0));
    // A form is rarely quicker than its twin, so it takes more to believe that.
    let is_odd = subject.has_timed_twin && measured < chain;
    let noise = f64::max(
        if crosses_files || is_odd { 1.5 } else { 0.4 },
        0.06 * measured,
    );
    let throughput = subject.measured(Probe::Throughput).unwrap_or(0.0);
    // Such a probe was limited by something else, or the core does the instruction at renaming.
    let is_upper_bound = measured < 1.1 * throughput || measured < 0.9;
    let is_chained_anyway = || {
        subject
            .predicted(Probe::Throughput)
            .is_some_and(|(own, _)| own >= chain && own > 0.0)
    };
    if change.abs() < noise {
        return (chain > 0.0 || measured < 0.9).then_some(0.0);
    }
    if change > 0.0 && is_upper_bound && (measured < 0.9 || !is_chained_anyway()) {
        return None;
    }
    // Two moves that can only be timed together share the difference.
    let shares = costs.len() == 2 && !subject.fitted.has(costs[1].instruction.form);
    let change = if shares { change / 2.0 } else { change };
    // Where ports differ in their latency, a chain takes the mean.
    Some(if (change - change.round()).abs() > 0.42 {
        (change * 2.0).round() / 2.0
    } else {
        change.round()
    })
}

/// Copies that only write one register are no faster than a chain, if each waits for the last.
fn fit_false_dependency(subject: &mut Subject) {
    let (Some(same), Some(apart)) = (
        subject.measured(Probe::Latency(0)),
        subject.measured(Probe::Throughput),
    ) else {
        return;
    };
    let waits = same > 0.9 && same > 1.5 * apart;
    let latency = subject.timing.result_latency(DESTINATION);
    if waits && !subject.timing.waits.contains(&DESTINATION) {
        subject.timing.waits.push(DESTINATION);
        if (same - latency).abs() > 0.5 {
            subject
                .timing
                .set_pair_latency(DESTINATION, DESTINATION, same.round());
        }
    } else if same < 0.7 * latency && !waits {
        subject.timing.waits.retain(|&role| role != DESTINATION);
    }
}
