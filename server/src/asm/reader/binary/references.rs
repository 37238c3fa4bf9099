//! The names of the functions and variables that instructions refer to.

use std::collections::BTreeMap;

use object::{Object, ObjectSection, ObjectSymbol, ObjectSymbolTable, RelocationTarget};
use rustc_hash::FxHashMap;

use super::elf::Elf;
use super::functions::{Function, is_stub_section};
use crate::asm::adapter_of;

/// A linker's stub is this long on both ISAs, and jumps through one slot of the table of addresses.
const STUB_BYTES: usize = 16;

pub(super) struct References<'a> {
    /// In a linked file: the function at an address, or behind the stub or the slot at it.
    names: FxHashMap<u64, &'a str>,
    /// In an object: what the linker is to fill in, by the unique address of the field.
    unfilled: BTreeMap<u64, Unfilled<'a>>,
}

#[derive(Clone, Copy)]
pub(super) struct Unfilled<'a> {
    /// The name of a symbol, or of the section for a place that has no name of its own.
    pub name: &'a str,
    pub addend: i64,
}

impl<'a> References<'a> {
    pub fn new(elf: &Elf<'a>, functions: &[Function<'a>]) -> References<'a> {
        let start = |it: &Function| elf.base_of(it.section).wrapping_add(it.address);
        let named = (functions.iter()).filter_map(|it| Some((start(it), *it.symbols.first()?)));
        let mut references = References {
            names: named.collect(),
            unfilled: BTreeMap::new(),
        };
        if elf.is_object() {
            references.add_unfilled(elf);
        } else {
            references.add_slots(elf);
            references.add_stubs(elf);
        }
        references
    }

    pub fn name_at(&self, address: u64) -> Option<&'a str> {
        self.names.get(&address).copied()
    }

    /// Gives the first field within an instruction that the linker fills in, and its address.
    pub fn unfilled_within(&self, start: u64, end: u64) -> Option<(u64, Unfilled<'a>)> {
        let (&field, &unfilled) = self.unfilled.range(start..).next()?;
        (field < end).then_some((field, unfilled))
    }

    fn add_unfilled(&mut self, elf: &Elf<'a>) {
        let name_of = |target| {
            let RelocationTarget::Symbol(index) = target else {
                return None;
            };
            let symbol = elf.file.symbol_by_index(index).ok()?;
            let section_name = || {
                elf.file
                    .section_by_index(symbol.section_index()?)
                    .ok()?
                    .name()
                    .ok()
            };
            (symbol.name().ok().filter(|it| !it.is_empty())).or_else(section_name)
        };
        for section in elf
            .file
            .sections()
            .filter(|it| it.kind() == object::SectionKind::Text)
        {
            for (offset, relocation) in section.relocations() {
                let (name, addend) = (
                    name_of(relocation.target()).unwrap_or("symbol"),
                    relocation.addend(),
                );
                let field = elf.base_of(section.index()).wrapping_add(offset);
                self.unfilled.insert(field, Unfilled { name, addend });
            }
        }
    }

    /// The loader fills each slot with the address of a symbol, or of a place in this file.
    fn add_slots(&mut self, elf: &Elf<'a>) {
        let symbols = elf.file.dynamic_symbol_table();
        for (slot, relocation) in elf.file.dynamic_relocations().into_iter().flatten() {
            let name = match (relocation.target(), &symbols) {
                (RelocationTarget::Symbol(index), Some(symbols)) => {
                    symbols.symbol_by_index(index).and_then(|it| it.name()).ok()
                }
                _ => self.name_at(relocation.addend() as u64),
            };
            self.names.extend(name.map(|name| (slot, name)));
        }
    }

    fn add_stubs(&mut self, elf: &Elf<'a>) {
        for section in elf
            .file
            .sections()
            .filter(|it| it.name().is_ok_and(is_stub_section))
        {
            let stubs = section.data().unwrap_or_default().chunks(STUB_BYTES);
            for (stub, offset) in stubs.zip((0..).step_by(STUB_BYTES)) {
                let address = section.address().wrapping_add(offset);
                let name = (adapter_of(elf.isa).slot_of_stub)(stub, address)
                    .and_then(|it| self.name_at(it));
                self.names.extend(name.map(|name| (address, name)));
            }
        }
    }
}
