//! What limits a loop: the kind of work first, and then the ports that do it.

use crate::analysis::Loop;
use crate::asm::work::Work;

/// A hint names this many ports.
const MOST_PORTS_IN_HINT: u32 = 3;
/// One or two kinds of work stand for all if they have this share of the busiest ports' time.
const MOST_OF_THE_TIME: f64 = 0.8;

/// Such as `shuffles (p5)`. Short text leaves out a long list of ports, and those of memory, whose
/// names tell nothing more.
pub(super) fn port_limit(found: Loop, is_short: bool) -> String {
    let ports = found.cost.busiest_ports;
    let mut text = limiting_work(found);
    let Some(&(most, _)) = found.port_work().shares_on(ports).first() else {
        return text;
    };
    if !is_short || ports.len() <= MOST_PORTS_IN_HINT && !most.is_memory() {
        let names = ports
            .iter()
            .map(|port| found.code.core.ports[port].as_str());
        text += &format!(" ({})", Vec::from_iter(names).join(" "));
    }
    text
}

/// Such as `shuffles`.
pub(super) fn limiting_work(found: Loop) -> String {
    let (work, ports) = (found.port_work(), found.cost.busiest_ports);
    let shares = work.shares_on(ports);
    let name = |kind| match kind {
        Work::Load if work.is_limited_by_vectors() => "vector loads",
        _ => work_name(kind),
    };
    match shares[..] {
        [] => "ports".into(),
        [(only, share), ..] if share >= MOST_OF_THE_TIME => name(only).to_owned(),
        [(one, share), (other, more), ..] if share + more >= MOST_OF_THE_TIME => {
            format!(
                "{} and {}",
                work_name(one.min(other)),
                work_name(one.max(other))
            )
        }
        _ if work.is_limited_by_vectors() => work_name(Work::OtherVector).to_owned(),
        _ => "mixed operations".to_owned(),
    }
}

fn work_name(work: Work) -> &'static str {
    match work {
        Work::Fma => "FMAs",
        Work::FloatMultiply => "FP multiplies",
        Work::FloatAdd => "FP adds",
        Work::Shuffle => "shuffles",
        Work::Conversion => "conversions",
        Work::OtherVector => "vector operations",
        Work::Division => "divisions",
        Work::SquareRoot => "square roots",
        Work::Multiply => "multiplies",
        Work::Shift => "shifts",
        Work::OtherInteger => "integer operations",
        Work::Branch => "branches",
        Work::Load => "loads",
        Work::Store => "stores",
    }
}
