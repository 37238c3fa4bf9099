//! A kernel's resources as the cells of a table.

use crate::analysis::Kernel;
use crate::gpu::Vendor;
use crate::source::{Doubt, Quantity};

/// In the vendor's words where the kernels have one vendor, else in AMD's.
pub(crate) fn resource_header<'a>(
    kernels: impl IntoIterator<Item = Kernel<'a>>,
) -> [&'static str; 7] {
    let vendors = kernels.into_iter().map(|kernel| kernel.usage.vendor);
    let shared = vendors.reduce(|one, other| if one == other { one } else { Vendor::Amd });
    let [registers, lds, scratch] = match shared.unwrap_or(Vendor::Amd) {
        Vendor::Amd => ["VGPR", "LDS", "scratch"],
        Vendor::Nvidia => ["registers", "shared", "stack"],
        Vendor::Other => ["registers", "local", "private"],
    };
    [
        registers,
        "AGPR",
        "SGPR",
        lds,
        scratch,
        "spills",
        "occupancy",
    ]
}

/// The cells under `resource_header`. A figure that is not known is `?`.
pub(crate) fn resource_cells(kernel: Kernel) -> [String; 7] {
    let resources = kernel.resources;
    let cell = |quantity, value| (kernel.figure(quantity, value)).text(|value| value.to_string());
    // Most GPUs have no AGPRs, and NVIDIA's have no SGPRs.
    let optional = |value: Option<u32>| match value {
        Some(_) => cell(Quantity::Registers, value),
        None => String::new(),
    };
    let out_of = resources
        .max_occupancy
        .filter(|_| resources.occupancy.is_some())
        .map(|most| format!("/{most}"));
    [
        cell(Quantity::Registers, resources.vgprs),
        optional(resources.agprs.filter(|&agprs| agprs > 0)),
        optional(resources.sgprs),
        cell(Quantity::LocalMemory, resources.lds_bytes),
        cell(Quantity::Scratch, resources.scratch_bytes),
        cell(Quantity::Registers, resources.spills()),
        cell(Quantity::Occupancy, resources.occupancy) + &out_of.unwrap_or_default(),
    ]
}

/// As in the JSON report, with blanks between.
pub(crate) fn caveat_names(doubts: &[Doubt]) -> String {
    Doubt::caveats(doubts).join(" ")
}
