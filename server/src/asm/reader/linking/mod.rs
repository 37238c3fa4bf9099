//! The last stage of reading: it finds the functions, and where control goes after each statement.

mod functions;
mod link;
mod names;
mod no_return;
mod relative;
mod switches;
mod tables;

pub(super) use link::{Facts, Linked, link};
pub(super) use relative::distance as relative_distance;
pub(super) use switches::infer_switches;
pub(super) use tables::names_in_operands;
