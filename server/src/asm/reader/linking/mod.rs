//! The last stage of reading: it finds the functions, and where control goes after each statement.

mod functions;
mod link;
mod names;
mod no_return;
mod relative;
mod switches;
mod tables;

pub(super) use link::link;
pub(super) use switches::infer_switches;
