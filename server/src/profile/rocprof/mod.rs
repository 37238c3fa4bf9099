//! rocprofv3's samples of the program counter, and the statistics of its thread traces.

pub(super) mod csv;
pub(super) mod json;
mod sample;
