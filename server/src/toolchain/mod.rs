//! Finding outside programs, the one way to run them, and all that is particular to an operating system.

mod answer;
mod cancel;
mod child;
mod conversation;
pub(crate) mod cross;
pub(crate) mod files;
mod find;
mod folder;
mod heap;
mod interrupt;
mod limits;
#[cfg(target_arch = "aarch64")]
pub(crate) mod midr;
mod pipes;
mod places;
mod process;
mod run;
#[cfg(has_sandbox)]
pub(crate) mod sandbox;
mod sdks;
mod space;
mod stamp;
mod standby;
mod store;
mod system;
#[cfg(test)]
mod tests;
mod threads;

pub(crate) use answer::{answer, version_in};
pub(crate) use cancel::{Cancel, set_most_at_once};
pub(crate) use child::{answer_parent, ask_child};
pub(crate) use conversation::{Conversation, Silence, parent_channel};
pub(crate) use find::{Missing, OLDEST_CLANG, Tool, beside, choice_of, find};
pub(crate) use folder::link;
pub(crate) use heap::{give_memory_back, keep_heaps_compact};
pub(crate) use interrupt::cancel_on_signal;
pub(crate) use places::{installed_cuda, installed_toolchain, on_path};
pub(crate) use process::exists as process_exists;
pub(crate) use run::{Output, Run, RunError, first_message};
pub(crate) use sdks::{Rocm, cuda_host_compiler, cuda_target_folder};
pub(crate) use stamp::{ByStamp, Stamp};
pub(crate) use standby::Standby;
pub(crate) use store::Store;
pub(crate) use system::*;
pub(crate) use threads::{STACK_BYTES, map_in_parallel, set_most_threads};
