//! The report on a file of GPU kernels.

mod analyzer;
pub(super) mod built;
mod built_loops;
mod compiled;
mod diagnosis;
mod jobs;
mod launch;
mod placement;
mod provisional;
mod targets;
mod units;
mod view;
mod warnings;

pub(super) use analyzer::Analyzer;
pub(crate) use compiled::Compiled;
pub(super) use launch::launched;
pub(crate) use targets::known_targets;
pub(super) use warnings::findings_on_figures;
