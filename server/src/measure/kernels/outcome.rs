//! What comes of a trial. The sentences are in `analysis::sweep::wording`.

use serde::{Deserialize, Serialize};

use super::launch::Buffer;
use super::timing::Times;

/// A kernel ran to its end, and stayed inside its buffers.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Outcome {
    pub changes_a_buffer: bool,
    pub mismatch: Option<Mismatch>,
    /// The buffers that were kept, by the names of their arguments.
    pub kept: Vec<(String, Buffer)>,
    pub times: Option<Times>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Mismatch {
    /// The first of `count` numbers that differ. The values are text, as JSON has no NaN.
    Elements {
        name: String,
        count: u64,
        index: u64,
        found: String,
        wanted: String,
    },
    Sum {
        name: String,
        found: String,
        wanted: String,
    },
    /// Buffers of different lengths cannot be compared.
    Length {
        name: String,
        found: u64,
        wanted: u64,
    },
}

/// Why a kernel has no time.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Fault {
    Refused(Refusal),
    /// It wrote to this index of a buffer of `count` numbers.
    OutOfBounds {
        name: String,
        index: i64,
        count: u64,
    },
    /// The driver's own words.
    Driver(String),
    /// How the process ended.
    Crashed(String),
    Hung {
        seconds: f64,
    },
    Cancelled,
}

/// Why a launch was not tried.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Refusal {
    WorkGroupSize {
        size: u64,
        most: u64,
    },
    /// The build's registers or its launch bounds allow less than the device does.
    WorkGroupSizeOfBuild {
        size: u64,
        most: u64,
    },
    WorkGroupSide {
        dimension: usize,
        size: u64,
        most: u64,
    },
    Groups {
        dimension: usize,
        count: u64,
        most: u64,
    },
    PartialGroup {
        global: u64,
        local: u64,
    },
    RequiredSize {
        required: [u64; 3],
    },
    LocalMemory {
        bytes: u64,
        most: u64,
    },
    BufferSize {
        name: String,
        bytes: u64,
        most: u64,
    },
    Memory {
        bytes: u64,
        most: u64,
    },
    /// The compiled kernel has a parameter or a variable of another size than was given.
    ArgumentSize {
        name: String,
        bytes: u64,
        wanted: u64,
    },
    /// A size came to zero or less, or could not be worked out. The text says which and why.
    Size(String),
    /// Not even one work-group fits on a compute unit.
    NoOccupancy,
}

impl From<Refusal> for Fault {
    fn from(refusal: Refusal) -> Fault {
        Fault::Refused(refusal)
    }
}
