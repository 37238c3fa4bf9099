//! What every compiler of GPU kernels offers.

use std::path::Path;

use super::program::Program;
use crate::gpu::{Build, Details, Wanted};
use crate::toolchain::{Run, RunError};

/// The compiler for one target.
pub(crate) trait Backend: Send + Sync {
    /// The programs and libraries that the results depend on.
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
