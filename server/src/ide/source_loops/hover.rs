//! The hover on a source loop: its figure, its cause and its cures, and then its machine loop.

use super::lines::{self, Version};
use crate::analysis::wording::{self, loops, source_loops};
use crate::analysis::{
    Authorship, Loop, NativeBuild, Report, Role, Snapshot, SourceFile, SourceIssue, SourceLoop,
};
use crate::ide::Hover;
use crate::ide::assembly::{self, PortTable, Room};
use crate::ide::markdown::{self, code, escape, prose};
use crate::source::Line;

const MOST_TRIALS: usize = 3;
const MOST_ROWS: usize = 16;

pub(in crate::ide) fn hover(snapshot: &Snapshot, report: &Report, line: Line) -> Option<Hover> {
    let file = report.source_file.as_ref()?;
    let versions = lines::versions(report);
    let parts = match (versions.get(&line), &file.build) {
        (Some(versions), Some(build)) => of_loop(versions, file, build, snapshot),
        _ if lines::line_of_failure(report) == Some(line) => [
            vec!["**No figures**, as kernel-lens cannot compile this file.".into()],
            errors(file),
        ]
        .concat(),
        _ => {
            let absence = file.absent.iter().find(|it| it.0 == line);
            let absence = absence.map(|it| vec![prose(&source_loops::absence(it.1).1)]);
            absence.or_else(|| {
                versions
                    .values()
                    .find_map(|it| of_instructions(it[0][0], line))
            })?
        }
    };
    Some(Hover {
        range: snapshot.text.trimmed_range(line),
        markdown: parts.join("\n\n"),
    })
}

fn of_loop(
    versions: &[Version],
    file: &SourceFile,
    build: &NativeBuild,
    snapshot: &Snapshot,
) -> Vec<String> {
    let (main, source) = versions[0][0];
    let mut parts = vec![headline(main, source)];
    if main.freshness.is_stale() {
        parts.push(match file.waits_for_save && file.errors.is_empty() {
            true => {
                "*These figures are from an older text. This file is compiled when it is saved.*"
                    .into()
            }
            false => "*These figures are from an older text.*".into(),
        });
        parts.extend(errors(file));
    }
    let mut cause = vec![source_loops::extent(main, source)];
    cause.extend(source_loops::reason(source));
    parts.push(prose(&cause.join(" ")));
    parts.extend(wording::timing(main).map(|it| prose(&it)));
    parts.extend(cures(main, source, build, snapshot));
    parts.extend(source_loops::share_of_peak(main).map(|it| escape(&it)));
    parts.extend(source_loops::doubts(main, build).iter().map(|it| prose(it)));
    parts.extend(other_loops(versions));
    if main.has_figures() {
        parts.push(assembly::bounds(main));
        parts.push(PortTable::of(main, Room::HOVER).markdown());
    }
    parts.push(prose(&source_loops::build(build, &main.target).join(" ")));
    parts.push(escape(&loops::assumptions(main).join(" ")));
    parts
}

fn headline(main: Loop, source: &SourceLoop) -> String {
    let (figure, unit) = (
        escape(&source_loops::figure(main)),
        source_loops::unit(source),
    );
    let mut text = format!("**{figure} {unit}** on {}", main.target);
    text.extend(
        main.has_figures()
            .then(|| format!(", limited by {}", escape(&loops::limit(main)))),
    );
    text.extend(
        source_loops::change(main, source).map(|it| format!(". It was {it} at the last save.")),
    );
    text
}

fn errors(file: &SourceFile) -> Vec<String> {
    let first = file.errors.first().into_iter();
    let mut parts = Vec::from_iter(
        first.map(|it| format!("Line {}: {}", it.range.start.line, prose(&it.message))),
    );
    parts.extend(
        file.needs_cargo
            .then(|| prose(&source_loops::issue(&SourceIssue::NeedsCargo))),
    );
    parts
}

/// Where no compiled cure gains, the model may still know what a change to the loop would.
fn cures(main: Loop, source: &SourceLoop, build: &NativeBuild, snapshot: &Snapshot) -> Vec<String> {
    let trials = &source.trials[..source.trials.len().min(MOST_TRIALS)];
    let Some((pace, best)) = main.pace().zip(trials.first()) else {
        return Vec::from_iter(source_loops::verdict(main, source).map(|it| prose(&it)));
    };
    let item = |trial| {
        format!(
            "- {}",
            prose(&source_loops::trial(trial, pace, source, build))
        )
    };
    let mut how = source_loops::prices(trials).join(" ");
    if !best.flags.is_empty() {
        how += &format!(
            " Flags belong in your build. To try the first here, add the line `{}`, or take the quick fix.",
            super::fixes::comment(snapshot, &best.flags)
        );
    }
    let list = Vec::from_iter(trials.iter().map(item)).join("\n");
    vec![
        "**Cures**, each compiled".into(),
        list,
        prose(how.trim_start()),
    ]
}

fn other_loops(versions: &[Version]) -> Vec<String> {
    let row = |&(found, source): &(Loop, &SourceLoop)| {
        let mut place = found.function.clone().unwrap_or_default();
        place.extend(source.inlined_at.map(|line| format!(", line {line}")));
        vec![
            source_loops::role_name(source.role).into(),
            source.elements.map_or("?".into(), |it| it.to_string()),
            loops::cycles(found),
            place,
        ]
    };
    let all = || versions.iter().flatten();
    if all().count() < 2 {
        return Vec::new();
    }
    let header = ["loop", "elements", "cycles", "in"]
        .map(String::from)
        .into();
    let rows = Vec::from_iter([header].into_iter().chain(all().take(MOST_ROWS).map(row)));
    let mut parts = vec![markdown::table(&rows)];
    let has_fallback = all().any(|it| it.1.role == Role::Fallback);
    parts.extend(has_fallback.then(|| {
        "A fallback runs in place of the main loop, as when the arrays overlap or a stride is not 1.".into()
    }));
    parts
}

/// Shows what a line in a loop of inline assembly became, with the registers of its operands.
fn of_instructions((found, source): (Loop, &SourceLoop), line: Line) -> Option<Vec<String>> {
    if source.authorship != Authorship::Assembly || !found.holds_line(line) {
        return None;
    }
    let places = lines::written_instructions(found, source).remove(&line)?;
    let item = |&place: &usize| {
        let costed = &found.instruction(place).costed;
        let ports = found.cost.steps[place].ports.iter();
        let ports = ports.map(|&(port, cycles)| {
            format!(
                "{} {}",
                found.code.core.ports[port],
                wording::numbers::cycles(cycles)
            )
        });
        let detail = match &costed.cost {
            Ok(_) => Vec::from_iter(
                [super::hints::label_of_places(found, &[place])]
                    .into_iter()
                    .chain(ports),
            )
            .join(", "),
            Err(unknown) => unknown.0.clone(),
        };
        format!("- {}: {}", code(&costed.text), prose(&detail))
    };
    let list = Vec::from_iter(places.iter().take(MOST_ROWS).map(item)).join("\n");
    Some(vec![
        format!(
            "In the loop of line {}, on {}:",
            found.first_line(),
            found.target
        ),
        list,
    ])
}
