//! The one tracker of included files, for compilers, preprocessors and assemblers.
//!
//! Before a tool runs, `scan` follows the includes that can be seen in the text. That tells which
//! files the tool must be given in place of the disk's, and which line leads to each. Afterwards
//! the tool's own list (`tool_lists`) completes it, and `dependencies` records the content of all.

mod dependencies;
mod scan;
mod surroundings;
mod tool_lists;

pub(crate) use dependencies::Dependencies;
pub(super) use dependencies::Reading;
pub(crate) use scan::IncludeLines;
pub(crate) use scan::Included;
pub(crate) use surroundings::Surroundings;
pub(super) use tool_lists::{files_read, header_list_arguments, make_rule, prerequisites};
