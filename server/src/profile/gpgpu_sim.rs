//! GPGPU-Sim's statistics by line, and its visualizer log. Both count on lines of PTX.

use std::io::BufRead;

use super::builder::Builder;
use super::counts::{Counts, Role, number};
use super::problem::{DAMAGED, Problem, Result};
use super::recorded::{Profile, Tool};
use super::rows::each_line;
use crate::source::Line;

const STATISTICS_START: &str = "kernel line :";

/// The log names no PTX file, so its counts stand under this path.
pub(super) const UNNAMED_PTX: &str = "";

pub(super) fn is_start_of_statistics(head: &str) -> bool {
    head.trim_start().starts_with(STATISTICS_START)
}

pub(super) fn is_start_of_log(head: &str) -> bool {
    let names = head
        .lines()
        .filter_map(|line| Some(line.split_once(':')?.0.to_ascii_lowercase()));
    names
        .into_iter()
        .any(|name| name.starts_with("cflog") || name == "globalcyclecount")
}

pub(super) fn read_statistics(input: impl BufRead) -> Result<Profile> {
    let (mut builder, mut events) = (Builder::new(Tool::GpgpuSim), Vec::new());
    each_line(input, |line| {
        if let Some(names) = line.trim_start().strip_prefix(STATISTICS_START) {
            events.clear();
            for name in names.split_whitespace() {
                let event = builder.event(name, role(name))?;
                if name == "latency" {
                    builder.set_main(event, event);
                }
                events.push(event);
            }
        } else if !line.trim().is_empty() {
            let (place, numbers) = line.rsplit_once(" : ").ok_or(DAMAGED)?;
            let (path, line) = place.trim().rsplit_once(' ').ok_or(DAMAGED)?;
            let line = Line::from_number(line.parse().map_err(|_| DAMAGED)?);
            let (mut counts, mut numbers) = (Counts::default(), numbers.split_whitespace());
            for &event in &events {
                counts.count(event, numbers.next().and_then(number).ok_or(DAMAGED)?);
            }
            builder.add(line.map(|line| (path, line)), &counts)?;
        }
        Ok(())
    })?;
    builder.finish()
}

/// Each sample has a line for each core, with pairs of a PTX line and the threads that are on it.
pub(super) fn read_log(input: impl BufRead) -> Result<Profile> {
    let mut builder = Builder::new(Tool::GpgpuSim);
    let event = builder.event("threads", Role::None)?;
    // The log's own clock starts again at each launch, so the time is the number of the sample.
    let (mut sample, mut is_in_sample) = (0, false);
    let ends_whole = each_line(input, |line| {
        let Some((name, numbers)) = line.split_once(':') else {
            return Ok(());
        };
        let name = name.trim().to_ascii_lowercase();
        if name == "globalcyclecount" {
            (sample, is_in_sample) = (sample + 1, false);
        } else if name.starts_with("cflog") {
            is_in_sample = true;
            let mut numbers = numbers.split_whitespace();
            while let Some(line) = numbers.next() {
                let line = Line::from_number(line.parse().map_err(|_| DAMAGED)?);
                let threads = numbers.next().and_then(number).ok_or(DAMAGED)?;
                if let Some(line) = line {
                    let mut counts = Counts::of(event, threads);
                    counts.timeline.record(sample, threads);
                    builder.add([(UNNAMED_PTX, line)], &counts)?;
                }
            }
        }
        Ok(())
    })?;
    if is_in_sample && !ends_whole {
        return Err(Problem::CutOff);
    }
    builder.finish()
}

fn role(event: &str) -> Role {
    match event {
        "smem_bk_conflicts" => Role::SharedPasses,
        "smem_warp" => Role::IdealSharedPasses,
        "gmem_access_generated" => Role::GlobalRequests,
        "gmem_warp" => Role::GlobalAccesses,
        _ => Role::None,
    }
}
