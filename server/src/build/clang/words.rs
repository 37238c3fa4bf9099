//! Small things that every tool's module needs.

use std::ffi::{OsStr, OsString};
use std::path::Path;

use crate::toolchain::{RunError, first_message};

pub(in crate::build) fn arguments<T: AsRef<OsStr>>(
    words: impl IntoIterator<Item = T>,
) -> Vec<OsString> {
    words.into_iter().map(|word| word.as_ref().into()).collect()
}

/// An option and a path as one argument.
pub(in crate::build) fn joined(option: &str, path: &Path) -> OsString {
    [option.as_ref(), path.as_os_str()].into_iter().collect()
}

/// The error for a tool that ended with neither a result nor an error that we can read.
pub(in crate::build) fn unusable(tool: &Path, log: &str) -> RunError {
    RunError::Unusable(
        tool.to_owned(),
        format!(
            "{} gave no result{}; check it with `kernel-lens doctor`",
            tool.display(),
            first_message(log)
        ),
    )
}
