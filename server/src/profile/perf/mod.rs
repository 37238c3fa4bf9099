//! Linux perf: its own `perf.data`, and the text of `perf annotate` and `perf report`.

pub(super) mod annotate;
mod container;
pub(super) mod data;
mod processes;
mod programs;
pub(super) mod report;
