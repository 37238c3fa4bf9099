//! A profile's counts on a document. A job reads the profile and places its counts on the text that
//! was recorded, and the quick half carries them along with each edit.

mod binary;
mod following;
mod hottest;
mod machine_code;
mod placing;
mod profiler;

pub(crate) use binary::add_to_binary;
pub(crate) use hottest::hottest_lines;
pub(crate) use placing::Placement;
pub(super) use profiler::Profiler;
