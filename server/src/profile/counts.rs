//! What was counted at one place.

use index_vec::define_index_type;
use smallvec::SmallVec;

use super::timeline::Timeline;

define_index_type! { pub(crate) struct EventId = u16; }

#[derive(Clone, Debug)]
pub(crate) struct Event {
    /// As the tool names it.
    pub name: String,
    pub(super) role: Role,
}

/// What an event tells of why a line is slow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    None,
    /// The passes that shared memory took, and those that it would take with no bank conflict.
    SharedPasses,
    IdealSharedPasses,
    /// The sectors of global memory that were fetched, and those that the data would fill.
    Sectors,
    IdealSectors,
    /// The requests to global memory, and the warps' accesses that made them.
    GlobalRequests,
    GlobalAccesses,
    FirstLevelMisses,
    LastLevelMisses,
    Mispredictions,
}

/// Why a GPU's wave could not issue its next instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stall {
    Memory,
    SharedMemory,
    /// AMD has one counter for LDS and for scalar loads.
    SharedOrScalarMemory,
    /// The tool does not say which kind of memory.
    AnyMemory,
    MemoryQueue,
    Stores,
    Constants,
    Barrier,
    Dependency,
    BusyUnit,
    Fetch,
    Branch,
    Sleep,
}

/// Counts are floats because some tools give only percentages. Whole numbers are exact up to 2^53.
#[derive(Clone, Debug, Default)]
pub(crate) struct Counts {
    by_event: SmallVec<[f64; 2]>,
    /// These are parts of the count that shares are of.
    pub(super) stalls: SmallVec<[(Stall, f64); 1]>,
    pub(super) timeline: Timeline,
    /// What the functions of the same file that this line inlines have on their own lines.
    pub inlined: Vec<Inlined>,
}

/// A part of the count that shares are of. Its lines are given from the line of the call, so that
/// they move along with it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Inlined {
    /// The line in the called function, and the innermost line, which has the count.
    pub offsets: [i64; 2],
    pub weight: f64,
}

impl Counts {
    pub(super) fn of(event: EventId, count: f64) -> Counts {
        let mut counts = Counts::default();
        counts.count(event, count);
        counts
    }

    pub fn get(&self, event: EventId) -> f64 {
        self.by_event.get(event.index()).copied().unwrap_or(0.0)
    }

    pub fn is_empty(&self) -> bool {
        self.by_event.is_empty()
    }

    pub(super) fn count(&mut self, event: EventId, count: f64) {
        if count > 0.0 {
            if self.by_event.len() <= event.index() {
                self.by_event.resize(event.index() + 1, 0.0);
            }
            self.by_event[event.index()] += count;
        }
    }

    pub(super) fn stall(&mut self, stall: Stall, count: f64) {
        match self.stalls.iter_mut().find(|(known, _)| *known == stall) {
            Some((_, sum)) => *sum += count,
            None if count > 0.0 => self.stalls.push((stall, count)),
            None => {}
        }
    }

    pub fn add(&mut self, other: &Counts) {
        for (event, &count) in other.by_event.iter().enumerate().rev() {
            self.count(EventId::new(event), count);
        }
        for &(stall, count) in &other.stalls {
            self.stall(stall, count);
        }
        self.timeline.add(&other.timeline);
        other.inlined.iter().for_each(|&it| self.add_inlined(it));
    }

    pub(super) fn add_inlined(&mut self, part: Inlined) {
        match self
            .inlined
            .iter_mut()
            .find(|it| it.offsets == part.offsets)
        {
            Some(known) => known.weight += part.weight,
            None => self.inlined.push(part),
        }
    }
}

/// Reads a count. Some tools put commas between the thousands.
pub(super) fn number(text: &str) -> Option<f64> {
    let text = text.trim();
    let number = text.parse().or_else(|_| text.replace(',', "").parse());
    number
        .ok()
        .filter(|number| (0.0..=u64::MAX as f64).contains(number))
}
