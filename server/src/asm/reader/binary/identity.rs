//! What a profiler needs to know of an ELF file: which build it is, and where its bytes are loaded.

use object::{Object, ObjectSegment};

use super::elf::Elf;

impl<'a> Elf<'a> {
    pub fn build_id(&self) -> Option<&'a [u8]> {
        self.file.build_id().ok()?
    }

    /// Gives the name of the file that its debug information was moved to.
    pub fn debug_link(&self) -> Option<&'a [u8]> {
        Some(self.file.gnu_debuglink().ok()??.0)
    }

    /// Gives the address of a byte of the file, as objdump and DWARF count addresses.
    pub fn address_at(&self, file_offset: u64) -> Option<u64> {
        self.file.segments().find_map(|segment| {
            let (start, length) = segment.file_range();
            let within = file_offset
                .checked_sub(start)
                .filter(|&within| within < length)?;
            segment.address().checked_add(within)
        })
    }
}
