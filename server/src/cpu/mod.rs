//! Machine models, and the bounds on a loop from ports, dependencies and the front end.

mod bounds;
mod catalog;
mod cost;
#[cfg(test)]
mod fuzz;
mod host;
pub(crate) mod import;
mod instruction;
mod model;
mod rules;
mod timing;
pub(crate) mod user;

pub(crate) use bounds::failed_forwards;
pub(crate) use catalog::{Known, default_for, find, known};
pub(crate) use cost::*;
pub(crate) use model::Core;
