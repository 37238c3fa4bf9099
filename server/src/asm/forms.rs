//! The instruction forms of an ISA, sorted by key, as `build.rs` lays them out.

use super::Isa;
use super::instruction::FormId;
use super::text::split_while;

pub(crate) struct Forms {
    rows: &'static str,
    /// For each row, its offset (4 bytes) and the number of its class (2).
    index: &'static [u8],
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Row {
    /// `mnemonic operand,operand tag tag`, destination first.
    pub key: &'static str,
    /// What a core needs in order to have it; empty for the base set.
    pub extension: &'static str,
    /// The adapter's own column.
    pub details: &'static str,
}

/// A key's mnemonic, operands and tags.
pub(crate) type Parts = (&'static str, &'static str, &'static str);

include!(concat!(env!("OUT_DIR"), "/forms.rs"));

impl Forms {
    pub fn of(isa: Isa) -> &'static Forms {
        match isa {
            Isa::X86 => &X86,
            Isa::Aarch64 => &AARCH64,
            Isa::Amdgpu => &Forms {
                rows: "",
                index: &[],
            },
        }
    }

    pub fn all(&self) -> impl Iterator<Item = FormId> {
        (0..self.entries().len() as u32).map(FormId)
    }

    pub fn find(&self, key: &str) -> Option<FormId> {
        self.starting_with(key)
            .next()
            .filter(|&form| self.row(form).key == key)
    }

    pub fn with_mnemonic(&self, mnemonic: &str) -> impl Iterator<Item = FormId> {
        let ends_there = move |form: &FormId| {
            matches!(
                self.text(*form).as_bytes().get(mnemonic.len()),
                Some(b' ' | b'\t')
            )
        };
        self.starting_with(mnemonic).take_while(ends_there)
    }

    /// The table's own copy of a mnemonic, if it has forms.
    pub fn mnemonic(&self, name: &str) -> Option<&'static str> {
        let first = self.with_mnemonic(name).next()?;
        Some(&self.text(first)[..name.len()])
    }

    pub fn row(&self, form: FormId) -> Row {
        let (key, extension, details) = three_parts(self.text(form), b'\t');
        Row {
            key,
            extension,
            details,
        }
    }

    /// Forms of one class behave alike in every generated table.
    pub fn class(&self, form: FormId) -> usize {
        let [.., low, high] = self.entries()[form.0 as usize];
        u16::from_le_bytes([low, high]).into()
    }

    fn starting_with(&self, prefix: &str) -> impl Iterator<Item = FormId> {
        // Rows mostly differ in their first bytes, which is sooner seen here than by a call of `memcmp`.
        let rest = |entry: &[u8; 6]| self.rows.as_bytes()[offset(entry)..].iter();
        let first = self
            .entries()
            .partition_point(|entry| rest(entry).lt(prefix.as_bytes()));
        (first as u32..self.entries().len() as u32)
            .map(FormId)
            .take_while(move |&form| self.text(form).starts_with(prefix))
    }

    fn entries(&self) -> &'static [[u8; 6]] {
        self.index.as_chunks().0
    }

    fn text(&self, form: FormId) -> &'static str {
        let entries = &self.entries()[form.0 as usize..];
        &self.rows[offset(&entries[0])..entries.get(1).map_or(self.rows.len(), offset)]
    }
}

impl Row {
    pub fn parts(&self) -> Parts {
        three_parts(self.key, b' ')
    }
}

/// On texts this short, `str::split` takes several times as long, which shows in start-up.
fn three_parts(text: &'static str, separator: u8) -> Parts {
    let split = |text| {
        let (part, rest) = split_while(text, |byte| byte != separator);
        (part, rest.get(1..).unwrap_or_default())
    };
    let (first, rest) = split(text);
    let (second, third) = split(rest);
    (first, second, third)
}

fn offset(&[a, b, c, d, ..]: &[u8; 6]) -> usize {
    u32::from_le_bytes([a, b, c, d]) as usize
}
