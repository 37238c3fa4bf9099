//! Small facts and services that each operating system gives in its own way.

use std::io;
use std::path::Path;

/// conda-forge has ROCm's and NVIDIA's packages for Linux alone.
pub(crate) const HAS_GPU_PACKAGES: bool = cfg!(target_os = "linux");

pub(crate) const NULL_DEVICE: &str = "/dev/null";
pub(crate) const STANDARD_INPUT: &str = "/dev/stdin";
pub(crate) const CUDA_DRIVER_LIBRARY: &str = "libcuda.so.1";

/// Whether a path names one of our open descriptors, as the shell's `<(command)` does.
pub(crate) fn names_a_descriptor(path: &Path) -> bool {
    path.starts_with("/dev/fd") || path.starts_with("/proc/self/fd")
}

pub(crate) fn is_root() -> bool {
    // SAFETY: the call takes no argument, and cannot fail.
    unsafe { libc::geteuid() == 0 }
}

/// The properties of each processor that AMD's kernel driver lists.
pub(crate) fn amd_gpu_nodes() -> Vec<String> {
    let nodes = Path::new("/sys/class/kfd/kfd/topology/nodes").read_dir();
    let properties =
        |node: std::fs::DirEntry| std::fs::read_to_string(node.path().join("properties"));
    nodes
        .into_iter()
        .flatten()
        .flatten()
        .flat_map(properties)
        .collect()
}

/// Turns a write past `ulimit -f` into an error. By default it ends the process on the spot, before
/// anything is cleaned up. Unlike an ignored signal, a handler is not passed on to the tools.
pub(crate) fn survive_file_size_limit() {
    extern "C" fn do_nothing(_signal: libc::c_int) {}
    // SAFETY: the handler touches no state.
    unsafe { libc::signal(libc::SIGXFSZ, do_nothing as *const () as libc::sighandler_t) };
}

/// Waits until the system asks this process to end.
pub(crate) async fn termination() -> io::Result<()> {
    use tokio::signal::unix::{SignalKind, signal};
    let mut terminate = signal(SignalKind::terminate())?;
    let mut hang_up = signal(SignalKind::hangup())?;
    tokio::select! {
        _ = terminate.recv() => Ok(()),
        _ = hang_up.recv() => Ok(()),
        interrupted = tokio::signal::ctrl_c() => interrupted,
    }
}
