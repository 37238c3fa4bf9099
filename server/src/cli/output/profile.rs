//! A profile's counts in the terminal: the hottest lines as text, and every count as JSON.

use serde_json::{Value, json};

use super::BOLD;
use crate::analysis::FileProfile;
use crate::analysis::wording::profile::{cause, count, percent, tool};
use crate::profile::Counts;
use crate::source::{Freshness, Table, Text, printable};

const MOST_LINES: usize = 10;
const MOST_TEXT_CHARACTERS: usize = 60;

pub(super) fn table(profile: &FileProfile, path: &str, text: &Text) -> Option<String> {
    let (whole, mut table) = (&profile.whole, Table::default());
    table.row(["line", "share", whole.main_event(), "cause", "code"]);
    table.style_header(BOLD);
    let hottest = profile.hottest();
    for &(line, counts) in hottest.iter().take(MOST_LINES) {
        table.row([
            line.to_string(),
            percent(whole.share(counts)),
            count(whole.main_count(counts)),
            main_cause(profile, counts).unwrap_or_default(),
            text.line(line)
                .trim()
                .chars()
                .take(MOST_TEXT_CHARACTERS)
                .collect(),
        ]);
    }
    let share = percent(
        hottest
            .iter()
            .map(|(_, counts)| whole.share(counts))
            .sum::<f64>()
            .min(1.0),
    );
    let heading = format!(
        "{BOLD}{}{BOLD:#}: {share} of the profile from {}",
        printable(path),
        tool(whole.tool)
    );
    (!hottest.is_empty()).then(|| format!("{heading}\n{table}"))
}

/// An entry for each event and line. The main event comes first, and carries the share and the cause.
pub(super) fn entries(profile: &FileProfile) -> Vec<Value> {
    let (whole, mut entries) = (&profile.whole, Vec::new());
    for (&line, counts) in profile.lines.iter() {
        for (event, name, count) in whole.events(counts) {
            let mut entry = json!({"line": line, "event": name, "count": number(count)});
            let is_main = name == whole.main_event();
            if is_main {
                entry["share"] = whole.share(counts).into();
                entry["cause"] = main_cause(profile, counts).into();
            }
            entries.push(((!is_main, event), entry));
        }
    }
    entries.sort_by_key(|&(order, _)| order);
    entries.into_iter().map(|(_, entry)| entry).collect()
}

/// What holds for the whole recording.
pub(super) fn recording(profile: &FileProfile) -> Value {
    let whole = &profile.whole;
    let totals = whole
        .events(&whole.total)
        .map(|(_, name, count)| json!({"event": name, "count": number(count)}));
    json!({
        "tool": tool(whole.tool),
        "stale": profile.freshness == Freshness::Stale,
        "totals": Value::from_iter(totals),
    })
}

fn main_cause(profile: &FileProfile, counts: &Counts) -> Option<String> {
    profile.whole.causes(counts).first().copied().map(cause)
}

fn number(count: f64) -> Value {
    if count.fract() == 0.0 {
        (count as u64).into()
    } else {
        count.into()
    }
}
