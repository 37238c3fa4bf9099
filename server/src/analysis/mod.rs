//! What both front ends call. The quick half turns a snapshot and the tool results so far into a
//! report and starts no process; jobs run the tools, and their results feed the quick half again.

pub(crate) mod advice;
pub(crate) mod amdgpu;
mod analyzer;
pub(crate) mod assembly;
pub(crate) mod baseline;
pub(crate) mod binary;
pub(crate) mod budgets;
mod function_filter;
mod job;
pub(crate) mod kernels;
mod messages;
mod port_columns;
pub(crate) mod profiles;
mod report;
mod snapshot;
pub(crate) mod source_loops;
pub(crate) mod sweep;
pub(crate) mod timing;
mod watch;
pub(crate) mod wording;

pub(crate) use analyzer::Analyzer;
pub(crate) use assembly::Excerpts;
pub(crate) use function_filter::FunctionFilter;
pub(crate) use job::{Job, Outcome, Urgency};
pub(crate) use port_columns::{PortColumn, PortColumns, PortKind};
pub(crate) use report::*;
pub(crate) use snapshot::{Options, Snapshot};
pub(crate) use watch::Watch;

pub(crate) use crate::project::Language;
