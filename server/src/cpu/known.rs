//! The built-in cores and their names.

use super::sorted::SortedRules;
use crate::asm::Isa;
use crate::asm::forms::Forms;
use crate::asm::instruction::FormId;

pub(crate) struct Known {
    /// LLVM's name.
    pub name: &'static str,
    pub isa: Isa,
    pub description: &'static str,
    pub aliases: &'static [&'static str],
    /// The core whose tables stand in for this one's.
    pub borrowed_from: Option<&'static str>,
    /// The processors that have this core, as `host` matches them.
    pub(super) hosts: &'static str,
    /// The ISA's files of corrections, as (name, text).
    pub(super) corrections: &'static [(&'static str, &'static str)],
    /// The layer that was fitted to timings of its instructions.
    pub(super) measured: Option<&'static SortedRules>,
    /// The core whose table and corrections it starts from, if it has no table of its own.
    pub(super) derived_from: Option<&'static str>,
    /// The starts of the names of extensions which that core has, and it lacks.
    lacks: &'static [&'static str],
    table: Table,
}

/// What was generated from LLVM's model, as `build.rs` lays it out.
struct Table {
    /// The ports and parameters, as lines of a model file.
    header: &'static str,
    timings: &'static str,
    /// For each class of forms, the start and end of its timing, 4 bytes each.
    ranges: &'static [u8],
}

static KNOWN: &[Known] = include!(concat!(env!("OUT_DIR"), "/cores.rs"));

impl Table {
    /// The fields for a class of forms, if the core has them.
    fn fields(&self, class: usize) -> Option<&'static str> {
        let bounds = self.ranges.as_chunks().0;
        let bound = |index: usize| u32::from_le_bytes(bounds[index]) as usize;
        Some(&self.timings[bound(2 * class)..bound(2 * class + 1)])
            .filter(|fields| !fields.is_empty())
    }
}

impl Known {
    /// The ports and parameters of its generated table, as lines of a model file.
    pub(super) fn header(&self) -> &'static str {
        self.table.header
    }

    /// The generated fields of a form, if the core has it.
    pub(super) fn fields(&self, form: FormId) -> Option<&'static str> {
        let forms = Forms::of(self.isa);
        let is_lacking = |name: &&str| forms.row(form).extension.starts_with(name);
        (self.table.fields(forms.class(form))).filter(|_| !self.lacks.iter().any(is_lacking))
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &'static str> {
        std::iter::once(self.name).chain(self.aliases.iter().copied())
    }

    /// In any case, and with `_` for `-`.
    pub(super) fn is_named(&self, name: &str) -> bool {
        let is_alike = |(own, given): (u8, u8)| {
            own == given.to_ascii_lowercase() || (own, given) == (b'-', b'_')
        };
        self.names()
            .any(|own| own.len() == name.len() && own.bytes().zip(name.bytes()).all(is_alike))
    }
}

pub(crate) fn known() -> &'static [Known] {
    KNOWN
}

pub(super) fn position(name: &str) -> Result<usize, String> {
    let position = KNOWN.iter().position(|known| known.is_named(name.trim()));
    position.ok_or_else(|| no_such_core(name))
}

pub(super) fn no_such_core(name: &str) -> String {
    let wanted = name.trim().to_lowercase();
    let likeness = |known: &Known| {
        let names = known.names();
        (names.map(|name| strsim::jaro_winkler(name, &wanted))).fold(0.0, f64::max)
    };
    let mut nearest: Vec<_> = KNOWN.iter().map(|it| (likeness(it), it.name)).collect();
    nearest.sort_by(|a, b| b.0.total_cmp(&a.0));
    let names: Vec<&str> = nearest.iter().take(3).map(|&(_, name)| name).collect();
    format!(
        "unknown CPU `{name}`; the nearest are {} (`kernel-lens targets` lists all)",
        names.join(", ")
    )
}
