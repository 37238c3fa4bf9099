//! Why a line is slow, as far as its counts tell.

use super::counts::{Counts, Role, Stall};
use super::recorded::Profile;

/// Waste counts from this many times the ideal.
const LEAST_WASTE: f64 = 1.5;
/// A coalesced access of 32 words makes up to this many requests, one for each sector.
const COALESCED_REQUESTS: f64 = 4.0;
/// A stall is a cause from this part of its line's time.
const LEAST_STALL: f64 = 0.3;
/// These are rough costs in instructions. They only decide whether misses outweigh a line's work.
const PENALTIES: [(Role, f64, Cause); 3] = [
    (Role::LastLevelMisses, 100.0, Cause::LastLevelMisses),
    (Role::FirstLevelMisses, 10.0, Cause::FirstLevelMisses),
    (Role::Mispredictions, 15.0, Cause::Mispredictions),
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Cause {
    /// Shared memory takes this many passes for each one that it needs.
    BankConflict(f64),
    /// This part of the sectors that are fetched holds nothing that was asked for.
    WastedSectors(f64),
    /// An access of a warp makes this many requests.
    ScatteredRequests(f64),
    /// The line spends this part of its time in the stall.
    Stall(Stall, f64),
    LastLevelMisses,
    FirstLevelMisses,
    Mispredictions,
}

impl Profile {
    /// The main cause is the first. Waste comes before stalls, as it is what makes them long.
    pub fn causes(&self, counts: &Counts) -> Vec<Cause> {
        let sum = |role| {
            let events = self
                .events
                .iter_enumerated()
                .filter(|(_, event)| event.role == role);
            events.map(|(event, _)| counts.get(event)).sum::<f64>()
        };
        let ratio = |role, ideal| Some(sum(role) / sum(ideal)).filter(|ratio| ratio.is_finite());
        let waste = |role, ideal| ratio(role, ideal).filter(|&ratio| ratio >= LEAST_WASTE);
        let passes = waste(Role::SharedPasses, Role::IdealSharedPasses);
        let sectors = waste(Role::Sectors, Role::IdealSectors);
        let requests = ratio(Role::GlobalRequests, Role::GlobalAccesses);
        let mut wastes = Vec::from_iter(passes.map(|it| (it, Cause::BankConflict(it))));
        wastes.extend(sectors.map(|it| (it, Cause::WastedSectors(1.0 - 1.0 / it))));
        let requests = requests.filter(|&it| it > COALESCED_REQUESTS);
        wastes.extend(requests.map(|it| (it / COALESCED_REQUESTS, Cause::ScatteredRequests(it))));

        let whole = counts.get(self.weight).max(f64::MIN_POSITIVE);
        let stalls = counts
            .stalls
            .iter()
            .map(|&(stall, count)| (stall, (count / whole).min(1.0)));
        let stalls = stalls.filter(|&(_, part)| part >= LEAST_STALL);
        let mut delays =
            Vec::from_iter(stalls.map(|(stall, part)| (part, Cause::Stall(stall, part))));
        let penalties =
            PENALTIES.map(|(role, penalty, cause)| (penalty * sum(role) / whole, cause));
        delays.extend(penalties.into_iter().filter(|&(part, _)| part >= 1.0));

        for list in [&mut wastes, &mut delays] {
            list.sort_by(|one, other| other.0.total_cmp(&one.0));
        }
        wastes
            .into_iter()
            .chain(delays)
            .map(|(_, cause)| cause)
            .collect()
    }
}
