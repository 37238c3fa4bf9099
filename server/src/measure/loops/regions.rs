//! Gives each of a loop's pointers memory of its own, filled with what the loop can work on.

use std::collections::BTreeMap;

use super::body::{Decoded, Refusal};
use super::linear::Unknown;
use crate::measure::timer::protocol::{PAGE, Segment};

const FIRST_ADDRESS: i64 = 0x6800_0000;
const LAST_ADDRESS: i64 = 0x7800_0000;
const LINE: i64 = 64;
/// Every x86-64 core has at least 32 KiB, and the rest is for tables and uneven sets.
const CACHE_BYTES: i64 = 20 << 10;
const FEWEST_TRIPS: i64 = 8;
/// How far an index that comes from data may reach.
const TABLE_BYTES: i64 = 64 << 10;
/// Each region starts this much further into a page than the last. The written ones come first, so
/// that no load shares its low 12 address bits with a recent store.
const STAGGER: i64 = 5 * LINE;
/// Indexes in memory are below this, which keeps a table of two dimensions small too.
const INDEXES: i64 = 16;
const LINKED_NODES: i64 = 64;
/// Just above 1 as a double, and normal as two floats. No byte is 0, which would end a string.
const NEAR_ONE: u64 = 0x3ff0_0101_3f80_0101;
const TWO_FLOATS_NEAR_ONE: u64 = 0x3f80_0101_3f80_0101;

/// The addresses that one access takes: `pointer × factor + offset + offset_per_trip × trips` in the
/// first iteration, and `stride` more in each.
pub(super) struct Reach {
    pub place: usize,
    pub pointer: Option<(Unknown, i64)>,
    pub offset: i64,
    pub offset_per_trip: i64,
    pub stride: i64,
    pub bytes: i64,
    pub stores: bool,
    /// Its pointer was loaded in the loop, as that of a list's node is.
    pub is_linked: bool,
    pub is_indexed_by_data: bool,
    pub loads_pointer: bool,
}

pub(super) struct Layout {
    pub most_trips: i64,
    pub pointers: BTreeMap<Unknown, i64>,
    pub segments: Vec<Segment>,
}

pub(super) fn lay_out(
    reaches: &[Reach],
    body: &[Decoded],
    most_trips: i64,
) -> Result<Layout, Refusal> {
    let is_huge = |it: &Reach| {
        [it.offset, it.offset_per_trip, it.stride]
            .iter()
            .any(|it| it.unsigned_abs() > 1 << 40)
    };
    let trips = (CACHE_BYTES / bytes_per_trip(reaches).max(1)).min(most_trips) / 4 * 4;
    if trips < FEWEST_TRIPS || reaches.iter().any(is_huge) {
        return Err(Refusal::TooMuchData);
    }
    let mut layout = Layout {
        most_trips: trips,
        pointers: BTreeMap::new(),
        segments: Vec::new(),
    };
    let nodes = FIRST_ADDRESS + PAGE as i64;
    let links = Vec::from_iter(
        (0..LINKED_NODES * 8).map(|word| (nodes + (word / 8 + 1) % LINKED_NODES * LINE) as u64),
    );
    let mut regions: Vec<(&(Unknown, i64), Vec<&Reach>)> = Vec::new();
    for reach in reaches {
        let Some(pointer) = &reach.pointer else {
            continue;
        };
        if reach.is_linked {
            layout.pointers.insert(pointer.0.clone(), nodes);
            continue;
        }
        match regions.iter_mut().find(|(known, _)| known.0 == pointer.0) {
            Some((_, members)) => members.push(reach),
            None => regions.push((pointer, vec![reach])),
        }
    }
    if !layout.pointers.is_empty() {
        layout.segments.push(segment(
            FIRST_ADDRESS,
            FIRST_ADDRESS + TABLE_BYTES,
            links.clone(),
        ));
    }
    regions.sort_by_key(|(_, members)| !members.iter().any(|reach| reach.stores));
    let has_data_indexes = reaches.iter().any(|reach| reach.is_indexed_by_data);
    let mut free = FIRST_ADDRESS + 2 * TABLE_BYTES;
    for (number, ((pointer, factor), members)) in (0..).zip(regions) {
        let ends = || members.iter().flat_map(|reach| reach.ends(trips));
        let (low, high) = (ends().min().unwrap_or(0), ends().max().unwrap_or(0));
        let first = members[0].start(trips);
        let start = free + PAGE as i64;
        let origin = start - low + (number * STAGGER - first + low).rem_euclid(PAGE as i64);
        let origin = origin + best_shift(&members, body, origin, trips);
        let end = origin + high + PAGE as i64;
        if end > LAST_ADDRESS {
            return Err(Refusal::TooMuchData);
        }
        let integers = members
            .iter()
            .filter(|it| has_data_indexes && !body[it.place].is_floating_point());
        let pattern = match integers.map(|reach| reach.bytes).max() {
            _ if members.iter().any(|reach| reach.loads_pointer) => links.clone(),
            Some(bytes) => indexes(bytes),
            None => vec![floats(body)],
        };
        layout.segments.push(segment(free, end, pattern));
        layout.pointers.insert(pointer.clone(), origin / factor);
        free = (end as u64).next_multiple_of(PAGE) as i64 + PAGE as i64;
    }
    Ok(layout)
}

/// A word of the loop's floating-point type, with which sums and products stay normal for long.
pub(super) fn floats(body: &[Decoded]) -> u64 {
    let computes = |it: &&Decoded| it.is_floating_point() && !it.mnemonic().contains("mov");
    match body
        .iter()
        .filter(computes)
        .any(|it| it.mnemonic().ends_with('d') || it.mnemonic().contains("d2"))
    {
        true => NEAR_ONE,
        false => TWO_FLOATS_NEAR_ONE,
    }
}

impl Reach {
    fn start(&self, trips: i64) -> i64 {
        self.offset + self.offset_per_trip * trips
    }

    /// The extremes, for runs of any length up to `trips` and a little more.
    fn ends(&self, trips: i64) -> impl Iterator<Item = i64> {
        let room = if self.is_indexed_by_data {
            TABLE_BYTES
        } else {
            self.bytes
        };
        let addresses = [
            self.start(0),
            self.start(trips),
            self.start(trips) + self.stride * (trips + 4),
        ];
        addresses
            .into_iter()
            .flat_map(move |address| [address, address + room])
    }
}

/// The new bytes of cache that an iteration takes. Accesses that are near each other share them.
fn bytes_per_trip(reaches: &[Reach]) -> i64 {
    let mut streams: Vec<(&Reach, i64)> = Vec::new();
    for reach in reaches.iter().filter(|reach| reach.stride != 0) {
        let is_same_stream = |(first, _): &&mut (&Reach, i64)| {
            (&first.pointer, first.stride) == (&reach.pointer, reach.stride)
                && first.offset.abs_diff(reach.offset) < reach.stride.unsigned_abs().max(512)
        };
        match streams.iter_mut().find(is_same_stream) {
            Some((_, lines)) => *lines += 1,
            None => streams.push((reach, 1)),
        }
    }
    let bytes = |(first, lines): &(&Reach, i64)| {
        // A stride of a power of two reaches only some of the cache's sets.
        let crowding = 1 << first.stride.trailing_zeros().min(PAGE.ilog2());
        first
            .stride
            .saturating_abs()
            .min(lines * LINE)
            .max(crowding)
    };
    streams.iter().map(bytes).sum()
}

/// What to add to a region's origin so that its accesses are as well aligned as they can be.
fn best_shift(members: &[&Reach], body: &[Decoded], origin: i64, trips: i64) -> i64 {
    let penalty = |shift: i64| -> i64 {
        let is_misaligned =
            |it: &&&Reach| (origin + shift + it.start(trips)) % it.bytes.min(LINE) != 0;
        let weight = |reach: &&Reach| {
            let name = body[reach.place].mnemonic();
            let is_legacy = reach.bytes == 16 && !name.starts_with('v') && !name.contains('u');
            match is_legacy
                || ["mova", "movdqa", "movnt"]
                    .iter()
                    .any(|it| name.contains(it))
            {
                true => 1 << 20,
                false => reach.bytes * (1 + i64::from(reach.stores)),
            }
        };
        members.iter().filter(is_misaligned).map(weight).sum()
    };
    (0..LINE).min_by_key(|&shift| penalty(shift)).unwrap_or(0)
}

/// Small numbers of this size, in an order that repeats none soon. Those of a vector are taken as words,
/// which are small in any narrower lanes too.
fn indexes(bytes: i64) -> Vec<u64> {
    let size = if matches!(bytes, 1 | 2 | 4) {
        bytes as usize
    } else {
        8
    };
    let numbers = (0..INDEXES).flat_map(|it| {
        ((it * 7 + 1) % INDEXES)
            .to_le_bytes()
            .into_iter()
            .take(size)
    });
    let bytes: Vec<u8> = numbers.collect();
    bytes
        .as_chunks()
        .0
        .iter()
        .map(|&word| u64::from_le_bytes(word))
        .collect()
}

fn segment(start: i64, end: i64, pattern: Vec<u64>) -> Segment {
    Segment {
        address: start as u64,
        length: (end - start) as u64,
        pattern,
    }
}
