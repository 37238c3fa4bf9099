//! Reading a text of any size, a line or a row of CSV at a time.

use std::io::{BufRead, Read};

use csv_core::ReadRecordResult;

use super::problem::{DAMAGED, Problem, Result};

/// The name of a C++ template can be long, but not this long.
const MOST_LINE_BYTES: u64 = 4 << 20;

/// Hands over each line without its line end, and tells whether the last one had any. A damaged
/// line that has none is where the file was cut off.
pub(super) fn each_line(
    mut input: impl BufRead,
    mut take: impl FnMut(&str) -> Result<()>,
) -> Result<bool> {
    let (mut bytes, mut is_whole) = (Vec::new(), true);
    for number in 1.. {
        bytes.clear();
        let length = input
            .by_ref()
            .take(MOST_LINE_BYTES)
            .read_until(b'\n', &mut bytes)?;
        let damaged = Problem::Damaged { line: Some(number) };
        match length as u64 {
            0 => break,
            MOST_LINE_BYTES => return Err(damaged),
            _ => is_whole = bytes.ends_with(b"\n"),
        }
        match take(String::from_utf8_lossy(&bytes).trim_end_matches(['\n', '\r'])) {
            Err(DAMAGED) => return Err(if is_whole { damaged } else { Problem::CutOff }),
            other => other?,
        }
    }
    Ok(is_whole)
}

/// Splits lines of CSV. No profile has a line end within a cell, so an open quote costs no memory.
pub(super) struct Cells {
    reader: csv_core::Reader,
    bytes: Vec<u8>,
    ends: Vec<usize>,
}

impl Cells {
    pub fn new() -> Cells {
        Cells {
            reader: csv_core::Reader::new(),
            bytes: Vec::new(),
            ends: Vec::new(),
        }
    }

    pub fn of(&mut self, line: &str) -> Result<Vec<&str>> {
        let input = format!("{line}\n");
        self.bytes.resize(input.len(), 0);
        self.ends.resize(input.len(), 0);
        self.reader.reset();
        let (result, _, _, count) =
            (self.reader).read_record(input.as_bytes(), &mut self.bytes, &mut self.ends);
        if result != ReadRecordResult::Record {
            return Err(DAMAGED);
        }
        let starts = std::iter::once(&0).chain(&self.ends);
        let cell = |(&start, &end): (&usize, &usize)| {
            str::from_utf8(&self.bytes[start..end]).map_err(|_| DAMAGED)
        };
        starts.zip(&self.ends[..count]).map(cell).collect()
    }
}
