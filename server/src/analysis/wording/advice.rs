//! What would make a loop faster, and what its figure takes for granted.

use crate::cpu::{Advice, Assumption, Core, Cure};

/// Such as `4 accumulators: 1.0 cycles`.
pub(crate) fn advice(advice: &Advice, core: &Core) -> String {
    let cure = match advice.cure {
        Cure::Accumulators(count) => format!("{count} accumulators"),
        Cure::IndependentChains(count) => format!("{count} independent chains"),
        Cure::NoChainThroughMemory => "no chain through memory".into(),
        Cure::WorkBetweenResultAndUse => "other work between each result and its use".into(),
        Cure::ShorterChains => "shorter or interleaved chains".into(),
        Cure::LessWorkOn(ports) => format!("less work on {}", core.port_names(ports)),
        Cure::Unroll => "fewer taken branches (unroll it)".into(),
        Cure::FewerMicroOpsThan(count) => format!("fewer than {count} micro-ops"),
    };
    format!("{cure}: {:.1} cycles", advice.cycles)
}

pub(crate) fn assumption(assumption: &Assumption) -> String {
    match assumption {
        Assumption::ClosedPort => {
            "The widest vector instructions close a port to the narrower ones in this loop."
        }
        Assumption::SplitLoads => {
            "Loads at these offsets cannot all be aligned; those that cross a cache line count \
             twice."
        }
        Assumption::DistinctPointers => "Pointers not known to alias are taken as distinct.",
        Assumption::FailedForward => {
            "A load needs more bytes than the last store to them holds, so it waits until that \
             store is done."
        }
    }
    .into()
}
