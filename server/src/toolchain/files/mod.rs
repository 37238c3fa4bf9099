//! Locks, links, streams and the replacing of files, for the commands that write them.

mod lock;
mod replace;
mod sink;

pub(crate) use lock::Lock;
pub(crate) use replace::replace;
pub(crate) use sink::Sink;
