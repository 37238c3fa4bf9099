//! Fits a form's issue slots and ports to its probes without chains.

use super::probes::Probe;
use super::subject::Subject;
use crate::asm::{self, Syntax};
use crate::cpu::model::Model;
use crate::cpu::timing::Pressure;
use crate::cpu::{Cycles, PortSet};

/// A timing within this factor of the prediction confirms it. Real cores use their ports imperfectly.
const CLOSE: f64 = 1.15;
/// The same where a twin has been timed, and for memory and microcode, whose timings vary more.
const CLOSE_TO_TWIN: f64 = 1.45;

/// A timing, and the work that ran beside each copy of the form.
struct Mix {
    cycles: Cycles,
    others: Pressure,
    /// What limits it whatever the form's ports are.
    floor: Cycles,
}

pub(super) fn fit(subject: &mut Subject) {
    let (Some(measured), Some((chain, _))) = (
        subject.measured(Probe::Throughput),
        subject.predicted(Probe::Throughput),
    ) else {
        return;
    };
    let width = f64::from(subject.fitted.model.parameters.issue_width);
    // Loads in a row may collide in the cache's banks, which says nothing of the form.
    let is_near_load_limit =
        subject.instruction.loads() && subject.has_timed_twin && measured < 0.75;
    if measured * width < 0.9 || is_near_load_limit {
        return;
    }
    // The copies share few registers, so their chains may be what was timed.
    let is_upper_bound = chain > 0.7 * measured;
    let most_slots = (measured * width).round().max(1.0) as u32;
    if f64::from(subject.timing.slots) / width > measured * CLOSE
        || (subject.timing.alone
            && !is_upper_bound
            && f64::from(subject.timing.slots) / width * CLOSE_TO_TWIN < measured)
    {
        subject.timing.slots = most_slots;
    }
    let mixes = mixes(subject, chain);
    let Some(alone) = mixes.first() else { return };
    // Copies that also form chains get in each other's way more often.
    let has_memory = !subject.timing.memory.is_empty();
    let close = if subject.has_timed_twin || has_memory {
        CLOSE_TO_TWIN
    } else {
        CLOSE
    };
    let close = if subject.timing.alone {
        CLOSE_TO_TWIN
    } else {
        close
    };
    let slack = if chain > 0.35 * measured {
        close.max(1.3)
    } else {
        close
    };
    // Without rivals, a timing tells how many ports one micro-op has, but not which of several is scarce.
    let operations = subject.timing.ports.as_ref().map(Vec::len);
    let can_tell_ports = operations != Some(0) && (mixes.len() > 1 || operations.unwrap_or(1) == 1);
    if measured < 4.0 && !is_upper_bound && close == CLOSE && can_tell_ports {
        choose_ports(subject, &mixes, slack);
    }
    let predicted = predict(subject, subject.timing.ports.as_ref(), alone);
    // One timing by itself may be a slip of the clock. Copies into one register time the same thing,
    // and the mixes show it too.
    let second = subject.measured(Probe::Latency(0));
    let mixes_agree = mixes.len() > 1
        && (mixes[1..].iter())
            .all(|mix| mix.cycles * CLOSE > predict(subject, subject.timing.ports.as_ref(), mix));
    let is_doubted = second.is_some_and(|it| it < predicted * close && it * close > predicted);
    if predicted > measured * close {
        if !(is_doubted || mixes_agree && measured < 0.5) {
            shrink(subject, measured);
        }
    } else if (predicted * slack < measured && !is_upper_bound && !is_doubted)
        || subject.timing.ports.is_none()
    {
        stretch(subject, measured, most_slots);
    }
}

/// The form by itself comes first.
fn mixes(subject: &Subject, chain: Cycles) -> Vec<Mix> {
    let width = f64::from(subject.fitted.model.parameters.issue_width);
    let mix = |probe| {
        let cycles = subject.measured(probe)?;
        let costs = subject.costs(probe, 1)?;
        let others = costs
            .iter()
            .filter(|it| it.instruction.form != subject.instruction.form);
        let slots: u32 = costs.iter().map(|it| it.micro_ops).sum();
        Some(Mix {
            cycles,
            others: others.flat_map(|it| it.pressure.iter().copied()).collect(),
            floor: (f64::from(slots) / width).max(chain.min(cycles)),
        })
    };
    let is_wanted = |probe: &Probe| matches!(probe, Probe::Throughput | Probe::Beside(_));
    let mixes = Probe::all().filter(is_wanted).filter_map(mix).enumerate();
    // A rival of the form's own kind says nothing new.
    mixes
        .filter(|(place, it)| *place == 0 || !it.others.is_empty())
        .map(|(_, it)| it)
        .collect()
}

fn predict(subject: &Subject, ports: Option<&Pressure>, mix: &Mix) -> Cycles {
    let work = ports
        .into_iter()
        .flatten()
        .chain(&subject.timing.memory)
        .chain(&mix.others);
    subject
        .fitted
        .model
        .port_bound(work.copied())
        .max(mix.floor)
}

/// Takes the micro-ops that explain the mixes best, if they do so clearly better than the model's.
fn choose_ports(subject: &mut Subject, mixes: &[Mix], slack: f64) {
    let error = |ports: Option<&Pressure>| -> f64 {
        let miss = |(place, mix): (usize, &Mix)| {
            let ratio = mix.cycles / predict(subject, ports, mix);
            let excess = f64::max(ratio / slack, 0.96 / ratio).ln();
            excess.max(0.0) * if place == 0 { 2.0 } else { 1.0 }
        };
        mixes.iter().enumerate().map(miss).sum()
    };
    let own = subject.timing.ports.clone().unwrap_or_default();
    let own_error = error(Some(&own));
    // With rivals, the form's own timing must not be the only one that is off.
    let only_own_is_fast = mixes.len() > 1
        && mixes[0].cycles < 0.45
        && own_error
            < 2.01 * (0.96 * predict(subject, Some(&own), &mixes[0]) / mixes[0].cycles).ln();
    if own_error < 0.15 || only_own_is_fast {
        return;
    }
    let core = &subject.fitted.model.parameters;
    let is_scheduled = |ports: PortSet| {
        core.schedulers
            .iter()
            .any(|(served, _)| ports.is_within(*served))
    };
    let (old, units): (Pressure, Pressure) =
        own.iter().partition(|(ports, _)| is_scheduled(*ports));
    let used = PortSet(old.iter().fold(0, |all, (ports, _)| all | ports.0));
    let is_vector = subject
        .instruction
        .reads
        .iter()
        .chain(&subject.instruction.writes)
        .any(|it| it.name.contains("mm"));
    let mut sets = common_port_sets(subject.fitted.model, is_vector);
    sets.extend(old.iter().map(|(ports, _)| *ports));
    sets.sort();
    sets.dedup();
    let counts = [1.0, 2.0, 3.0, 4.0];
    let singles = sets
        .iter()
        .flat_map(|&ports| counts.map(|count| vec![(ports, count)]));
    let pairs = (sets.iter().enumerate()).flat_map(|(place, &first)| {
        sets[place + 1..].iter().flat_map(move |&second| {
            [(1.0, 1.0), (2.0, 1.0), (1.0, 2.0)].map(|(a, b)| vec![(first, a), (second, b)])
        })
    });
    let scored = singles
        .chain(pairs.filter(|_| mixes.len() > 1))
        .map(|candidate: Pressure| {
            // Among equals, the best has as many micro-ops as slots, on the ports that the model had.
            let count: f64 = candidate.iter().map(|(_, cycles)| cycles).sum();
            let ports = candidate.iter().fold(0, |all, (ports, _)| all | ports.0);
            let strangeness = (count - f64::from(subject.timing.slots)).abs()
                + 0.2 * f64::from((ports ^ used.0).count_ones());
            let whole = [candidate, units.clone()].concat();
            (error(Some(&whole)) + 0.03 * strangeness, whole)
        });
    let best = scored.min_by(|a, b| a.0.total_cmp(&b.0));
    if let Some((_, ports)) = best.filter(|(error, _)| *error < 0.5 * own_error) {
        subject.timing.ports = Some(ports);
    }
}

/// The sets of ports that the model gives to everyday instructions of this kind.
fn common_port_sets(model: &Model, is_vector: bool) -> Vec<PortSet> {
    let texts: &[&str] = match is_vector {
        true => &[
            "pand xmm0, xmm1",
            "mulpd xmm0, xmm1",
            "addpd xmm0, xmm1",
            "pshufb xmm0, xmm1",
            "psllw xmm0, 1",
            "pmullw xmm0, xmm1",
            "psadbw xmm0, xmm1",
            "pmovmskb eax, xmm0",
            "vpandd zmm0, zmm1, zmm2",
            "vpsllw zmm0, zmm1, 1",
            "vpermq ymm0, ymm1, 1",
        ],
        false => &[
            "and eax, ebx",
            "shl eax, 2",
            "imul eax, ebx",
            "adc eax, ebx",
            "cmove eax, ebx",
            "lzcnt eax, ebx",
        ],
    };
    let costs = texts
        .iter()
        .flat_map(|text| model.cost(&asm::parse(text, Syntax::Intel)?));
    let sets = costs.filter_map(|cost| Some(cost.pressure.first()?.0));
    // One port of a pair may have a unit to itself.
    sets.flat_map(|set| {
        [set].into_iter().chain(
            set.iter()
                .filter(move |_| set.len() == 2)
                .map(|port| PortSet(1 << port)),
        )
    })
    .collect()
}

/// Cuts all work that would by itself take longer than the whole form does.
fn shrink(subject: &mut Subject, measured: Cycles) {
    let (model, timing) = (subject.fitted.model, &mut subject.timing);
    // A mask or a load does not make an operation faster than its twin.
    let is_settled = subject.has_timed_twin && measured < 1.0;
    for work in timing
        .ports
        .iter_mut()
        .filter(|_| !is_settled)
        .chain([&mut timing.memory])
    {
        for (ports, cycles) in work.iter_mut() {
            *cycles = cycles.min(rounded(measured * f64::from(ports.len())));
        }
        let share = measured / model.port_bound(work.iter().copied());
        if share * CLOSE < 1.0 {
            work.iter_mut()
                .for_each(|(_, cycles)| *cycles = rounded(*cycles * share));
        }
    }
}

/// Makes the scarcest of the form's ports as busy as was timed. A form without any is microcode.
fn stretch(subject: &mut Subject, measured: Cycles, most_slots: u32) {
    let timing = &mut subject.timing;
    let per_port = |&(ports, cycles): &(PortSet, Cycles)| cycles / f64::from(ports.len());
    let operations = timing.ports.get_or_insert_default();
    let blames_memory =
        !timing.memory.is_empty() && measured < if operations.is_empty() { 4.0 } else { 0.95 };
    let work = if blames_memory {
        &mut timing.memory
    } else {
        operations
    };
    match work
        .iter_mut()
        .max_by(|a, b| per_port(a).total_cmp(&per_port(b)))
    {
        Some((ports, cycles)) => *cycles = rounded(measured * f64::from(ports.len())),
        None if measured > 0.45 => timing.slots = most_slots,
        None => {}
    }
}

/// To a whole number where the noise of a timing allows it.
fn rounded(cycles: Cycles) -> Cycles {
    match (cycles / cycles.round() - 1.0).abs() < 0.06 {
        true => cycles.round(),
        false => (cycles * 20.0).round().max(1.0) / 20.0,
    }
}
