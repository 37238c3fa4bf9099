//! Cuts the code of an ELF file into functions, by its symbols and its unwind tables.

use std::collections::BTreeMap;

use addr2line::gimli::{BaseAddresses, CieOrFde, EhFrame, LittleEndian, UnwindSection};
use object::{Object, ObjectSection, ObjectSymbol, SectionIndex, SectionKind, SymbolKind};

use super::elf::Elf;

/// A stretch of code. Code that no symbol covers is a function too, with no name.
pub(crate) struct Function<'a> {
    /// Every name that it has, the best first.
    pub symbols: Vec<&'a str>,
    /// The address as objdump shows it, which in an object is an offset within the section.
    pub address: u64,
    pub(super) section: SectionIndex,
    pub(super) bytes: &'a [u8],
}

impl Function<'_> {
    pub fn addresses(&self) -> std::ops::Range<u64> {
        self.address..self.address.saturating_add(self.bytes.len() as u64)
    }
}

/// What starts at one address of a section.
#[derive(Default)]
struct Start<'a> {
    /// Each name with its rank, where less is better.
    names: Vec<((bool, usize), &'a str)>,
    /// It is 0 where no size is stated, as hand-written code often leaves it out.
    size: u64,
    is_data: bool,
}

impl<'a> Elf<'a> {
    /// Gives the functions in the order of their sections and addresses.
    pub fn functions(&self) -> Vec<Function<'a>> {
        let mut starts = self.symbol_starts();
        let unwound = self.unwound_ranges();
        let mut functions = Vec::new();
        for section in self
            .file
            .sections()
            .filter(|it| it.kind() == SectionKind::Text)
        {
            let is_stubs = section.name().is_ok_and(is_stub_section);
            let Some(bytes) = section.data().ok().filter(|_| !is_stubs) else {
                continue;
            };
            let first = section.address();
            let end = first.saturating_add(bytes.len() as u64);
            let mut starts = starts.remove(&section.index().0).unwrap_or_default();
            for (&address, &size) in unwound.range(first..end) {
                starts.entry(address).or_insert(Start {
                    size,
                    ..Start::default()
                });
            }
            starts.retain(|address, _| (first..end).contains(address));
            let mut add = |symbols, from: u64, to: u64| {
                functions.extend((from < to).then(|| Function {
                    symbols,
                    address: from,
                    section: section.index(),
                    bytes: &bytes[(from - first) as usize..(to - first) as usize],
                }));
            };
            let mut covered = first;
            let mut starts = starts.into_iter().peekable();
            while let Some((address, mut start)) = starts.next() {
                // What starts within a function of known size is a second way into it.
                if address < covered {
                    continue;
                }
                add(Vec::new(), covered, address);
                covered = match start.size {
                    0 => starts.peek().map_or(end, |&(next, _)| next),
                    size => address.saturating_add(size).min(end),
                };
                start.names.sort();
                start.names.dedup();
                if !start.is_data {
                    add(
                        start.names.iter().map(|&(_, name)| name).collect(),
                        address,
                        covered,
                    );
                }
            }
            add(Vec::new(), covered, end);
        }
        functions
    }

    /// Gives the starts of each section, by the section's index.
    fn symbol_starts(&self) -> BTreeMap<usize, BTreeMap<u64, Start<'a>>> {
        let mut starts: BTreeMap<usize, BTreeMap<u64, Start>> = BTreeMap::new();
        for symbol in self.file.symbols().chain(self.file.dynamic_symbols()) {
            let (Some(section), Ok(name)) = (symbol.section_index(), symbol.name()) else {
                continue;
            };
            let is_start = match symbol.kind() {
                SymbolKind::Text | SymbolKind::Data => true,
                // A symbol of no type is a label, unless it is exported or opens its section.
                SymbolKind::Unknown | SymbolKind::Label => {
                    symbol.is_global() || symbol.address() == 0 && !name.starts_with(['$', '.'])
                }
                _ => false,
            };
            if is_start && !name.is_empty() {
                let start = starts
                    .entry(section.0)
                    .or_default()
                    .entry(symbol.address())
                    .or_default();
                let underscores = name.bytes().take_while(|&byte| byte == b'_').count();
                start.names.push(((!symbol.is_global(), underscores), name));
                start.size = start.size.max(symbol.size());
                start.is_data |= symbol.kind() == SymbolKind::Data;
            }
        }
        starts
    }

    /// A stripped file still says in `.eh_frame` where each function starts and how long it is.
    fn unwound_ranges(&self) -> BTreeMap<u64, u64> {
        let mut ranges = BTreeMap::new();
        let Some(section) = (self.file.section_by_name(".eh_frame")).filter(|_| !self.is_object())
        else {
            return ranges;
        };
        let table = EhFrame::new(section.data().unwrap_or_default(), LittleEndian);
        let bases = BaseAddresses::default().set_eh_frame(section.address());
        let mut entries = table.entries(&bases);
        while let Ok(Some(entry)) = entries.next() {
            if let CieOrFde::Fde(partial) = entry
                && let Ok(function) = partial.parse(EhFrame::cie_from_offset)
            {
                ranges.insert(function.initial_address(), function.len());
            }
        }
        ranges
    }
}

/// These sections hold the linker's stubs, each of which jumps to a function of another library.
pub(super) fn is_stub_section(name: &str) -> bool {
    name.starts_with(".plt") || name == ".iplt"
}
