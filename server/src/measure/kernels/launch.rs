//! What the child process is asked to do. Every size in it is a plain number by now.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::element::Number;
use super::timing::Effort;

/// One kernel to launch, check and time.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Trial {
    pub symbol: String,
    pub launch: Launch,
    pub check: Check,
    /// `None` only checks.
    pub effort: Option<Effort>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Launch {
    /// The kernel's parameters in their order, and then any variables of a CUDA module.
    pub arguments: Vec<Argument>,
    /// The work-items in each dimension, which are whole work-groups.
    pub global: Vec<u64>,
    /// `None` leaves the work-group's size to an OpenCL driver.
    pub local: Option<Vec<u64>>,
    /// CUDA's dynamic shared memory.
    pub shared_bytes: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Argument {
    pub name: String,
    pub supply: Supply,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Supply {
    Value(Vec<u8>),
    Buffer {
        buffer: Buffer,
        is_read_only: bool,
    },
    /// This many bytes of local memory.
    Local(u64),
    /// The contents of a `__constant__` or `__device__` variable.
    Variable(Buffer),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Buffer {
    pub number: Number,
    /// Each lane of a vector counts.
    pub count: u64,
    pub fill: Fill,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Fill {
    Constant(f64),
    /// 0, 1, 2 and so on.
    Ascending,
    /// Uniform from `least` up to, but without, `end`.
    Random {
        least: f64,
        end: f64,
        seed: u64,
    },
    /// The bytes of a file from `offset` on.
    File {
        path: PathBuf,
        offset: u64,
    },
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Check {
    pub expectations: Vec<Expectation>,
    pub tolerance: Tolerance,
    /// A folder in which to keep the buffers that the kernel changes, for later trials to expect.
    pub keeps_in: Option<PathBuf>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Expectation {
    /// The name of the argument.
    pub name: String,
    pub wanted: Wanted,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Wanted {
    Unchanged,
    Elements(Buffer),
    /// Partial results add up to the same, however many work-groups made them.
    Sum(Buffer),
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Tolerance {
    /// `None` is the default of the buffer's type.
    pub relative: Option<f64>,
    pub absolute: f64,
}

impl Launch {
    /// The work-items in a group, unless the driver chooses.
    pub fn work_group_size(&self) -> Option<u64> {
        let sizes = self.local.as_ref()?.iter();
        Some(sizes.fold(1, |size, &side| side.saturating_mul(size)))
    }

    /// The local or shared memory that is given at launch.
    pub fn local_bytes(&self) -> u64 {
        let bytes = self.arguments.iter().map(|argument| match argument.supply {
            Supply::Local(bytes) => bytes,
            _ => 0,
        });
        bytes.fold(self.shared_bytes, u64::saturating_add)
    }
}

impl Buffer {
    pub fn bytes(&self) -> u64 {
        self.count.saturating_mul(self.number.bytes() as u64)
    }
}
