//! Readers of other tools' counts. Each one streams its file into a [`Profile`], whose size depends
//! on how many places were counted and not on how long the recording ran.

mod builder;
mod cache;
mod callgrind;
mod cause;
mod counts;
mod format;
mod gpgpu_sim;
mod nsight;
pub(crate) mod paths;
mod perf;
mod problem;
mod ptx;
mod recorded;
mod rocprof;
mod rows;
#[cfg(test)]
mod tests;
mod timeline;

pub(crate) use cache::load;
pub(crate) use cause::Cause;
pub(crate) use counts::{Counts, Stall};
pub(crate) use perf::annotate::read_listing;
pub(crate) use problem::{Gap, Problem};
pub(crate) use ptx::with_source_lines;
pub(crate) use recorded::{Profile, ProfiledFile, ProfiledFunction, Tool, plain_name};
