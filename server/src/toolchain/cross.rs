//! What this machine has for compiling to the ISA of another.

use std::path::Path;

/// Clang takes a target triple on Linux, and `-arch` on macOS.
pub(crate) const COMPILES_FOR_LINUX: bool = cfg!(target_os = "linux");

/// Whether the headers of a C library are installed for a foreign architecture, such as `aarch64`.
/// Those of macOS serve both.
pub(crate) fn has_c_library_for(architecture: &str) -> bool {
    !COMPILES_FOR_LINUX || Path::new(&format!("/usr/{architecture}-linux-gnu/include")).is_dir()
}
