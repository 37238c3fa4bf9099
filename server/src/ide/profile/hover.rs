//! Every event that was counted on a line, below its static hover.

use crate::analysis::wording::profile::{STALE, count, explanation, percent, tool};
use crate::analysis::{FileProfile, Report};
use crate::ide::items::Hover;
use crate::ide::markdown;
use crate::profile::Counts;
use crate::source::{Freshness, Line, Text};

pub(in crate::ide) fn add_to_hover(
    report: &Report,
    text: &Text,
    line: Line,
    hover: Option<Hover>,
) -> Option<Hover> {
    let counted = report
        .profile
        .as_ref()
        .and_then(|profile| Some((profile, profile.lines.get(&line)?)));
    let Some((profile, counts)) = counted.filter(|(_, counts)| !counts.is_empty()) else {
        return hover;
    };
    let section = section(profile, counts);
    Some(match hover {
        Some(Hover { range, markdown }) => Hover {
            range,
            markdown: format!("{markdown}\n\n---\n\n{section}"),
        },
        None => Hover {
            range: text.trimmed_range(line),
            markdown: section,
        },
    })
}

fn section(profile: &FileProfile, counts: &Counts) -> String {
    let whole = &profile.whole;
    let name = profile
        .path
        .file_name()
        .unwrap_or_default()
        .to_string_lossy();
    let mut parts = vec![format!(
        "**{}** of {} in {}, from {}",
        markdown::escape(&percent(whole.share(counts))),
        markdown::code(whole.main_event()),
        markdown::code(&name),
        tool(whole.tool)
    )];
    parts.extend((profile.freshness == Freshness::Stale).then(|| STALE.into()));
    parts.extend(whole.causes(counts).into_iter().map(explanation));
    let mut rows = vec![["event", "count", "of all"].map(String::from).into()];
    for (event, name, counted) in whole.events(counts) {
        rows.push(vec![
            name.into(),
            count(counted),
            percent(counted / whole.total.get(event)),
        ]);
    }
    parts.push(markdown::table(&rows));
    parts.join("\n\n")
}
