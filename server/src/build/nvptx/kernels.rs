//! The kernels of a PTX module, with the figures that ptxas gave them.

use super::front::Ptx;
use super::ptx::{Module, POINTER, is_system_call};
use super::ptxas;
use crate::build::backend::Build;
use crate::build::calls::Reach;
use crate::build::sass::Place;
use crate::gpu::{Doubt, GroupSize, Location, demangle};
use crate::source::{Line, Text};

/// Gives the source of each stretch of the PTX's lines, unless the PTX is the source.
pub(super) fn add(
    ptx: &Ptx,
    ptxas_log: &str,
    target: &str,
    build: &mut Build,
) -> Option<Vec<(Line, Place)>> {
    let mut places = Vec::new();
    let module = Module::parse(&ptx.text);
    let (calls, lines) = (module.calls(), Text::new(&*ptx.text));
    let mut figures = ptxas::resources(ptxas_log);
    let kernels = build.kernels.insert(Vec::new());
    for function in &module.functions {
        let mut location = Some(Location {
            file: None,
            position: lines.position(function.name),
        });
        if let Some(locator) = &ptx.locator {
            let (listing, source) = module.listing(function, locator, (&lines, &mut places));
            location = source;
            if !listing.rows.is_empty() {
                build.listings.insert(function.symbol.clone(), listing);
            }
        }
        if !function.is_kernel {
            continue;
        }
        let required = ptx.bounds.get(&function.symbol).and_then(|it| it.threads);
        let size = required.map_or_else(|| module.block_size(function), GroupSize::Required);
        let logged = figures.remove(&function.symbol).unwrap_or_default();
        let mut kernel = ptxas::kernel(&function.symbol, logged, target, size);
        kernel.location = location;
        let reach = calls.reach(&function.symbol);
        for doubt in doubts(&reach) {
            kernel.doubt(doubt);
        }
        kernel.dynamic_lds = module.has_dynamic_shared(function, &reach.defined);
        kernel.callees = reach.defined;
        kernels.push(kernel);
    }
    ptx.locator.is_some().then_some(places)
}

fn doubts(reach: &Reach) -> Vec<Doubt> {
    let undefined = || reach.undefined.iter().map(String::as_str);
    if undefined().any(|name| name.contains("ocl_image")) {
        return vec![Doubt::NoImages];
    }
    let is_unresolved = |name: &&str| !is_system_call(name) && ![POINTER, "printf"].contains(name);
    let unresolved: Vec<String> = undefined().filter(is_unresolved).map(demangle).collect();
    if !unresolved.is_empty() {
        return vec![Doubt::Unresolved(unresolved)];
    }
    let calls_one_of = |names: &[&str]| undefined().any(|name| names.contains(&name));
    let recursive = reach.recursive.as_deref().map(demangle);
    let doubts = [
        calls_one_of(&["printf", "vprintf"]).then_some(Doubt::Printf),
        calls_one_of(&[POINTER]).then_some(Doubt::IndirectCall),
        recursive.map(Doubt::Recursion),
    ];
    doubts.into_iter().flatten().collect()
}
