//! The one way in which commands write files. It follows links, adds to streams, and leaves the old
//! content and no stray file behind when a write fails.

mod destination;
mod lock;
mod log;
mod paths;
mod replace;
mod sink;

pub(super) use destination::{Destination, MayReplace};
pub(super) use log::Log;
pub(super) use paths::{folder_of, relative};

/// Turns a write past `ulimit -f` into an error. By default it ends the process on the spot, before
/// anything is cleaned up. Unlike an ignored signal, a handler is not passed on to the tools.
pub(super) fn survive_file_size_limit() {
    extern "C" fn do_nothing(_signal: libc::c_int) {}
    // SAFETY: the handler touches no state.
    unsafe { libc::signal(libc::SIGXFSZ, do_nothing as *const () as libc::sighandler_t) };
}
