//! The source page of Nsight Compute, exported as CSV with `--print-source cuda,sass`.

use std::io::BufRead;

use super::builder::Builder;
use super::counts::{Counts, EventId, Role, Stall, number};
use super::problem::{DAMAGED, Problem, Result};
use super::recorded::{Profile, Tool};
use super::rows::{Cells, each_line};
use crate::source::Line;

/// The main event is the first of these that the export has.
const MAIN_EVENTS: [&str; 3] = [
    "# Samples",
    "Warp Stall Sampling (All Samples)",
    "Instructions Executed",
];

/// Columns with these in their names hold no counts, so their sums for a line mean nothing.
const NO_COUNTS: [&str; 9] = [
    "Source",
    "Address",
    "Avg",
    "N-Way",
    "Access",
    "Policies",
    "Register",
    "Dependencies",
    "Attributed",
];

pub(super) fn is_start_of(head: &str) -> bool {
    let starts = [
        "File Path",
        "File Name",
        "Kernel Name",
        "Line No",
        "ID\",\"Process ID",
    ];
    let is_head_row = |line: &str| {
        starts
            .iter()
            .any(|start| line.trim_start_matches('"').starts_with(start))
    };
    head.starts_with("NVR\0")
        || head
            .lines()
            .any(|line| is_head_row(line) && line.contains(','))
}

pub(super) fn read(input: impl BufRead) -> Result<Profile> {
    let (mut builder, mut cells) = (Builder::new(Tool::NsightCompute), Cells::new());
    let (mut path, mut columns) = (None, Vec::new());
    let mut main_rank = MAIN_EVENTS.len();
    each_line(input, |line| {
        // What the profiled program printed may stand before the table.
        let is_before_table = path.is_none() && !line.trim_start_matches('"').starts_with("File ");
        if is_before_table || line.is_empty() || line.starts_with("==") {
            return Ok(());
        }
        match cells.of(line)?.as_slice() {
            ["File Path" | "File Name", name, ..] => path = Some(name.to_string()),
            ["Function Name" | "Kernel Name", _, ..] => {}
            ["Line No", names @ ..] => {
                columns.clear();
                for &name in names {
                    let is_count = !NO_COUNTS.iter().any(|word| name.contains(word));
                    let event = is_count
                        .then(|| builder.event(name, role(name)))
                        .transpose()?;
                    let rank = MAIN_EVENTS[..main_rank]
                        .iter()
                        .position(|&main| main == name);
                    if let Some((event, rank)) = event.zip(rank) {
                        builder.set_main(event, event);
                        main_rank = rank;
                    }
                    columns.push(event.map(|event| (event, stall(name))));
                }
            }
            [_, rest @ ..] if rest.len() < columns.len().max(1) => return Err(DAMAGED),
            // A source line's row already sums the rows of its instructions.
            ["", ..] => {}
            [line, rest @ ..] => {
                let line = line
                    .parse()
                    .ok()
                    .and_then(Line::from_number)
                    .ok_or(DAMAGED)?;
                let (path, counts) = (path.as_deref().ok_or(DAMAGED)?, counts(&columns, rest));
                builder.add([(path, line)], &counts)?;
                // Quotes in the source can split its cell.
                if !counts.is_empty() && rest.len() == columns.len() && !rest[0].trim().is_empty() {
                    builder.set_text(path, line, rest[0].trim())?;
                }
            }
            [] => {}
        }
        Ok(())
    })?;
    builder.finish().map_err(|_| Problem::WrongNsightExport)
}

/// The cells are taken from the right, where nothing can split them.
fn counts(columns: &[Option<(EventId, Option<Stall>)>], cells: &[&str]) -> Counts {
    let mut counts = Counts::default();
    for (column, cell) in columns.iter().rev().zip(cells.iter().rev()) {
        if let Some(((event, stall), count)) = column.zip(number(cell)) {
            counts.count(event, count);
            stall
                .into_iter()
                .for_each(|stall| counts.stall(stall, count));
        }
    }
    counts
}

fn role(column: &str) -> Role {
    match column {
        "L1 Wavefronts Shared" => Role::SharedPasses,
        "L1 Wavefronts Shared Ideal" => Role::IdealSharedPasses,
        "L2 Theoretical Sectors Global" => Role::Sectors,
        "L2 Theoretical Sectors Global Ideal" => Role::IdealSectors,
        _ => Role::None,
    }
}

fn stall(column: &str) -> Option<Stall> {
    Some(match column.strip_prefix("stall_")? {
        "long_sb" => Stall::Memory,
        "short_sb" => Stall::SharedMemory,
        "lg" | "mio" | "tex" => Stall::MemoryQueue,
        "drain" | "membar" => Stall::Stores,
        "imc" => Stall::Constants,
        "barrier" => Stall::Barrier,
        "wait" => Stall::Dependency,
        "math" | "gmma" => Stall::BusyUnit,
        "no_inst" => Stall::Fetch,
        "branch_resolving" => Stall::Branch,
        "sleep" => Stall::Sleep,
        _ => return None,
    })
}
