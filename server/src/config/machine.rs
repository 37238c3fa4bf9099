//! What the engine may learn about the machine that it runs on, and about its user.
//!
//! It learns nothing until the program calls `admit`. So unit tests, and the measurements that
//! xtask takes through the library, give the same results on every machine.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};

/// With this set, a report does not depend on the machine's CPU, GPUs or SDKs. CI wants that.
const IGNORING_VARIABLE: &str = "KERNEL_LENS_IGNORE_MACHINE";

static IS_ADMITTED: AtomicBool = AtomicBool::new(false);

/// Lets the environment, the user's files and the hardware count from now on.
pub(crate) fn admit() {
    IS_ADMITTED.store(true, Ordering::Relaxed);
}

/// An environment variable, unless it is empty.
pub(crate) fn variable(name: &str) -> Option<OsString> {
    std::env::var_os(name).filter(|value| !value.is_empty() && is_admitted())
}

/// Whether the CPU and the GPUs here are the default targets, and SDKs that no setting or variable
/// names are looked for.
pub(crate) fn gives_defaults() -> bool {
    is_admitted() && variable(IGNORING_VARIABLE).is_none_or(|value| value == "0")
}

/// Where the user keeps their config file and their models.
pub(crate) fn user_folder() -> Option<PathBuf> {
    let folder = dirs::config_dir().filter(|_| is_admitted())?;
    Some(folder.join("kernel-lens"))
}

/// Where results are kept that can be made again.
pub(crate) fn cache_folder() -> Option<PathBuf> {
    let folder = dirs::cache_dir().filter(|folder| is_admitted() && folder.is_absolute())?;
    Some(folder.join("kernel-lens"))
}

fn is_admitted() -> bool {
    IS_ADMITTED.load(Ordering::Relaxed)
}
