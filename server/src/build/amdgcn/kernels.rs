//! The kernels of a compiler's assembly text, with their figures and doubts.

use std::collections::HashSet;

use super::assembly::{self, Assembly};
use super::metadata::{KernelMetadata, Metadata};
use super::remarks;
use crate::build::backend::Build;
use crate::build::clang::Locator;
use crate::gpu::{CompiledKernel, Doubt, GroupSize, demangle};

/// How the text was compiled.
pub(super) struct Origin<'a> {
    pub target: &'a str,
    pub has_libraries: bool,
    /// The work-group size of kernels that state none.
    pub default_size: GroupSize,
}

/// Adds what the assembly text and the log tell to the build. `None` without metadata.
pub(super) fn add(
    text: &str,
    log: &str,
    origin: &Origin,
    locator: &Locator,
    build: &mut Build,
) -> Option<()> {
    let described = Metadata::from_assembly(text)?.kernels;
    build.compiler = assembly::compiler(text).unwrap_or_else(|| "clang".into());
    let locator = locator.for_compiler(&build.compiler);
    let names: HashSet<&str> = described.iter().map(|kernel| &*kernel.name).collect();
    let code = assembly::parse(text, &names, &locator);
    build.kernels = Some(
        described
            .iter()
            .map(|it| kernel(it, &code, origin))
            .collect(),
    );
    build.listings = (code.functions.into_iter())
        .map(|(symbol, function)| (symbol, function.listing))
        .collect();
    build.spilling_loops = remarks::spilling_loops(log, &locator);
    Some(())
}

fn kernel(metadata: &KernelMetadata, code: &Assembly, origin: &Origin) -> CompiledKernel {
    let function = code.functions.get(&metadata.name);
    let occupancy = function.and_then(|function| function.occupancy);
    let mut kernel = metadata.kernel(origin.target, occupancy, origin.default_size);
    kernel.location = function.and_then(|function| function.location.clone());
    kernel.resources.code_bytes = function.and_then(|function| function.code_bytes);
    let mut reach = code.calls.reach(&metadata.name);
    reach
        .undefined
        .retain(|name| !code.other_symbols.contains(name));
    let prints = (reach.undefined.iter().chain(&reach.defined)).any(|name| is_printf(name));
    let unresolved: Vec<_> = reach
        .undefined
        .iter()
        .filter(|name| !is_printf(name))
        .collect();
    if !origin.has_libraries {
        kernel.doubt(Doubt::NoDeviceLibraries);
    } else if metadata.dynamic_stack && !unresolved.is_empty() {
        // Without a dynamic stack the symbols are variables, which cost nothing.
        let names = unresolved.into_iter().map(|symbol| demangle(symbol));
        kernel.doubt(Doubt::Unresolved(names.collect()));
    } else if prints {
        kernel.doubt(Doubt::Printf);
    } else if metadata.dynamic_stack && reach.recursive.is_none() {
        kernel.doubt(Doubt::IndirectCall);
    }
    if let Some(symbol) = &reach.recursive {
        kernel.doubt(Doubt::Recursion(demangle(symbol)));
    }
    kernel.callees = reach.defined;
    kernel
}

/// Some releases of the device libraries define it, and others leave it to the runtime.
pub(in crate::build) fn is_printf(symbol: &str) -> bool {
    symbol.starts_with("__printf_") || symbol == "printf"
}
