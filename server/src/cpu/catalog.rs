//! Finding a core by its name, and putting its model together.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use super::host::{self, Match};
use super::known::{known, position};
use super::model::Model;
use super::{Core, user};
use crate::asm::Isa;
use crate::config::machine;

/// The core of this name or alias, in any case. The error names the nearest valid ones.
pub(crate) fn find(name: &str) -> Result<Arc<Core>, String> {
    if name.eq_ignore_ascii_case("native") {
        return host::core().map(load).ok_or_else(|| {
            "this machine's CPU has no model; `kernel-lens targets` lists those that have".into()
        });
    }
    position(name).map(|index| load(Match::exact(index)))
}

/// This machine's core if it runs the ISA, else a current server core.
pub(crate) fn default_for(isa: Isa) -> Arc<Core> {
    let fallback = match isa {
        Isa::X86 | Isa::Amdgpu => "sapphirerapids",
        Isa::Aarch64 => "neoverse-v2",
    };
    let own = host::core().filter(|it| machine::gives_defaults() && known()[it.index].isa == isa);
    load(own.unwrap_or_else(|| Match::exact(position(fallback).unwrap_or(0))))
}

/// The built-in issue width of this machine's core, unless another only stands in for it.
pub(crate) fn own_width() -> Option<u32> {
    static WIDTH: LazyLock<Option<u32>> = LazyLock::new(|| {
        let own = host::core().filter(|it| !it.is_stand_in)?;
        Some(Model::new(&known()[own.index], &[]).parameters.issue_width)
    });
    WIDTH.filter(|_| machine::gives_defaults())
}

/// Whether the user's files for the core have changed since it was put together.
pub(crate) fn is_outdated(core: &Arc<Core>) -> bool {
    let is_stand_in = core.is_stand_in;
    position(core.name).is_ok_and(|index| !Arc::ptr_eq(core, &load(Match { index, is_stand_in })))
}

/// A core is put together when it is first used, and again when the user's files for it have changed.
/// The texts of those files are never freed, as reports may still refer to them.
fn load(wanted: Match) -> Arc<Core> {
    type Loaded = HashMap<Match, (Vec<user::Listed>, Arc<Core>)>;
    static CORES: LazyLock<Mutex<Loaded>> = LazyLock::new(Mutex::default);
    let known = &known()[wanted.index];
    let listed = user::list(known, || host::core() == Some(wanted));
    let mut cores = CORES.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some((_, core)) = cores.get(&wanted).filter(|(read, _)| *read == listed) {
        return core.clone();
    }
    let mut core = Core::new(known, user::files(&listed).leak());
    core.is_stand_in = wanted.is_stand_in;
    let core = Arc::new(core);
    cores.insert(wanted, (listed, core.clone()));
    core
}
