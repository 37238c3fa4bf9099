//! A line that calls a large inlined function counts all of that function's code, which tells
//! little. These show where in the function the code comes from.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::Path;

use crate::analysis::Kernel;
use crate::analysis::wording::names::shortened;
use crate::gpu::Location;
use crate::ide::markdown::table;
use crate::source::{Files, Line, Text};

/// A call with fewer instructions is small enough to read in its hover.
const LARGE: u32 = 32;
const MOST_ROWS: usize = 8;
const SOURCE_WIDTH: usize = 34;

/// The instructions from each line of this file's functions that a large call inlines, summed over
/// those calls.
pub(super) fn own_lines(kernel: Kernel) -> BTreeMap<Line, u32> {
    let large = kernel.lines.iter().filter(|it| it.instructions >= LARGE);
    let calls = Vec::from_iter(large.map(|it| it.line));
    let mut counts = BTreeMap::new();
    if calls.is_empty() {
        return counts;
    }
    let listing = &kernel.usage.listing;
    for statement in listing.instructions() {
        if statement
            .line
            .is_some_and(|it| calls.binary_search(&it).is_ok())
        {
            for line in listing.inlined_lines(&statement) {
                *counts.entry(line).or_default() += 1;
            }
        }
    }
    counts
}

/// For the hover on a large call: the lines of the called function that give the most code.
pub(super) fn breakdown(
    kernel: Kernel,
    call: Line,
    text: &Text,
    files: &dyn Files,
) -> Option<String> {
    let listing = &kernel.usage.listing;
    let mut counts: BTreeMap<(Option<&Path>, Line), u32> = BTreeMap::new();
    for statement in listing.instructions().filter(|it| it.line == Some(call)) {
        let place = match statement.inlined.last() {
            Some(Location {
                file: Some(file),
                position,
            }) => Some((Some(&**file), position.line)),
            Some(_) => listing
                .inlined_lines(&statement)
                .last()
                .map(|line| (None, line)),
            None => None,
        };
        if let Some(place) = place {
            *counts.entry(place).or_default() += 1;
        }
    }
    let inlined = Some(counts.values().sum::<u32>()).filter(|&count| count >= LARGE)?;
    let mut counts = Vec::from_iter(counts);
    counts.sort_by_key(|&(_, count)| Reverse(count));
    let row = |&((file, line), count): &((Option<&Path>, Line), u32)| {
        let (place, source) = match file {
            Some(file) => {
                let name = file.file_name().unwrap_or_default().display();
                (
                    format!("{name}:{line}"),
                    files.read(file).unwrap_or_default(),
                )
            }
            None => (line.to_string(), text.clone()),
        };
        let source = shortened(source.line(line).trim().to_owned(), SOURCE_WIDTH);
        vec![place, source, count.to_string()]
    };
    let mut rows = vec![Vec::from(["line", "", "inst"].map(String::from))];
    rows.extend(counts.iter().take(MOST_ROWS).map(row));
    Some(format!(
        "{inlined} of them are inlined, most from these lines:\n\n{}",
        table(&rows)
    ))
}
