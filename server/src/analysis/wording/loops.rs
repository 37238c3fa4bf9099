//! What hints, hovers, the outline, the panel and the terminal say of a loop.

use serde::Serialize;

use super::advice::{advice, assumption, explanation, peak};
use super::doubts::doubt;
use super::limits::port_limit;
use super::{names, numbers};
use crate::analysis::assembly::Peak;
use crate::analysis::{Loop, UnitKind};
use crate::cpu::{Assumption, Bound, Cycles};
use crate::source::Doubt;

#[derive(Serialize)]
pub(crate) struct NamedBound {
    pub name: String,
    pub cycles: Cycles,
    pub limits: bool,
}

/// Such as `4.0 cy/iter, latency via ymm0 (znver3)`.
pub(crate) fn summary(found: Loop) -> String {
    let mut summary = format!("{} cy/iter", cycles(found));
    if found.kind == UnitKind::File {
        summary.push_str(" if looped");
    }
    if found.has_figures() {
        summary += &format!(", {}", short_limit(found));
    }
    let mut target = found.target.clone();
    for doubt in &found.doubts {
        match doubt {
            Doubt::UnknownInstructions(count) => summary += &format!(", {count} unknown"),
            Doubt::Call => summary += ", + call",
            Doubt::Branches(_) => summary += ", one path",
            Doubt::StandIn(_) => target += " stands in",
            Doubt::BorrowedModel { lender, .. } => target += &format!(" as {lender}"),
            _ => {}
        }
    }
    let measured = found.measured_cycles().map(numbers::cycles);
    let measured = measured.map_or(String::new(), |cycles| format!(", measured {cycles}"));
    format!("{summary} ({target}){measured}")
}

/// The cycles of an iteration with their marks, such as `≥4.0`.
pub(crate) fn cycles(found: Loop) -> String {
    found.cycles().text(numbers::cycles)
}

/// A bound's name for a hint or a table.
pub(crate) fn bound_name(found: Loop, bound: Bound) -> String {
    match (bound, found.cost.carried.first()) {
        (Bound::Latency, Some(chain)) => format!("latency via {}", chain.via),
        (Bound::Latency, None) => "latency".into(),
        (Bound::FrontEnd, _) => "front end".into(),
        (Bound::Scheduler, _) => "scheduler".into(),
        (Bound::Ports, _) => port_limit(found, true),
    }
}

/// What limits the loop, for a hint or a table.
pub(crate) fn short_limit(found: Loop) -> String {
    match (found.has_figures(), found.peak()) {
        (false, _) => "no known instruction".into(),
        (_, Some(Peak::Fma(_))) => "FMAs at peak".into(),
        (_, Some(Peak::Arithmetic(_))) => "FP units at peak".into(),
        (_, Some(Peak::Copy)) => format!("{} at peak", port_limit(found, true)),
        (_, None) => bound_name(found, found.cost.bottleneck),
    }
}

/// What limits the loop, with all the ports that have a part in it.
pub(crate) fn limit(found: Loop) -> String {
    match found.cost.bottleneck {
        Bound::Ports => port_limit(found, false),
        bound => bound_name(found, bound),
    }
}

/// The highest bound is the first.
pub(crate) fn bounds(found: Loop) -> Vec<NamedBound> {
    let cycles = found.cost.bounds;
    let all = [
        (Bound::Latency, cycles.latency),
        (Bound::Ports, cycles.ports),
        (Bound::FrontEnd, cycles.front_end),
    ];
    let scheduler = cycles.scheduler.map(|cycles| (Bound::Scheduler, cycles));
    let named = |(bound, cycles)| NamedBound {
        name: bound_name(found, bound),
        cycles,
        limits: bound == found.cost.bottleneck,
    };
    let mut bounds: Vec<NamedBound> = all.into_iter().chain(scheduler).map(named).collect();
    bounds.sort_by(|a, b| (b.limits.cmp(&a.limits)).then(b.cycles.total_cmp(&a.cycles)));
    bounds
}

pub(crate) fn kind_name(found: Loop) -> &'static str {
    match found.kind {
        UnitKind::Region => "Region",
        UnitKind::File => "Whole file",
        _ => "Loop",
    }
}

/// For the start of a hover or a panel, such as `Loop .L3 in dot, lines 4-9`. `quoted` writes a
/// name.
pub(crate) fn heading(found: Loop, quoted: fn(&str) -> String) -> String {
    let name = |symbol: &str| quoted(&names::symbol(symbol));
    let mut title = kind_name(found).to_owned();
    title.extend(found.label().map(|label| format!(" {}", name(label))));
    title.extend(found.function.iter().map(|it| format!(" in {}", name(it))));
    match found.written_lines() {
        (first, last) if first >= last => format!("{title}, line {first}"),
        (first, last) => format!("{title}, lines {first}-{last}"),
    }
}

/// For use within a sentence, such as "loop `.L3` in `sum`".
pub(crate) fn loop_title(found: Loop) -> String {
    let mut title = match found.kind {
        UnitKind::Loop => "loop".to_owned(),
        _ => "region".to_owned(),
    };
    title.extend(
        found
            .label()
            .map(|label| format!(" `{}`", names::symbol(label))),
    );
    let function = found.function.as_deref();
    let function = function.filter(|_| function != found.label());
    title.extend(function.map(|function| format!(" in `{}`", names::symbol(function))));
    title
}

/// That the loop is at its peak, or what would make it faster, if either is known.
pub(crate) fn verdict(found: Loop) -> Option<String> {
    let Some(best) = found.advice() else {
        return found.peak().map(peak);
    };
    let mut text = format!("With {}.", advice(best, found));
    text.extend(explanation(&best.cure).map(|sentence| format!(" {sentence}")));
    Some(text)
}

/// For a loop that waits for a few ports, and has no known cure.
pub(crate) fn imbalance(found: Loop) -> String {
    let bounds = found.cost.bounds;
    format!(
        "The loop waits for {}, while its latency and the front end allow {} cycles. Look for ways \
         to need fewer of them.",
        port_limit(found, false),
        numbers::cycles(bounds.latency.max(bounds.front_end)),
    )
}

/// A sentence for each reason that the figure is less than exact.
pub(crate) fn doubts(found: Loop) -> Vec<String> {
    let whole_file = (found.kind == UnitKind::File)
        .then(|| "The file has no loop or marker, so it counts as one loop's body.".into());
    let doubts = found.doubts.iter().map(doubt);
    whole_file.into_iter().chain(doubts).collect()
}

/// What the figure takes for granted about this loop in particular.
pub(crate) fn own_assumptions(found: Loop) -> impl Iterator<Item = String> {
    let with_lines = move |(store, load)| {
        format!(
            "Store forwarding fails: the load on line {} needs more bytes than the store on line \
             {} holds, so it waits until that store is done.",
            found.written_line(load),
            found.written_line(store)
        )
    };
    (found.cost.assumptions.iter()).filter_map(move |it| match it {
        Assumption::DistinctPointers => None,
        Assumption::FailedForward => {
            Some(found.failed_forward().map_or(assumption(it), with_lines))
        }
        _ => Some(assumption(it)),
    })
}

/// What it takes for granted as the figures of most loops do, so that a report can say it once.
pub(crate) fn common_assumptions(found: Loop) -> impl Iterator<Item = String> {
    let assumptions = found.cost.assumptions.iter();
    let pointers = assumptions.filter(|it| **it == Assumption::DistinctPointers);
    let always = "Data is taken to be in the L1 cache, and branches to be predicted.";
    [always.into()].into_iter().chain(pointers.map(assumption))
}

pub(crate) fn assumptions(found: Loop) -> Vec<String> {
    own_assumptions(found)
        .chain(common_assumptions(found))
        .collect()
}
