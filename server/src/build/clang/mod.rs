//! Running clang on a program whose texts need not be on disk, and reading what it says.

mod invocation;
pub(super) mod ir;
mod locations;
mod messages;
pub(super) mod runtime;
mod version;
mod words;

pub(super) use invocation::{Clang, Compilation};
pub(super) use locations::{Frame, Locator, chain};
pub(super) use messages::parse as messages;
pub(super) use version::{version, version_of};
pub(super) use words::{arguments, joined, unusable};
