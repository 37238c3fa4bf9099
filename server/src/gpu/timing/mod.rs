//! How long the code of an AMD GPU takes. All times are in cycles of the shader clock.
//!
//! A `chip` has the rates of one GPU, `cost` applies them to one instruction, and `pass` puts the
//! costs of a loop together. docs/amdgpu.md gives the sources of the figures.

mod chip;
mod cost;
mod pass;
#[cfg(test)]
mod tests;

pub(crate) use chip::Chip;
pub(crate) use cost::{Cost, Resource, Work};
pub(crate) use pass::{Latencies, Limit, Pass};
