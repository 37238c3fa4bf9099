//! The exit status.

use crate::source::{Code, Diagnostic, Severity};

/// The worst status of a run's parts is the run's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Status {
    #[default]
    Done = 0,
    ErrorFound = 1,
    Unable = 2,
}

impl Status {
    pub fn of<'a>(diagnostics: impl IntoIterator<Item = &'a Diagnostic>) -> Status {
        let status = |diagnostic: &Diagnostic| match (diagnostic.severity, diagnostic.code) {
            (Severity::Error, Code::Toolchain) => Status::Unable,
            (Severity::Error, _) => Status::ErrorFound,
            _ => Status::Done,
        };
        diagnostics
            .into_iter()
            .map(status)
            .max()
            .unwrap_or_default()
    }
}
