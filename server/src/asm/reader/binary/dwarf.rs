//! Fills a program's source map from DWARF.

use std::borrow::Cow;

use addr2line::Context;
use addr2line::gimli::{DwarfSections, EndianSlice, LittleEndian};
use object::{Object, ObjectSection, ObjectSymbol, RelocationKind, RelocationTarget, SectionKind};

use super::elf::Elf;
use super::functions::Function;
use crate::asm::program::{Program, StatementId};
use crate::asm::reader::statements::{Locations, SourcePlace};
use crate::source::Line;

/// A small compressed section can claim any size, and unpacking reserves that much.
const LARGEST_SECTION: u64 = 4 << 30;

/// The debug sections, unpacked and with the addresses of an object filled in.
pub(crate) struct DebugSections<'a>(DwarfSections<Cow<'a, [u8]>>);

impl<'a> DebugSections<'a> {
    /// A section that is missing or damaged reads as empty, which costs only the source lines.
    pub fn load(elf: &Elf<'a>) -> DebugSections<'a> {
        let load = |name: &str| {
            let section = elf.file.section_by_name(name)?;
            let packed = section.compressed_data().ok()?;
            let mut bytes = (packed.uncompressed_size <= LARGEST_SECTION)
                .then(|| packed.decompress().ok())??;
            if elf.is_object() {
                relocate(bytes.to_mut(), &section, elf);
            }
            Some(bytes)
        };
        let Ok(sections) = DwarfSections::load(|id| {
            Ok::<_, std::convert::Infallible>(load(id.name()).unwrap_or_default())
        });
        DebugSections(sections)
    }
}

/// Does the linker's work on a debug section, with each code section at its own base.
fn relocate(bytes: &mut [u8], section: &object::Section, elf: &Elf) -> Option<()> {
    for (offset, relocation) in section.relocations() {
        let (RelocationKind::Absolute, RelocationTarget::Symbol(index)) =
            (relocation.kind(), relocation.target())
        else {
            continue;
        };
        let symbol = elf.file.symbol_by_index(index).ok()?;
        let is_code = |&index: &_| {
            elf.file
                .section_by_index(index)
                .is_ok_and(|it| it.kind() == SectionKind::Text)
        };
        let base = symbol
            .section_index()
            .filter(is_code)
            .map_or(0, |it| elf.base_of(it));
        let value = base
            .wrapping_add(symbol.address())
            .wrapping_add_signed(relocation.addend());
        let width = usize::from(relocation.size() / 8);
        let field = bytes
            .get_mut(usize::try_from(offset).ok()?..)?
            .get_mut(..width)?;
        field.copy_from_slice(value.to_le_bytes().get(..width)?);
    }
    Some(())
}

pub(crate) struct SourceLines<'a> {
    elf: &'a Elf<'a>,
    context: Option<Context<EndianSlice<'a, LittleEndian>>>,
}

impl<'a> SourceLines<'a> {
    pub fn new(elf: &'a Elf<'a>, sections: &'a DebugSections) -> SourceLines<'a> {
        let dwarf = sections.0.borrow(|it| EndianSlice::new(it, LittleEndian));
        SourceLines {
            elf,
            context: Context::from_dwarf(dwarf).ok(),
        }
    }

    /// Gives some statements of a function their locations. It replaces the program's source map.
    pub fn locate(
        &self,
        program: &mut Program,
        function: &Function,
        statements: impl Iterator<Item = StatementId>,
    ) {
        let mut locations = Locations::default();
        for id in statements {
            let statement = &mut program.statements[id];
            let address = statement
                .address
                .get()
                .map(|it| it.wrapping_add(self.elf.base_of(function.section)));
            let stack = address.and_then(|it| self.inline_stack(it));
            locations.set_inline_stack(&stack.unwrap_or_default());
            statement.location = locations.current(Line::FIRST);
        }
        program.source_map = locations.finish();
    }

    /// Gives the source line of an address, and then the calls that it was inlined at.
    pub fn inline_stack(&self, address: u64) -> Option<Vec<SourcePlace<'_>>> {
        let mut frames = self
            .context
            .as_ref()?
            .find_frames(address)
            .skip_all_loads()
            .ok()?;
        let mut stack = Vec::new();
        while let Some(frame) = frames.next().ok()? {
            // Code that a compiler merged from several lines has none, but its callers do.
            stack.extend(frame.location.and_then(|location| {
                Some(SourcePlace {
                    path: location.file?,
                    line: Line::from_number(location.line?)?,
                    column: location.column.unwrap_or(0),
                    discriminator: 0,
                })
            }));
        }
        Some(stack)
    }
}
