//! What lifting a loop's top bound would give.

use super::Body;
use super::graph::MEMORY;
use crate::cpu::model::Model;
use crate::cpu::{Advice, Bound, Chain, Cure, Cycles, LoopCost};

/// A smaller gain is within the model's error.
const WORTHWHILE: f64 = 1.1;

/// `other_ports` is the most work on any port but the busiest.
pub(super) fn advice(
    core: &Model,
    body: &Body,
    cost: &LoopCost,
    other_ports: Cycles,
) -> Option<Advice> {
    let bounds = &cost.bounds;
    let next = match cost.bottleneck {
        Bound::Latency => {
            let faster = cost
                .carried
                .iter()
                .map(|chain| chain.cycles)
                .find(|&cycles| cycles * WORTHWHILE < bounds.latency);
            bounds
                .ports
                .max(bounds.front_end)
                .max(faster.unwrap_or(0.0))
        }
        Bound::Ports => bounds.latency.max(bounds.front_end).max(other_ports),
        Bound::FrontEnd => bounds.ports.max(bounds.latency),
        Bound::Scheduler => bounds.highest().1,
    };
    if next * WORTHWHILE > cost.cycles || next == 0.0 {
        return None;
    }
    let cure = match cost.bottleneck {
        Bound::Latency => split(
            body,
            &cost.carried,
            (bounds.latency / next - 1e-6).ceil() as usize,
        )?,
        Bound::Scheduler if core.parameters.is_in_order() => Cure::WorkBetweenResultAndUse,
        Bound::Scheduler => Cure::ShorterChains,
        Bound::Ports => Cure::LessWorkOn(cost.busiest_ports),
        Bound::FrontEnd
            if bounds.front_end
                > f64::from(cost.micro_ops) / f64::from(core.parameters.issue_width) + 1e-6 =>
        {
            Cure::Unroll
        }
        Bound::FrontEnd => Cure::FewerMicroOpsThan(cost.micro_ops),
    };
    Some(Advice { cure, cycles: next })
}

fn split(body: &Body, chains: &[Chain], ways: usize) -> Option<Cure> {
    let slowest = chains.first()?;
    let count = ways
        * chains
            .iter()
            .take_while(|chain| chain.cycles * WORTHWHILE >= slowest.cycles)
            .count();
    let steps = || {
        slowest
            .links
            .iter()
            .filter(|link| link.latency > 0.0)
            .filter_map(|link| body[link.index])
    };
    let first = steps().next()?;
    let is_reduction = steps()
        .all(|cost| cost.timing.associative && cost.instruction.form == first.instruction.form);
    Some(if slowest.via == MEMORY {
        Cure::NoChainThroughMemory
    } else if is_reduction {
        Cure::Accumulators(count)
    } else {
        Cure::IndependentChains(count)
    })
}
