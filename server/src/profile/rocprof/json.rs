//! rocprofv3's JSON. Its lists of samples are added up as they are read, and never held.

use std::fmt;
use std::io::BufRead;

use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde::de::{Deserializer, Error, SeqAccess, Visitor};

use super::sample::{State, inline_stack};
use crate::profile::builder::Builder;
use crate::profile::counts::{Counts, Role};
use crate::profile::problem::{Problem, Result};
use crate::profile::recorded::{Profile, Tool};
use crate::profile::timeline::Timeline;

/// This bounds the memory that the sums take.
const MOST_SUMS: usize = 400_000;

pub(in crate::profile) fn is_start_of(head: &str) -> bool {
    head.trim_start().starts_with('{') && head.contains("\"rocprofiler-sdk-tool\"")
}

#[derive(Deserialize)]
struct Log {
    #[serde(rename = "rocprofiler-sdk-tool")]
    processes: Vec<Process>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Process {
    strings: Strings,
    buffer_records: Records,
}

/// A sample's `inst_index` points into both lists.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Strings {
    pc_sample_instructions: Vec<String>,
    pc_sample_comments: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Records {
    pc_sample_host_trap: Sums,
    pc_sample_stochastic: Sums,
}

#[derive(Deserialize)]
struct Sample {
    /// It is -1 for an instruction that is not known.
    inst_index: i64,
    #[serde(default)]
    record: Record,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Record {
    timestamp: Option<u64>,
    /// It is a number or a boolean.
    wave_issued: Option<serde_json::Value>,
    snapshot: Snapshot,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Snapshot {
    stall_reason: String,
}

/// The samples of each instruction, by whether they issued and why not.
#[derive(Default)]
struct Sums(FxHashMap<(i64, Option<bool>, String), (f64, Timeline)>);

impl<'de> Deserialize<'de> for Sums {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Sums, D::Error> {
        deserializer.deserialize_seq(Sums::default())
    }
}

impl<'de> Visitor<'de> for Sums {
    type Value = Sums;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a list of samples")
    }

    fn visit_seq<A: SeqAccess<'de>>(
        mut self,
        mut samples: A,
    ) -> std::result::Result<Sums, A::Error> {
        while let Some(Sample { inst_index, record }) = samples.next_element()? {
            let issued = record
                .wave_issued
                .map(|issued| issued == true || issued == 1);
            let key = (inst_index, issued, record.snapshot.stall_reason);
            let (count, timeline) = self.0.entry(key).or_default();
            *count += 1.0;
            record
                .timestamp
                .into_iter()
                .for_each(|time| timeline.record(time, 1.0));
            if self.0.len() > MOST_SUMS {
                return Err(Error::custom("too many places"));
            }
        }
        Ok(self)
    }
}

pub(in crate::profile) fn read(input: impl BufRead) -> Result<Profile> {
    let log: Log =
        serde_json::from_reader(input).map_err(|error| match error.is_eof() || error.is_io() {
            true => Problem::from(std::io::Error::from(error)),
            false => Problem::Damaged {
                line: Some(error.line() as u64),
            },
        })?;
    let mut builder = Builder::new(Tool::Rocprof);
    let event = builder.event("samples", Role::None)?;
    for Process {
        strings,
        buffer_records,
    } in log.processes
    {
        let sums = [
            buffer_records.pc_sample_host_trap,
            buffer_records.pc_sample_stochastic,
        ];
        for ((index, issued, reason), (samples, timeline)) in sums.into_iter().flat_map(|it| it.0) {
            let [instruction, comment] =
                [&strings.pc_sample_instructions, &strings.pc_sample_comments].map(|list| {
                    usize::try_from(index)
                        .ok()
                        .and_then(|index| list.get(index))
                        .map_or("", String::as_str)
                });
            let mut counts = Counts::of(event, samples);
            counts.timeline = timeline;
            State::of(issued, &reason, &mut builder)?.count(instruction, samples, &mut counts);
            builder.add(inline_stack(comment), &counts)?;
        }
    }
    builder.finish()
}
