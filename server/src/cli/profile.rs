//! `--profile`, and saying only once that a profile fits none of many files.

use std::path::{Path, PathBuf};

use anyhow::{Error, Result, bail};

use super::output::{self, FileReport};
use crate::analysis::wording::{self, profile::describe};
use crate::analysis::{Finding, Issue, ProfileIssue};
use crate::config::Layers;
use crate::profile;
use crate::toolchain::Cancel;

/// A profile that was asked for by name and cannot be read ends the command before any work.
pub(super) fn apply_flag(path: &Path, layers: &mut Layers) -> Result<()> {
    let name = path.to_string_lossy().into_owned();
    layers
        .set_flag("profile", name.into())
        .map_err(Error::msg)?;
    let absolute = layers
        .resolve_without_file()
        .settings
        .profile
        .unwrap_or_default();
    if let Some(Err(problem)) = profile::load(&absolute, &Cancel::default()) {
        bail!(describe(path, &ProfileIssue::Unreadable(problem)));
    }
    Ok(())
}

/// Among many files, most are in no profile, and that is worth a word only if none is.
pub(super) struct Misses {
    has_many_files: bool,
    has_counts: bool,
    first: Option<Finding>,
}

impl Misses {
    pub fn new(paths: &[PathBuf]) -> Misses {
        Misses {
            has_many_files: paths.len() > 1 || paths.iter().any(|path| path.is_dir()),
            has_counts: false,
            first: None,
        }
    }

    pub fn take_from(&mut self, file: &mut FileReport) {
        let is_miss = |finding: &mut Finding| {
            matches!(
                finding.issue,
                Issue::Profile(
                    _,
                    ProfileIssue::NoMatch { .. } | ProfileIssue::Unreadable(_)
                )
            )
        };
        for report in file.reports.iter_mut().filter(|_| self.has_many_files) {
            let miss = report.findings.extract_if(.., is_miss).last();
            self.has_counts |= miss.is_none() && report.profile.is_some();
            self.first = self.first.take().or(miss);
        }
    }

    pub fn warn_if_nothing_matched(self) {
        if let Some(miss) = self.first.filter(|_| !self.has_counts) {
            output::log(format_args!(
                "warning: {}",
                wording::diagnostic(&miss).message
            ));
        }
    }
}
