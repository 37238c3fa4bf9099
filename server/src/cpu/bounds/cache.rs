//! Work that depends on where accesses fall in cache lines.

use rustc_hash::FxHashMap;

use super::front_end::Issued;
use super::memory::{Forward, Place};
use crate::cpu::Body;
use crate::cpu::rules::Parameters;

const LINE_BYTES: i64 = 64;
/// Narrower loads cross a line too rarely to count.
const NARROWEST_SPLIT: i64 = 16;

/// Vector loads at different offsets from one pointer cannot all be aligned. An offset that most
/// of them share is taken as aligned, and else the pointer itself. The others cross a line now and then, and
/// take the load ports again.
/// Says whether there are any.
pub(super) fn add_split_loads(
    body: &Body,
    issued: &mut [Issued],
    places: &[Place],
    core: &Parameters,
) -> bool {
    let loads = || {
        places.iter().filter(|place| {
            core.split_load > 0.0
                && !place.stores
                && (NARROWEST_SPLIT..=LINE_BYTES).contains(&place.bytes)
        })
    };
    let mut offsets: FxHashMap<(u64, i64), [u32; LINE_BYTES as usize]> = FxHashMap::default();
    let offset = |place: &Place| place.offset.rem_euclid(place.bytes) as usize;
    for place in loads() {
        offsets.entry((place.base, place.bytes)).or_insert([0; _])[offset(place)] += 1;
    }
    let mut found = false;
    for place in loads() {
        let counts = &offsets[&(place.base, place.bytes)];
        let all: u32 = counts.iter().sum();
        let aligned = counts
            .iter()
            .position(|&count| 2 * count > all)
            .unwrap_or(0);
        let Some(cost) = body[place.index].filter(|_| aligned != offset(place)) else {
            continue;
        };
        let share = core.split_load * place.bytes as f64 / LINE_BYTES as f64;
        let again = cost
            .timing
            .memory
            .iter()
            .map(|&(ports, cycles)| (ports, cycles * share));
        issued[place.index].pressure.to_mut().extend(again);
        found = true;
    }
    found
}

/// A load that cannot get its data from the store buffer blocks the next such load.
pub(super) fn add_failed_forwards(issued: &mut [Issued], forwards: &[Forward], core: &Parameters) {
    for forward in forwards.iter().filter(|forward| !forward.whole) {
        issued[forward.load]
            .pressure
            .to_mut()
            .extend(&core.failed_forward);
    }
}

/// The cache takes one line a cycle, so two stores go in together only if they follow each other
/// and are near enough to share a line.
pub(super) fn add_store_commits(issued: &mut [Issued], places: &[Place], core: &Parameters) {
    let Some(commit) = core.store_commit else {
        return;
    };
    let mut unpaired: Option<&Place> = None;
    for place in places.iter().filter(|place| place.stores) {
        let is_near = |first: &Place| {
            first.base == place.base && first.offset.abs_diff(place.offset) < LINE_BYTES as u64
        };
        match unpaired.take().filter(|first| is_near(first)) {
            Some(first) => {
                issued[first.index].pressure.to_mut().pop();
                [first, place]
                    .iter()
                    .for_each(|one| issued[one.index].pressure.to_mut().push((commit, 0.5)));
            }
            None => {
                issued[place.index].pressure.to_mut().push((commit, 1.0));
                unpaired = Some(place);
            }
        }
    }
}
