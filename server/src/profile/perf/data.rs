//! `perf.data`: one pass finds what each process had mapped, and a second adds up the samples.

use std::collections::BTreeMap;
use std::io::{BufReader, Read, Seek};
use std::path::Path;

use linux_perf_event_reader::{EventRecord, Mmap2FileId, RecordType};
use rustc_hash::FxHashMap;

use super::container::{BIG_ENDIAN_MAGIC, Container, MAGIC};
use super::processes::{Change, ObjectId, Processes};
use super::programs::{self, SampledObject};
use crate::profile::builder::Builder;
use crate::profile::counts::{Counts, Role};
use crate::profile::problem::{DAMAGED, Result};
use crate::profile::recorded::{Profile, Tool};

/// What a change of a process takes in memory, beside the path that it may bring.
const CHANGE_BYTES: usize = 100;

/// The gap of an object with less than this part of the samples explains nothing.
const LEAST_GAP: f64 = 0.1;

pub(in crate::profile) fn is_start_of(bytes: &[u8]) -> bool {
    bytes.starts_with(MAGIC) || bytes.starts_with(BIG_ENDIAN_MAGIC)
}

pub(in crate::profile) fn read(input: BufReader<impl Read + Seek>, path: &Path) -> Result<Profile> {
    let (mut container, mut builder) = (Container::open(input)?, Builder::new(Tool::Perf));
    let survey = Survey::of(&mut container, &mut builder)?;
    let mut events = FxHashMap::default();
    for (&index, periods) in &survey.periods {
        let name = container
            .event_names
            .get(index)
            .cloned()
            .unwrap_or(format!("event {index}"));
        let samples = builder.event(&name, Role::None)?;
        // perf weighs each sample by its period, which changes when it samples at a frequency.
        let period = (periods.0 != periods.1)
            .then(|| builder.event(&format!("{name} period"), Role::None))
            .transpose()?;
        let is_main = events.is_empty();
        if is_main {
            builder.set_main(samples, period.unwrap_or(samples));
        }
        events.insert(index, (samples, period, is_main));
    }
    let mut sampled: BTreeMap<ObjectId, BTreeMap<u64, Counts>> = BTreeMap::new();
    container.each_record(|event, record| {
        let is_sample = record.record_type == RecordType::SAMPLE;
        let Some((Ok(EventRecord::Sample(sample)), &(samples, period, is_main))) =
            is_sample.then(|| record.parse()).zip(events.get(&event))
        else {
            return Ok(());
        };
        let mut counts = Counts::of(samples, 1.0);
        let weight = period.map_or(1.0, |_| sample.period.unwrap_or(1) as f64);
        period
            .into_iter()
            .for_each(|period| counts.count(period, weight));
        if let Some(time) = sample.timestamp.filter(|_| is_main) {
            counts.timeline.record(time, weight);
        }
        builder.add([], &counts)?;
        let time = sample.timestamp.unwrap_or(u64::MAX);
        let located = sample
            .pid
            .zip(sample.ip)
            .and_then(|(process, address)| survey.processes.locate(process, time, address));
        if let Some((object, offset)) = located {
            let at_offset = sampled
                .entry(object)
                .or_default()
                .entry(offset)
                .or_default();
            if at_offset.is_empty() {
                builder.reserve_place(&counts, 0)?;
            }
            at_offset.add(&counts);
        }
        Ok(())
    })?;

    let main = events.values().find(|it| it.2).map(|it| it.0);
    let samples_in = |counts: &Counts| main.map_or(0.0, |main| counts.get(main));
    let mut largest_gap = LEAST_GAP * samples_in(builder.total());
    for (object, counts) in &sampled {
        let recorded_path = &survey.processes.objects[*object];
        let build_id = survey
            .build_ids
            .get(object)
            .or(container.build_ids.get(recorded_path));
        let object = SampledObject {
            recorded_path,
            build_id: build_id.map(Vec::as_slice),
            counts,
        };
        let samples = counts.values().map(samples_in).sum();
        if let Some(gap) =
            programs::add_lines(&object, path, &mut builder)?.filter(|_| samples >= largest_gap)
        {
            builder.set_gap(gap);
            largest_gap = samples;
        }
    }
    builder.finish()
}

/// What must be known before a sample can be counted.
#[derive(Default)]
struct Survey {
    processes: Processes,
    /// Those that the mappings themselves carry.
    build_ids: FxHashMap<ObjectId, Vec<u8>>,
    /// The least and the greatest period of each event that has samples, by its index.
    periods: BTreeMap<usize, (u64, u64)>,
}

impl Survey {
    fn of(container: &mut Container<impl Read + Seek>, builder: &mut Builder) -> Result<Survey> {
        let mut survey = Survey::default();
        let wanted = [
            RecordType::SAMPLE,
            RecordType::MMAP,
            RecordType::MMAP2,
            RecordType::COMM,
            RecordType::FORK,
        ];
        container.each_record(|event, record| {
            if !wanted.contains(&record.record_type) {
                return Ok(());
            }
            let parsed = record.parse().map_err(|_| DAMAGED)?;
            if let Some((process, change)) = survey.change_of(event, parsed) {
                builder.reserve(CHANGE_BYTES + record.data.len())?;
                survey
                    .processes
                    .note(process, record.timestamp().unwrap_or(0), change);
            }
            Ok(())
        })?;
        Ok(survey)
    }

    fn change_of(&mut self, event: usize, record: EventRecord) -> Option<(i32, Change)> {
        let (process, path, start, length, file_offset, build_id) = match record {
            EventRecord::Sample(sample) => {
                let period = sample.period.unwrap_or(1);
                let (least, greatest) = self.periods.entry(event).or_insert((period, period));
                (*least, *greatest) = (period.min(*least), period.max(*greatest));
                return None;
            }
            EventRecord::Comm(name) => {
                return name.is_execve.then_some((name.pid, Change::Replaced));
            }
            // A new thread is a fork within one process, and changes nothing.
            EventRecord::Fork(fork) => {
                return (fork.pid != fork.ppid)
                    .then_some((fork.pid, Change::ForkedFrom(fork.ppid)));
            }
            EventRecord::Mmap(map) => (
                map.pid,
                map.path,
                map.address,
                map.length,
                map.page_offset,
                None,
            ),
            EventRecord::Mmap2(map) => {
                let build_id = match map.file_id {
                    Mmap2FileId::BuildId(id) => Some(id),
                    Mmap2FileId::InodeAndVersion(_) => None,
                };
                (
                    map.pid,
                    map.path,
                    map.address,
                    map.length,
                    map.page_offset,
                    build_id,
                )
            }
            _ => return None,
        };
        let object = self.processes.object(&path.as_slice());
        self.build_ids.extend(build_id.map(|id| (object, id)));
        let addresses = start..start.saturating_add(length);
        Some((
            process,
            Change::Mapped {
                addresses,
                file_offset,
                object,
            },
        ))
    }
}
