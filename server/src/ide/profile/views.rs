//! The hottest lines, as a list across files and as the panel's rows against time.

use std::path::PathBuf;

use serde::Serialize;

use crate::analysis::profiles::hottest_lines;
use crate::analysis::wording::profile::{STALE, summary, tool};
use crate::analysis::{Report, Snapshot, wording};
use crate::source::{Code, Freshness, Line};

const MOST_LISTED_LINES: usize = 50;
const MOST_PANEL_LINES: usize = 24;

pub(crate) struct ListedLine {
    pub path: PathBuf,
    pub line: Line,
    pub share: f64,
    /// The share and the main cause, as the line's hint has them.
    pub summary: String,
    pub text: String,
}

#[derive(Serialize)]
pub(in crate::ide) struct ProfilePanel {
    title: String,
    notes: Vec<String>,
    /// The file's hottest lines, in its own order.
    rows: Vec<PanelRow>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct PanelRow {
    /// The index of the line, from 0.
    line: u32,
    text: String,
    summary: String,
    /// The line's share of each stretch of the recording. It is empty if the tool keeps no times.
    over_time: Vec<f64>,
}

/// The error is a sentence for the user.
pub(crate) fn hottest(snapshot: &Snapshot, report: &Report) -> Result<Vec<ListedLine>, String> {
    let why_none = || {
        let finding = report.findings.iter().find(|it| it.code() == Code::Profile);
        match (finding, snapshot.profile_path()) {
            (Some(finding), _) => wording::diagnostic(finding).message,
            (None, Some(_)) => "The profile is still being read.".into(),
            (None, None) => "No profile is loaded. Name one in the setting `profile`.".into(),
        }
    };
    let profile = report.profile.as_ref().ok_or_else(why_none)?;
    let lines = hottest_lines(profile, snapshot, MOST_LISTED_LINES)
        .into_iter()
        .map(|hot| ListedLine {
            share: profile.whole.share(hot.counts),
            summary: summary(&profile.whole, hot.counts),
            path: hot.path,
            line: hot.line,
            text: hot.text,
        });
    Some(Vec::from_iter(lines))
        .filter(|lines| !lines.is_empty())
        .ok_or_else(why_none)
}

pub(in crate::ide) fn panel(snapshot: &Snapshot, report: &Report) -> Option<ProfilePanel> {
    let profile = report
        .profile
        .as_ref()
        .filter(|profile| !profile.lines.is_empty())?;
    let mut lines = profile.hottest();
    lines.truncate(MOST_PANEL_LINES);
    lines.sort_by_key(|&(line, _)| line);
    let row = |(line, counts): (Line, _)| PanelRow {
        line: line.index(),
        text: snapshot.text.line(line).trim().into(),
        summary: summary(&profile.whole, counts),
        over_time: profile.whole.shares_over_time(counts),
    };
    Some(ProfilePanel {
        title: format!(
            "Hottest lines by {}, from {}",
            profile.whole.main_event(),
            tool(profile.whole.tool)
        ),
        notes: Vec::from_iter((profile.freshness == Freshness::Stale).then(|| STALE.into())),
        rows: lines.into_iter().map(row).collect(),
    })
}
