//! The built-in cores and their names.

use std::sync::{Arc, LazyLock, OnceLock};

use super::{Core, host, user};
use crate::asm::Isa;
use crate::config::machine;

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
    pub(super) table: Table,
}

/// What was generated from LLVM's model, as `build.rs` lays it out.
pub(super) struct Table {
    /// The ports and parameters, as lines of a model file.
    pub header: &'static str,
    timings: &'static str,
    /// For each class of forms, the start and end of its timing, 4 bytes each.
    ranges: &'static [u8],
}

static KNOWN: &[Known] = include!(concat!(env!("OUT_DIR"), "/cores.rs"));

impl Table {
    /// The fields for a class of forms, if the core has them.
    pub fn fields(&self, class: usize) -> Option<&'static str> {
        let bounds = self.ranges.as_chunks().0;
        let bound = |index: usize| u32::from_le_bytes(bounds[index]) as usize;
        Some(&self.timings[bound(2 * class)..bound(2 * class + 1)])
            .filter(|fields| !fields.is_empty())
    }
}

impl Known {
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

/// The core of this name or alias, in any case. The error names the nearest valid ones.
pub(crate) fn find(name: &str) -> Result<Arc<Core>, String> {
    if name.eq_ignore_ascii_case("native") {
        return host::core().map(load).ok_or_else(|| {
            "this machine's CPU has no model; `kernel-lens targets` lists those that have".into()
        });
    }
    position(name).map(load)
}

/// This machine's core if it runs the ISA, else a current server core.
pub(crate) fn default_for(isa: Isa) -> Arc<Core> {
    let fallback = match isa {
        Isa::X86 | Isa::Amdgpu => "sapphirerapids",
        Isa::Aarch64 => "neoverse-v2",
    };
    let index = host::core().filter(|&index| machine::gives_defaults() && KNOWN[index].isa == isa);
    load(index.or_else(|| position(fallback).ok()).unwrap_or(0))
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

/// Each core is put together once, when it is first used, and is kept with its files for good.
fn load(index: usize) -> Arc<Core> {
    static CORES: LazyLock<Vec<OnceLock<Arc<Core>>>> =
        LazyLock::new(|| KNOWN.iter().map(|_| OnceLock::new()).collect());
    let known = &KNOWN[index];
    let put_together = || Arc::new(Core::new(known, user::files(known).leak()));
    CORES[index].get_or_init(put_together).clone()
}
