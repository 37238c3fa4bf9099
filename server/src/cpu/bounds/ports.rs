//! The port bound: work placed on ports so that the busiest has the least.

use crate::cpu::{Cycles, PortSet, Spread};

const CLOSE: f64 = 1e-9;
/// Levelling converges geometrically; the cap only keeps the time bounded.
const MAX_ROUNDS: usize = 500;

pub(super) struct Placement {
    demands: Vec<Demand>,
    /// Cycles on each port.
    pub totals: Vec<Cycles>,
    pub bound: Cycles,
    pub busiest: PortSet,
}

/// All the work that has one choice of ports.
struct Demand {
    ports: PortSet,
    cycles: Cycles,
    /// (port, cycles).
    shares: Vec<(usize, Cycles)>,
}

impl Placement {
    pub fn new(
        work: impl Iterator<Item = (PortSet, Cycles)>,
        port_count: usize,
        spread: Spread,
    ) -> Placement {
        let mut demands: Vec<Demand> = Vec::new();
        for (ports, cycles) in work {
            match demands.iter_mut().find(|demand| demand.ports == ports) {
                Some(demand) => demand.cycles += cycles,
                None => demands.push(Demand {
                    ports,
                    cycles,
                    shares: Vec::new(),
                }),
            }
        }
        let mut totals = vec![0.0; port_count];
        for demand in &mut demands {
            let share = demand.cycles / f64::from(demand.ports.len());
            demand.shares = demand.ports.iter().map(|port| (port, share)).collect();
            demand.ports.iter().for_each(|port| totals[port] += share);
        }
        let mut placement = Placement {
            demands,
            totals,
            bound: 0.0,
            busiest: PortSet(0),
        };
        if spread == Spread::Optimal {
            placement.level();
        }
        let most = placement.totals.iter().copied().fold(0.0, f64::max);
        let is_busiest =
            |(_, total): &(usize, &Cycles)| most > 0.0 && **total > most * (1.0 - 1e-5);
        let busiest = PortSet(
            placement
                .totals
                .iter()
                .enumerate()
                .filter(is_busiest)
                .fold(0, |set, (port, _)| set | 1 << port),
        );
        // What only the busiest ports can do, divided among them, is the bound without rounding error.
        let confined: Cycles = placement
            .demands
            .iter()
            .filter(|demand| demand.ports.is_within(busiest))
            .map(|demand| demand.cycles)
            .sum();
        let exact = confined / f64::from(busiest.len().max(1));
        placement.bound = if (exact - most).abs() < 1e-4 * most {
            exact
        } else {
            most
        };
        placement.busiest = busiest;
        placement
    }

    /// Pours each demand in turn onto its least busy ports. That minimises the sum of the squared
    /// totals, and with it the highest total, then the next highest, and so on.
    fn level(&mut self) {
        let mut others = Vec::new();
        for _ in 0..MAX_ROUNDS {
            let mut moved: Cycles = 0.0;
            for demand in self
                .demands
                .iter_mut()
                .filter(|demand| demand.shares.len() > 1)
            {
                others.clear();
                others.extend(
                    demand
                        .shares
                        .iter()
                        .map(|&(port, share)| self.totals[port] - share),
                );
                others.sort_by(f64::total_cmp);
                let level = water_level(&others, demand.cycles);
                for (port, share) in &mut demand.shares {
                    let rest = self.totals[*port] - *share;
                    let poured = (level - rest).max(0.0);
                    moved = moved.max((poured - *share).abs() / level);
                    (*share, self.totals[*port]) = (poured, rest + poured);
                }
            }
            if moved < CLOSE {
                return;
            }
        }
    }

    /// How some of the work is placed, as (port, cycles).
    pub fn ports_of(&self, work: &[(PortSet, Cycles)]) -> Vec<(usize, Cycles)> {
        let mut placed: Vec<(usize, Cycles)> = Vec::new();
        for &(ports, cycles) in work {
            let Some(demand) = self.demands.iter().find(|demand| demand.ports == ports) else {
                continue;
            };
            for &(port, share) in demand
                .shares
                .iter()
                .filter(|(_, share)| *share > 1e-6 * demand.cycles)
            {
                let part = share / demand.cycles * cycles;
                match placed.iter_mut().find(|(known, _)| *known == port) {
                    Some((_, total)) => *total += part,
                    None => placed.push((port, part)),
                }
            }
        }
        placed.sort_by_key(|&(port, _)| port);
        placed
    }
}

/// The level that `volume` reaches over floors in rising order.
fn water_level(floors: &[Cycles], volume: Cycles) -> Cycles {
    let mut sum = volume;
    let level = |(index, floor): (usize, &Cycles)| {
        sum += floor;
        sum / (index + 1) as f64
    };
    floors
        .iter()
        .enumerate()
        .map(level)
        .fold(f64::INFINITY, f64::min)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::fuzzing::seeded())]

        #[test]
        fn the_bound_is_that_of_the_densest_set_of_ports(work in prop::collection::vec((1..256u64, 1..20u32), 1..12)) {
            let work: Vec<_> = work.into_iter().map(|(ports, cycles)| (PortSet(ports), f64::from(cycles))).collect();
            let density = |set: PortSet| {
                work.iter().filter(|(ports, _)| ports.is_within(set)).map(|(_, cycles)| cycles).sum::<f64>() / f64::from(set.len())
            };
            let densest = (1..256).map(|set| density(PortSet(set))).fold(0.0, f64::max);
            let placement = Placement::new(work.iter().copied(), 8, Spread::Optimal);
            prop_assert!((placement.bound - densest).abs() < 1e-9);
            prop_assert!(Placement::new(work.iter().copied(), 8, Spread::Even).bound >= densest - 1e-9);
            let placed: f64 = placement.ports_of(&work).iter().map(|(_, cycles)| cycles).sum();
            prop_assert!((placed - work.iter().map(|(_, cycles)| cycles).sum::<f64>()).abs() < 1e-3);
        }
    }
}
