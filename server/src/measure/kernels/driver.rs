//! What OpenCL and CUDA both offer to a trial.

use super::device::Device;
use super::launch::Launch;
use super::outcome::{Fault, Refusal};

/// The bytes before and after each buffer, which no kernel should touch. It is a multiple of every
/// device's alignment.
pub(super) const GUARD_BYTES: usize = 256 << 10;

/// Every call has ended on the device before a later one starts there.
pub(super) trait Driver {
    /// A buffer between its guard zones. Offsets count from the start of the first zone.
    type Memory;
    type Kernel;

    fn device(&self) -> &Device;

    fn allocate(&self, bytes_between_guards: usize) -> Result<Self::Memory, Fault>;

    fn write(&self, memory: &mut Self::Memory, offset: usize, bytes: &[u8]) -> Result<(), Fault>;

    fn read(&self, memory: &Self::Memory, offset: usize, bytes: &mut [u8]) -> Result<(), Fault>;

    /// Copies this many bytes from between the guards.
    fn copy(&self, from: &Self::Memory, to: &mut Self::Memory, bytes: usize) -> Result<(), Fault>;

    fn load(&self, image: &[u8], options: &str, symbol: &str) -> Result<Self::Kernel, Fault>;

    /// Gives the kernel its arguments. `memories` are those of the launch's buffers, in order.
    fn bind(
        &self,
        kernel: &mut Self::Kernel,
        launch: &Launch,
        memories: &[&Self::Memory],
    ) -> Result<(), Fault>;

    /// Runs the kernel once, and gives the milliseconds between the device's own events. It calls
    /// `starts` when the time that a kernel may take begins to count.
    fn run(&self, kernel: &Self::Kernel, launch: &Launch, starts: &dyn Fn()) -> Result<f64, Fault>;
}

/// Holds a launch against the largest work-group that the driver allows for one build.
pub(super) fn admit_work_group(launch: &Launch, most: u64) -> Result<(), Refusal> {
    match launch.work_group_size() {
        Some(size) if size > most => Err(Refusal::WorkGroupSizeOfBuild { size, most }),
        _ => Ok(()),
    }
}
