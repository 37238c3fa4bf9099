//! A sweep's rows as a table.

use super::row::{Row, Setback};
use super::wording::{self, significant};
use crate::analysis::wording::{counted, resource_header};
use crate::source::{Table, printable};

const LEANEST: &str = "* leanest: no other build of that kernel and target beats it on VGPRs, LDS, \
    scratch and occupancy.\nThe leanest is often not the fastest; --time finds that.";
const NONE_LEANEST: &str = "No build is leaner than another. --time finds the fastest.";

/// A quiet device gives a smaller spread than this.
const NOISY_SPREAD: f64 = 0.05;

/// Where a table is shown.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Room {
    Terminal,
    /// Half of an editor's window.
    Editor,
}

/// The table, and the lines that explain its marks.
pub(crate) fn text(rows: &[&Row], is_timed: bool, room: Room) -> String {
    let (mut cells, mut table) = (cells(rows, is_timed), Table::default());
    let shared = (is_timed || room == Room::Editor)
        .then(|| take_shared(&mut cells))
        .flatten();
    cells.into_iter().for_each(|row| table.row(row));
    let legend = match is_timed {
        true => summary(rows)
            .iter()
            .map(|line| printable(line))
            .collect::<Vec<_>>()
            .join("\n"),
        false if rows.iter().any(|row| row.is_marked) => LEANEST.into(),
        false => NONE_LEANEST.into(),
    };
    let legend = textwrap::fill(&legend, if room == Room::Editor { 60 } else { 100 });
    let shared = shared
        .map(|line| format!("{}\n", printable(&line)))
        .unwrap_or_default();
    format!("{shared}{table}\n{legend}\n")
}

/// Empties the columns of the kernel and the target if they never differ, and says them once. The
/// instances of a template differ only by values that have columns of their own.
pub(crate) fn take_shared(cells: &mut [Vec<String>]) -> Option<String> {
    let (header, rows) = cells.split_first_mut()?;
    let mut take = |name: &str| {
        let column = header.iter().rposition(|own| own == name)?;
        let mut values = rows
            .iter()
            .filter_map(|row| row[column].split('<').next())
            .filter(|it| !it.is_empty());
        let only = values
            .next()
            .filter(|first| values.all(|other| other == *first))?
            .to_owned();
        rows.iter_mut().for_each(|row| row[column].clear());
        Some(only)
    };
    let parts = [take("kernel"), take("target")].into_iter().flatten();
    parts.reduce(|kernel, target| format!("{kernel} on {target}"))
}

/// The header, and then the cells of each row.
pub(crate) fn cells(rows: &[&Row], is_timed: bool) -> Vec<Vec<String>> {
    let names = rows
        .iter()
        .take(1)
        .flat_map(|row| row.combination.values())
        .map(|it| it.0.as_str());
    let mut headers = rows
        .iter()
        .filter_map(|row| Some(&row.kernel.as_ref()?.header));
    let shared = headers
        .next()
        .filter(|first| headers.all(|other| other == *first));
    let resources = shared.map_or(resource_header([]), |header| {
        header.each_ref().map(String::as_str)
    });
    let mark = if is_timed { "fastest" } else { "leanest" };
    let header = (names
        .chain(["options", "target", "kernel"])
        .chain(resources))
    .chain(["ms", "spread", "GFLOPS", "GB/s", mark, "notes"]);
    let mut cells = vec![header.map(str::to_owned).collect()];
    cells.extend(rows.iter().map(|row| row_cells(row)));
    // A driver that never tells a figure would only fill its column with question marks.
    let first_resource = cells[0].len() - 6 - resources.len();
    for column in (first_resource..first_resource + resources.len()).filter(|_| is_timed) {
        if cells[1..]
            .iter()
            .all(|row: &Vec<String>| ["?", ""].contains(&row[column].as_str()))
        {
            cells[1..].iter_mut().for_each(|row| row[column].clear());
        }
    }
    cells
}

fn row_cells(row: &Row) -> Vec<String> {
    let (kernel, timing) = (row.kernel.clone().unwrap_or_default(), row.timing.as_ref());
    let mut cells: Vec<String> = row
        .combination
        .values()
        .map(|(_, value)| value.clone())
        .collect();
    cells.extend([
        row.combination.options.clone(),
        row.target().to_owned(),
        kernel.name,
    ]);
    cells.extend(kernel.cells);
    let timed = [
        timing.map(|it| significant(it.time_ms)),
        timing.map(|it| format!("{:.1}%", 100.0 * it.spread)),
        timing.and_then(|it| it.gflops).map(significant),
        timing.and_then(|it| it.gbytes_per_second).map(significant),
        row.is_marked.then(|| "*".into()),
    ];
    cells.extend(timed.map(Option::unwrap_or_default));
    cells.push(match &row.setback {
        Some(error @ (Setback::Compiler(_) | Setback::NoKernel)) => {
            format!("error: {}", wording::setback(error))
        }
        Some(setback) => wording::setback(setback),
        None => kernel.notes,
    });
    cells
}

/// A line for the fastest row of each problem and device.
pub(crate) fn summary(rows: &[&Row]) -> Vec<String> {
    let line = |winner: &&Row| {
        let is_rival = |row: &&&Row| {
            (row.target(), &row.combination.arguments)
                == (winner.target(), &winner.combination.arguments)
        };
        let times: Vec<f64> = rows
            .iter()
            .filter(is_rival)
            .filter_map(|row| row.valid_time())
            .collect();
        let time = winner.valid_time()?;
        let problem = wording::pairs(&winner.combination.arguments);
        let problem = if problem.is_empty() {
            problem
        } else {
            format!(" for {problem}")
        };
        let choices = wording::choices(&winner.combination);
        let choices = if choices.is_empty() {
            choices
        } else {
            choices + " at "
        };
        let check = if winner.is_correct.is_some() {
            ""
        } else {
            ", not checked"
        };
        let of = counted(times.len(), "timed run");
        let doubt = noise(time, winner.timing.as_ref()?.spread, &times).unwrap_or_default();
        let (target, time) = (winner.target(), significant(time));
        Some(format!(
            "* fastest of {of} on {target}{problem}: {choices}{time} ms{check}{doubt}"
        ))
    };
    let mut lines: Vec<String> = rows
        .iter()
        .filter(|row| row.is_best)
        .filter_map(line)
        .collect();
    lines.extend(
        lines
            .is_empty()
            .then(|| "No combination ran with a right result.".into()),
    );
    lines
}

/// A warning, if the winner's times scatter so widely that they reach a rival's. `times` has the
/// winner's own too.
fn noise(time: f64, spread: f64, times: &[f64]) -> Option<String> {
    let within_reach = times
        .iter()
        .filter(|&&other| other <= time * (1.0 + spread));
    (spread > NOISY_SPREAD && within_reach.count() > 1).then(|| {
        format!(
            "; its times spread by {:.0}%, so another may be as fast",
            100.0 * spread
        )
    })
}

#[test]
fn a_winner_is_doubted_only_where_noise_could_have_made_it() {
    let said = "; its times spread by 30%, so another may be as fast";
    assert_eq!(noise(1.0, 0.3, &[1.0, 1.2]).as_deref(), Some(said));
    assert_eq!(noise(1.0, 0.3, &[1.0, 1.4]), None);
    assert_eq!(noise(1.0, 0.01, &[1.0, 1.001]), None);
}
