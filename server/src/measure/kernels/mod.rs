//! Launching a built kernel on a device, checking what it wrote, and timing it. The drivers are
//! loaded only in a child process, so a kernel that crashes or hangs costs one trial.

mod buffers;
mod child;
mod comparison;
mod contents;
mod cuda;
mod cuda_library;
mod device;
mod driver;
mod element;
mod launch;
mod npy;
mod opencl;
mod outcome;
mod runner;
mod timing;
mod trial;

pub(crate) use child::serve;
pub(crate) use device::{Address, Device};
pub(crate) use element::Element;
pub(crate) use launch::{
    Argument, Buffer, Check, Expectation, Fill, Launch, Supply, Tolerance, Trial, Wanted,
};
pub(crate) use npy::Array;
pub(crate) use outcome::{Fault, Mismatch, Refusal};
pub(crate) use runner::{CHILD_COMMAND, Runner, cuda_devices};
pub(crate) use timing::{Effort, Times};
