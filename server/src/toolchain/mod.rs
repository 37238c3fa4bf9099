//! Finding outside programs, and the one way to run them.

mod cancel;
mod conversation;
mod find;
mod folder;
mod limits;
mod pipes;
mod places;
mod process;
mod run;
mod space;
mod stamp;
#[cfg(test)]
mod tests;

pub(crate) use cancel::{Cancel, set_most_at_once};
pub(crate) use conversation::{Conversation, Silence, parent_channel};
pub(crate) use find::{Missing, OLDEST_CLANG, Tool, beside, choice_of, find};
pub(crate) use folder::link;
pub(crate) use places::{installed_toolchain, on_path};
pub(crate) use process::exists as process_exists;
pub(crate) use run::{Output, Run, RunError, first_message};
pub(crate) use stamp::{ByStamp, Stamp};
