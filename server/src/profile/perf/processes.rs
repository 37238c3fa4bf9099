//! Which file a process had at an address, at a time. Each CPU's records come in a run of their own,
//! so a sample can stand in the file before the mapping that it needs.

use std::ops::Range;

use index_vec::{IndexVec, define_index_type};
use rustc_hash::FxHashMap;

define_index_type! { pub(super) struct ObjectId = u32; }

/// A chain of forks that is longer than this is a damaged file's circle.
const MOST_ANCESTORS: usize = 64;

pub(super) enum Change {
    Mapped {
        addresses: Range<u64>,
        file_offset: u64,
        object: ObjectId,
    },
    /// The process has run another program, and its earlier mappings are gone.
    Replaced,
    ForkedFrom(i32),
}

#[derive(Default)]
pub(super) struct Processes {
    /// Each process's changes with their times, in the order of those.
    histories: FxHashMap<i32, Vec<(u64, Change)>>,
    /// The paths of the programs and libraries.
    pub objects: IndexVec<ObjectId, Vec<u8>>,
    object_ids: FxHashMap<Vec<u8>, ObjectId>,
}

impl Processes {
    pub fn object(&mut self, path: &[u8]) -> ObjectId {
        *self
            .object_ids
            .entry(path.into())
            .or_insert_with(|| self.objects.push(path.into()))
    }

    pub fn note(&mut self, process: i32, time: u64, change: Change) {
        let history = self.histories.entry(process).or_default();
        let place = history.partition_point(|&(earlier, _)| earlier <= time);
        history.insert(place, (time, change));
    }

    /// The object, and the offset in its file.
    pub fn locate(&self, mut process: i32, mut time: u64, address: u64) -> Option<(ObjectId, u64)> {
        'ancestors: for _ in 0..MOST_ANCESTORS {
            let history = self.histories.get(&process)?;
            let past = &history[..history.partition_point(|&(earlier, _)| earlier <= time)];
            for (when, change) in past.iter().rev() {
                match change {
                    Change::Mapped {
                        addresses,
                        file_offset,
                        object,
                    } if addresses.contains(&address) => {
                        return Some((
                            *object,
                            file_offset.checked_add(address - addresses.start)?,
                        ));
                    }
                    Change::Mapped { .. } => {}
                    Change::Replaced => return None,
                    Change::ForkedFrom(parent) => {
                        (process, time) = (*parent, *when);
                        continue 'ancestors;
                    }
                }
            }
            break;
        }
        None
    }
}
