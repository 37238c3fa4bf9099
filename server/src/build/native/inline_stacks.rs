//! Completes a source map with the calls that each statement was inlined at.

use gimli::{Dwarf, EndianSlice, LittleEndian, SectionId, constants};

use super::debug_sections::Sections;
use crate::asm::program::Program;
use crate::asm::source_map::{Location, LocationId, SourceMap};
use crate::source::Line;

/// An assembler makes the line table from `.loc`, and gimli opens no unit without one. This is a
/// table of version 2 with no file and no row.
const EMPTY_LINE_TABLE: [u8; 17] = [13, 0, 0, 0, 2, 0, 7, 0, 0, 0, 1, 1, 0, 1, 1, 0, 0];

/// `line_count` is that of the text which the program was read from.
pub(super) fn add(program: &mut Program, sections: &Sections, line_count: u32) {
    let mut calls = vec![None; line_count as usize];
    // What was read before a fault in the DWARF still holds.
    let _ = find_calls(sections, &mut program.source_map, &mut calls);
    let locations = &mut program.source_map.locations;
    for statement in &mut program.statements {
        let call = calls[statement.origin.range.start.line.index() as usize];
        if let (Some(location), Some(_)) = (&mut statement.location, call) {
            *location = locations.push(Location {
                inlined_at: call,
                ..locations[*location]
            });
        }
    }
}

/// Fills in the innermost inlined call of each line.
fn find_calls(
    sections: &Sections,
    map: &mut SourceMap,
    calls: &mut [Option<LocationId>],
) -> gimli::Result<()> {
    let dwarf = Dwarf::load(|id| {
        let bytes = match id {
            SectionId::DebugLine => &EMPTY_LINE_TABLE[..],
            _ => sections.get(&id).map_or(&[][..], Vec::as_slice),
        };
        gimli::Result::Ok(EndianSlice::new(bytes, LittleEndian))
    })?;
    let mut headers = dwarf.units();
    while let Some(header) = headers.next()? {
        let unit = dwarf.unit(header)?;
        let mut entries = unit.entries();
        let mut enclosing: Vec<(isize, LocationId)> = Vec::new();
        while let Some(entry) = entries.next_dfs()? {
            enclosing.retain(|&(depth, _)| depth < entry.depth());
            if entry.tag() == constants::DW_TAG_subprogram {
                enclosing.clear();
            }
            let number = |name| u32::try_from(entry.attr(name)?.udata_value()?).ok();
            let file =
                number(constants::DW_AT_call_file).and_then(|it| map.numbered_files.get(&it));
            let line = number(constants::DW_AT_call_line).and_then(Line::from_number);
            let Some((&file, line)) = file.zip(line) else {
                continue;
            };
            let call = map.locations.push(Location {
                column: number(constants::DW_AT_call_column).unwrap_or(0),
                inlined_at: enclosing.last().map(|&(_, call)| call),
                ..Location::new(file, line)
            });
            enclosing.push((entry.depth(), call));
            let mut ranges = dwarf.die_ranges(&unit, entry)?;
            while let Some(range) = ranges.next()? {
                let lines = calls.get_mut(range.begin as usize..range.end as usize);
                lines.unwrap_or_default().fill(Some(call));
            }
        }
    }
    Ok(())
}
