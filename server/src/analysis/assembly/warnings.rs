//! Findings on loops that one bound holds far above the others, and on markers without a pair.

use super::code::Costed;
use super::regions::{MAX_REGIONS, Marked};
use crate::analysis::advice::Spelling;
use crate::analysis::{AssemblyIssue, Finding, Issue, Loop, UnitKind};
use crate::asm::Instruction;
use crate::asm::work::Work;
use crate::config::Thresholds;
use crate::cpu::{Bound, Bounds, Cycles};
use crate::toolchain::map_in_parallel;

/// A loop this fast has nothing to gain: its counter or its branch takes a cycle.
const FAST: Cycles = 1.0;
/// A loop that is unrolled further than this leaves enough over for a warning.
const MOST_LEFT_OVER: u32 = 64;
/// The counter of a remainder loop is set within this many instructions before it.
const REMAINDER_SETUP: usize = 16;

/// A warning may need advice, which costs changed copies of its loop.
const LOOPS_PER_BATCH: usize = 16;

pub(in crate::analysis) fn of_loops<'a>(
    loops: impl Iterator<Item = Loop<'a>>,
    thresholds: &Thresholds,
) -> Vec<Finding> {
    let warning = |found: &Loop| found.briefly(|it| of_loop(it, thresholds).map(Box::new));
    let warnings = map_in_parallel(&Vec::from_iter(loops), LOOPS_PER_BATCH, warning);
    warnings.into_iter().flatten().map(|it| *it).collect()
}

fn of_loop(found: Loop, thresholds: &Thresholds) -> Option<Finding> {
    // With a callee or an unknown instruction the balance is not known, and a file without a loop
    // is not run over and over.
    if found.kind == UnitKind::File || found.cycles().certainty.is_lower_bound {
        return None;
    }
    let Bounds {
        ports,
        latency,
        front_end,
        ..
    } = found.cost.bounds;
    let exceeds = |bound: Cycles, other: Cycles, times: f64| {
        bound > FAST && bound >= times * other.max(front_end).max(FAST) - 1e-6
    };
    let is_chain = match found.cost.bounds.highest().0 {
        Bound::Ports if exceeds(ports, latency, thresholds.port_pressure) => false,
        Bound::Latency if exceeds(latency, ports, thresholds.carried_dependency) => true,
        _ => return None,
    };
    if found.peak().is_some() || is_remainder(found) {
        return None;
    }
    let unit = || Box::new(found.unit.clone());
    let has_cure = found.advice().is_some();
    match is_chain {
        true if has_cure => Some(Finding::warning(
            found.range,
            Issue::CarriedDependency(unit()),
        )),
        // A hash or a linked list is serial by its nature, and the hint says what limits it.
        true => None,
        false => (has_cure || waits_for_few_ports(found))
            .then(|| Finding::warning(found.range, Issue::PortPressure(unit()))),
    }
}

/// Whether the limit is work that an author can usually trade for other work, and that only some
/// of the ports can do. Arithmetic, divisions, loads and stores are what a loop is there for.
fn waits_for_few_ports(found: Loop) -> bool {
    let shares = found.port_work().shares_on(found.cost.busiest_ports);
    let is_tradable = |work: Work| matches!(work, Work::Shuffle | Work::Shift | Work::Conversion);
    let tradable = shares.iter().filter(|(work, _)| is_tradable(*work));
    tradable.map(|(_, share)| share).sum::<f64>() > 0.5
}

/// Whether the loop only finishes what an unrolled one left over, so that it runs a few times at
/// most. Its counter is then masked with a small number shortly before it, as in `and $7, %rax`.
fn is_remainder(found: Loop) -> bool {
    let instruction = |index: usize| {
        let costed = &found.code.instructions[index].costed;
        Some((&costed.cost.as_ref().ok()?.instruction, &**costed))
    };
    let closing = found.body.len() - 1;
    let inputs = found.cost.dependencies.iter().filter(|it| it.to == closing);
    let tests = inputs.filter_map(|input| instruction(found.body[input.from]));
    let counters = Vec::from_iter(
        tests
            .flat_map(|(test, _)| &test.reads)
            .map(|it| it.register),
    );
    let before = (0..found.body[0]).rev().take(REMAINDER_SETUP);
    // A negation or a shift of the counter on the way does not change how often the loop runs.
    let sets_counter = |(it, costed): &(&Instruction, &Costed)| {
        let spelling = Spelling::read(&costed.text, costed.syntax);
        let mnemonic = spelling.mnemonic.to_ascii_lowercase();
        let only_scales = ["neg", "sal", "shl", "lsl"]
            .iter()
            .any(|it| mnemonic.starts_with(it));
        !only_scales && it.writes.iter().any(|it| counters.contains(&it.register))
    };
    let setter = before.map_while(instruction).find(sets_counter);
    setter.is_some_and(|(_, costed)| {
        let spelling = Spelling::read(&costed.text, costed.syntax);
        let is_small_mask = |mask: u32| mask < MOST_LEFT_OVER && (mask + 1).is_power_of_two();
        spelling.mnemonic.to_ascii_lowercase().starts_with("and")
            && spelling.last_number().is_some_and(is_small_mask)
    })
}

/// For markers that lack their other half, and for those past the limit.
pub(super) fn of_regions(regions: &[Marked]) -> impl Iterator<Item = Finding> {
    regions.iter().enumerate().filter_map(|(index, region)| {
        let issue = match (region.begin, region.end) {
            _ if index == MAX_REGIONS => AssemblyIssue::TooManyRegions(MAX_REGIONS),
            (Some(_), Some(_)) => return None,
            (Some(_), None) => AssemblyIssue::RegionWithoutEnd {
                runs_to_end_of_file: region.runs_to_end,
            },
            (None, _) => AssemblyIssue::EndWithoutRegion,
        };
        let range = region.begin.or(region.end)?.range;
        Some(Finding::warning(range, Issue::Assembly(issue)))
    })
}
