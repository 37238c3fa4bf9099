//! rocprofv3's CSV files: a row for each sample, or for each instruction of a thread trace.

use std::io::BufRead;

use super::sample::{State, inline_stack, wait_of};
use crate::profile::builder::{Builder, FunctionId};
use crate::profile::counts::{Counts, Role, Stall, number};
use crate::profile::problem::{DAMAGED, Result};
use crate::profile::recorded::{Profile, Tool};
use crate::profile::rows::{Cells, each_line};

/// The first is the main event: the cycles from an instruction's turn to its end.
const TRACE_EVENTS: [&str; 4] = ["Latency", "Hitcount", "Stall", "Idle"];

pub(in crate::profile) fn is_start_of(head: &str) -> bool {
    let has_all = |names: [&str; 2]| {
        names.iter().all(|it| {
            head.lines()
                .next()
                .is_some_and(|header| header.contains(it))
        })
    };
    has_all(["Sample_Timestamp", "Instruction"]) || has_all(["Vaddr", "Hitcount"])
}

pub(in crate::profile) fn read(input: impl BufRead) -> Result<Profile> {
    let (mut builder, mut cells) = (Builder::new(Tool::Rocprof), Cells::new());
    let (mut header, mut function) = (Vec::new(), None);
    each_line(input, |line| {
        if line.trim().is_empty() {
            return Ok(());
        }
        let cells = cells.of(line)?;
        // Files of several processes may have been joined.
        if header.is_empty() || cells == header {
            header = cells.into_iter().map(String::from).collect();
            return Ok(());
        }
        let row = Row {
            header: &header,
            cells,
        };
        match row.get("Vaddr") {
            _ if row.cells.len() < header.len() => Err(DAMAGED),
            Some(address) => add_traced(&row, address, &mut function, &mut builder),
            None => add_sample(&row, &mut builder),
        }
    })?;
    builder.finish()
}

struct Row<'a> {
    header: &'a [String],
    cells: Vec<&'a str>,
}

impl<'a> Row<'a> {
    fn get(&self, column: &str) -> Option<&'a str> {
        self.cells
            .get(self.header.iter().position(|name| name == column)?)
            .copied()
    }

    fn text(&self, column: &str) -> &'a str {
        self.get(column).unwrap_or_default()
    }
}

fn add_sample(row: &Row, builder: &mut Builder) -> Result<()> {
    let mut counts = Counts::of(builder.event("samples", Role::None)?, 1.0);
    let time = row.text("Sample_Timestamp").parse().map_err(|_| DAMAGED)?;
    counts.timeline.record(time, 1.0);
    let issued = row
        .get("Wave_Issued_Instruction")
        .map(|issued| issued != "0");
    State::of(issued, row.text("Stall_Reason"), builder)?.count(
        row.text("Instruction"),
        1.0,
        &mut counts,
    );
    builder.add(inline_stack(row.text("Instruction_Comment")), &counts)
}

fn add_traced(
    row: &Row,
    address: &str,
    function: &mut Option<FunctionId>,
    builder: &mut Builder,
) -> Result<()> {
    let instruction = row.text("Instruction");
    if let Some(symbol) = instruction.strip_prefix(';') {
        *function = Some(builder.function(row.text("CodeObj"), symbol.trim())?);
        return Ok(());
    }
    let mut counts = Counts::default();
    for (name, cell) in TRACE_EVENTS
        .iter()
        .filter_map(|name| Some((name, row.get(name)?)))
    {
        counts.count(
            builder.event(name, Role::None)?,
            number(cell).ok_or(DAMAGED)?,
        );
    }
    let is_access = ["global_", "buffer_", "flat_", "scratch_", "ds_"]
        .iter()
        .any(|it| instruction.starts_with(it));
    let (stall, column) = match wait_of(instruction) {
        Some(wait) => (Some(wait), "Latency"),
        None => (is_access.then_some(Stall::MemoryQueue), "Stall"),
    };
    if let Some((stall, cycles)) = stall.zip(number(row.text(column))) {
        counts.stall(stall, cycles);
    }
    if let Some(function) = *function {
        builder.add_to_instruction(
            function,
            address.parse().map_err(|_| DAMAGED)?,
            instruction,
            &counts,
        )?;
    }
    builder.add(inline_stack(row.text("Source")), &counts)
}
