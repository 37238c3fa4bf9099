//! The exit status.

use crate::analysis::Finding;
use crate::source::{Code, Severity};

/// The worst status of a run's parts is the run's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Status {
    #[default]
    Done = 0,
    ErrorFound = 1,
    Unable = 2,
}

impl Status {
    pub fn of<'a>(findings: impl IntoIterator<Item = &'a Finding>) -> Status {
        let status = |finding: &Finding| match (finding.severity, finding.code()) {
            (Severity::Error, Code::Toolchain) => Status::Unable,
            (Severity::Error, _) => Status::ErrorFound,
            _ => Status::Done,
        };
        findings.into_iter().map(status).max().unwrap_or_default()
    }
}
