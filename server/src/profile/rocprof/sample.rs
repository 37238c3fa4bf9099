//! What a sample says, in either format.

use crate::profile::builder::{Builder, file_and_line};
use crate::profile::counts::{Counts, EventId, Role, Stall};
use crate::profile::problem::Result;
use crate::source::Line;

const REASON_PREFIX: &str = "ROCPROFILER_PC_SAMPLING_INSTRUCTION_NOT_ISSUED_REASON_";

/// Only stochastic sampling tells whether the wave issued its instruction, and why not.
#[derive(Clone, Copy)]
pub(super) enum State {
    Unknown,
    Issued,
    /// The event is named after the reason.
    Stalled(EventId, Option<Stall>),
}

impl State {
    pub fn of(issued: Option<bool>, reason: &str, builder: &mut Builder) -> Result<State> {
        let reason = reason.trim_start_matches(REASON_PREFIX);
        let stall = match reason {
            "WAITCNT" => Some(Stall::AnyMemory),
            "BARRIER_WAIT" => Some(Stall::Barrier),
            "ALU_DEPENDENCY" => Some(Stall::Dependency),
            "ARBITER_NOT_WIN" | "ARBITER_WIN_EX_STALL" => Some(Stall::BusyUnit),
            "NO_INSTRUCTION_AVAILABLE" => Some(Stall::Fetch),
            "SLEEP_WAIT" => Some(Stall::Sleep),
            _ => None,
        };
        Ok(match issued {
            Some(true) => State::Issued,
            Some(false) if !reason.is_empty() => {
                State::Stalled(builder.event(reason, Role::None)?, stall)
            }
            _ => State::Unknown,
        })
    }

    /// Adds to `counts` what this state says of that many samples of an instruction.
    pub fn count(self, instruction: &str, samples: f64, counts: &mut Counts) {
        let stall = match self {
            State::Unknown => wait_of(instruction),
            State::Issued => None,
            State::Stalled(event, stall) => {
                counts.count(event, samples);
                stall.map(|stall| {
                    wait_of(instruction)
                        .filter(|_| stall == Stall::AnyMemory)
                        .unwrap_or(stall)
                })
            }
        };
        stall
            .into_iter()
            .for_each(|stall| counts.stall(stall, samples));
    }
}

/// What an instruction waits for, if waiting is all that it does.
pub(super) fn wait_of(instruction: &str) -> Option<Stall> {
    let instruction = instruction.trim_start();
    let names = |counters: &[&str]| counters.iter().any(|counter| instruction.contains(counter));
    if instruction.starts_with("s_barrier") {
        Some(Stall::Barrier)
    } else if instruction.starts_with("s_sleep") {
        Some(Stall::Sleep)
    } else if !instruction.starts_with("s_wait") {
        None
    } else if names(&["vmcnt", "loadcnt", "samplecnt", "bvhcnt"]) {
        Some(Stall::Memory)
    } else if names(&["vscnt", "storecnt"]) {
        Some(Stall::Stores)
    } else if names(&["dscnt"]) {
        Some(Stall::SharedMemory)
    } else {
        names(&["kmcnt"]).then_some(Stall::SharedOrScalarMemory)
    }
}

/// Reads `header.h:70 -> kernel.hip:12`, which has the innermost line first.
pub(super) fn inline_stack(comment: &str) -> impl Iterator<Item = (&str, Line)> {
    comment.split(" -> ").filter_map(file_and_line)
}
