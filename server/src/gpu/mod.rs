//! What is known of GPUs: their names, their resources, and how many waves fit on them. Nothing
//! here runs a tool.

pub(crate) mod amd;
mod budget;
mod executable;
pub(crate) mod nvidia;
mod occupancy;
mod output;
mod target;
pub(crate) mod timing;
mod usage;

pub(crate) use budget::RegisterBudget;
pub(crate) use executable::{Executable, Parameter, Passing, Signature};
pub(crate) use occupancy::{Limiter, MOST_WORK_ITEMS, Machine, Occupancy};
pub(crate) use output::*;
pub(crate) use target::{Target, known_targets, nearest_targets};
pub(crate) use usage::Usage;
