//! Machine models, and the bounds on a loop from ports, dependencies and the front end.

mod bounds;
pub(crate) mod calibration;
mod catalog;
mod checks;
mod cost;
#[cfg(test)]
mod fuzz;
pub(crate) mod host;
pub(crate) mod import;
mod instruction;
mod known;
mod model;
mod pipeline;
mod rules;
mod sorted;
mod timing;
mod units;
pub(crate) mod user;

pub(crate) use bounds::failed_forwards;
pub(crate) use catalog::{default_for, find, is_outdated, own_width};
pub(crate) use checks::{Check, Evidence};
pub(crate) use cost::*;
pub(crate) use known::{Known, known};
pub(crate) use model::Core;
pub(crate) use pipeline::{Passage, Stall, Timeline};
pub(crate) use units::{Cycles, PortSet};
