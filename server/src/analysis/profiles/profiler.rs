//! What is kept of a document's profile, and what it adds to each report.

use std::path::Path;
use std::sync::Arc;

use super::following::follow;
use super::machine_code;
use super::placing::{self, Placement};
use crate::analysis::job::{Job, Outcome, Urgency};
use crate::analysis::{FileProfile, Finding, Issue, ProfileIssue, Report, Role, Snapshot, Unit};
use crate::profile::{self, paths};
use crate::source::c::hash;
use crate::source::{Code, Freshness, Line, Severity};
use crate::toolchain::Stamp;

/// A loop with less of the recording than this is cold, and its warnings become notes.
const LEAST_WARM_SHARE: f64 = 0.01;

#[derive(Default)]
pub(in crate::analysis) struct Profiler {
    /// The key of the last job, and the counts on the text that was recorded.
    recorded: Option<(u64, Result<Placement, ProfileIssue>)>,
    /// The same counts on the last text that was analysed.
    followed: Option<Placement>,
}

impl Profiler {
    pub fn accept(&mut self, key: u64, placed: Result<Placement, ProfileIssue>) {
        (self.recorded, self.followed) = (Some((key, placed)), None);
    }

    /// Adds to a report that has its units and their warnings. Gives the job that it still wants.
    pub fn add_counts(&mut self, snapshot: &Snapshot, report: &mut Report) -> Option<Job> {
        let Some(path) = snapshot.profile_path() else {
            *self = Profiler::default();
            add(&own_counts(snapshot)?, snapshot, report);
            return None;
        };
        let key = hash(&(path, Stamp::of(path)));
        let Some((_, recorded)) = self.recorded.as_mut().filter(|(known, _)| *known == key) else {
            let (path, snapshot) = (path.to_owned(), snapshot.clone());
            let work = move |cancel: &_| {
                Some(Outcome::Profile(
                    key,
                    placing::place(&path, &snapshot, cancel)?,
                ))
            };
            return Some(Job::new(
                key,
                "Reading the profile".into(),
                Urgency::Hints,
                work,
            ));
        };
        let recorded = match recorded {
            Ok(recorded) => recorded,
            Err(issue) => {
                report
                    .findings
                    .push(finding(path, issue.clone(), Severity::Warning, snapshot));
                return None;
            }
        };
        if recorded.lines.is_empty()
            && let Some(placed) =
                own_counts(snapshot).or_else(|| on_instructions(recorded, snapshot, report))
        {
            (*recorded, self.followed) = (placed, None);
        }
        self.followed
            .take_if(|followed| followed.text != snapshot.text);
        add(
            self.followed
                .get_or_insert_with(|| follow(recorded, snapshot)),
            snapshot,
            report,
        );
        if recorded.lines.is_empty() {
            // In an editor, most open files are in no profile.
            let severity = if snapshot.options.interactive {
                Severity::Info
            } else {
                Severity::Warning
            };
            report.findings.push(finding(
                path,
                placing::no_match(&recorded.profile, path),
                severity,
                snapshot,
            ));
        }
        None
    }
}

/// A listing of `perf annotate` is its own profile.
fn own_counts(snapshot: &Snapshot) -> Option<Placement> {
    let profile = profile::read_listing(&snapshot.text, &snapshot.path)?;
    Some(Placement {
        path: snapshot.path.clone(),
        lines: Arc::new(profile.files.first()?.lines.clone()),
        profile: Arc::new(profile),
        text: snapshot.text.clone(),
        is_stale: false,
    })
}

fn on_instructions(
    recorded: &Placement,
    snapshot: &Snapshot,
    report: &Report,
) -> Option<Placement> {
    let code = report
        .written_code()
        .filter(|code| code.freshness == Freshness::Current);
    let program =
        (code.map(|code| &*code.program)).or(report.gpu_code().map(|code| code.program()))?;
    let (lines, is_same_code) = machine_code::lines_of(&recorded.profile, program);
    // A listing is made after the recording as often as before it.
    let is_listing = program
        .statements
        .iter()
        .any(|it| it.address.get().is_some());
    (!lines.is_empty()).then(|| Placement {
        text: snapshot.text.clone(),
        lines: Arc::new(lines),
        is_stale: !is_same_code || !is_listing && paths::is_newer(&snapshot.path, &recorded.path),
        ..recorded.clone()
    })
}

fn add(placed: &Placement, snapshot: &Snapshot, report: &mut Report) {
    let is_stale = placed.is_stale && !placed.lines.is_empty();
    let profile = FileProfile {
        whole: placed.profile.clone(),
        path: placed.path.clone(),
        lines: placed.lines.clone(),
        freshness: if is_stale {
            Freshness::Stale
        } else {
            Freshness::Current
        },
    };
    if !profile.lines.is_empty() {
        // Lines do not tell a source loop's machine loops apart, so its main one has the whole share.
        let is_main = |unit: &&mut Unit| {
            unit.source_loop
                .as_ref()
                .is_none_or(|it| it.role == Role::Main)
        };
        for unit in report.units.iter_mut().filter(is_main) {
            unit.share = Some(profile.share_of(unit.first_line()..=unit.last_line));
        }
        quieten_cold_loops(report);
    }
    // An editor has the mark on each hint, where a terminal needs it said once.
    if is_stale && !snapshot.options.interactive {
        report.findings.push(finding(
            &placed.path,
            ProfileIssue::Stale,
            Severity::Warning,
            snapshot,
        ));
    }
    report.profile = Some(profile);
}

pub(super) fn quieten_cold_loops(report: &mut Report) {
    let is_cold = |share: Option<f64>| share.is_some_and(|share| share < LEAST_WARM_SHARE);
    let cold = report
        .loops()
        .filter(|found| is_cold(found.share))
        .map(|found| found.first_line());
    let cold = rustc_hash::FxHashSet::from_iter(cold);
    for finding in &mut report.findings {
        let is_on_speed = matches!(finding.code(), Code::PortPressure | Code::CarriedDependency);
        if is_on_speed && cold.contains(&finding.range.start.line) {
            finding.severity = Severity::Info;
        }
    }
}

pub(super) fn finding(
    path: &Path,
    issue: ProfileIssue,
    severity: Severity,
    snapshot: &Snapshot,
) -> Finding {
    Finding {
        range: snapshot.text.trimmed_range(Line::FIRST),
        severity,
        issue: Issue::Profile(path.into(), issue),
    }
}
