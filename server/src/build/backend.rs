//! What every compiler of GPU kernels offers.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::message::Message;
use super::program::Program;
use super::sass::Cubin;
use crate::gpu::{CompiledKernel, Details, Executable, Listing, SpillingLoop, Vendor, Wanted};
use crate::toolchain::{Run, RunError};

/// What a compiler gave.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Build {
    /// `None` when the program does not compile.
    pub kernels: Option<Vec<CompiledKernel>>,
    pub messages: Vec<Message>,
    /// Such as `clang 22.1.0`, or the driver and its version.
    pub compiler: String,
    pub vendor: Vendor,
    pub device: Option<String>,
    pub platform: Option<String>,
    /// The code of kernels and of the functions that they call, by symbol.
    pub listings: HashMap<String, Listing>,
    /// The loops in which the register allocator spills.
    pub spilling_loops: Vec<SpillingLoop>,
    /// It is kept only for a program that is to be run.
    #[serde(skip)]
    pub executable: Option<Arc<Executable>>,
    /// It is kept where nvdisasm is there to read it. The listings are of the PTX that it is made of.
    pub cubin: Option<Cubin>,
}

/// The compiler for one target.
pub(crate) trait Backend: Send + Sync {
    /// The programs and libraries that the results depend on. Where none is known, as with a
    /// driver, the results are not kept on disk.
    fn tools(&self) -> Vec<&Path>;

    /// A program with errors is a build too: the error is for tools that fail.
    fn compile(&self, program: &Program, run: &mut Run) -> Result<Build, RunError>;

    /// Whether `inspect` tells anything.
    fn can_inspect(&self) -> bool {
        false
    }

    /// What takes further runs of the compiler, so that totals never wait for it.
    fn inspect(&self, _: &Program, _: Wanted, _: &mut Run) -> Result<Details, RunError> {
        Ok(Details::default())
    }
}
