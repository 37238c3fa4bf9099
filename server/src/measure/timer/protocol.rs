//! What the timer is asked, and what it answers.

use serde::{Deserialize, Serialize};

pub(super) const REQUEST_FILE: &str = "request";
pub(crate) const PAGE: u64 = 4096;
/// Programs live below 2 GiB, so that any of their addresses fits a displacement. Our own
/// program is loaded low, and its heap starts anywhere in the gigabyte after it.
pub(crate) const CODE_ADDRESS: u64 = 0x6000_0000;

#[derive(Serialize, Deserialize)]
pub(crate) struct Request {
    pub programs: Vec<Program>,
    pub effort: Effort,
    /// How many processors may each run a share of the programs.
    pub processors: usize,
    /// The instructions that this machine's core takes in a cycle, if it is a known one.
    pub width: Option<u32>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) enum Effort {
    /// Call each program once with each argument, and give what it returns.
    CallOnce,
    Sample(Sampling),
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Sampling {
    /// The least length of one sample.
    pub sample_cycles: u64,
    /// The undisturbed samples that are wanted for each argument.
    pub samples: usize,
    /// How long to wait for them.
    pub patience_ms: u64,
}

/// A function of the System V convention, and the memory that it runs in.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Program {
    /// It is loaded at `CODE_ADDRESS`.
    pub code: Vec<u8>,
    pub entry: u64,
    /// Later segments lie over earlier ones.
    pub data: Vec<Segment>,
    /// Each is timed by itself.
    pub arguments: Vec<u64>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Segment {
    pub address: u64,
    pub length: u64,
    /// The words that fill it, over and over.
    pub pattern: Vec<u64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Outcome {
    /// For each argument.
    Returned(Vec<u64>),
    /// Core cycles of one call, for each argument.
    Cycles(Vec<f64>),
    /// Too few samples were undisturbed.
    Disturbed,
    /// A signal stopped it, at this instruction if that is known.
    Stopped { cause: Stop, address: u64 },
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Stop {
    IllegalInstruction,
    Arithmetic,
    SystemCall,
    Deadline,
    /// A bad address, or a privileged instruction.
    Fault,
}
