//! A kernel's resources, from the three things in its assembly that tell of them.
//!
//! The descriptor is what the hardware obeys, so it comes first. The metadata fills in what the
//! descriptor leaves to the assembler. Without either, the registers are those that the code names.

use super::descriptor::Descriptor;
use super::usage::Used;
use crate::gpu::amd::{self, ComputeUnit, ReservedSgprs};
use crate::gpu::{CompiledKernel, Doubt, MOST_WORK_ITEMS, Machine, Occupancy, Resources, Usage};

/// A wave can address this many SGPRs, from GCN 3 on and before it.
const ALL_SGPRS: [u32; 2] = [102, 104];

pub(super) struct Facts<'a> {
    pub target: &'a str,
    pub wave_size: u32,
    pub descriptor: Option<&'a Descriptor>,
    pub metadata: Option<CompiledKernel>,
    pub used: Used,
}

/// A count of registers.
#[derive(Clone, Copy)]
struct Count {
    needed: u32,
    /// A compiler asks for more than the code needs, to hold the kernel to some number of waves.
    allocated: u32,
}

impl Count {
    /// Such padding is one more than a whole number of the hardware's blocks, which are of 4 or
    /// more, unless it is all the SGPRs that a wave can address.
    fn of(declared: Option<u32>, described: Option<u32>, used: u32) -> Count {
        let allocated = declared.or(described).unwrap_or(used);
        let is_padded = |&needed: &u32| {
            (used..allocated).contains(&needed)
                && (allocated % 4 == 1 || ALL_SGPRS.contains(&allocated))
        };
        Count {
            needed: described.filter(is_padded).unwrap_or(allocated),
            allocated,
        }
    }
}

pub(super) fn kernel(facts: Facts) -> CompiledKernel {
    let Facts {
        target,
        wave_size,
        descriptor,
        metadata,
        used,
    } = facts;
    let mut kernel = metadata.unwrap_or_default();
    let described = std::mem::take(&mut kernel.resources);

    let declared_vgprs = descriptor.and_then(|it| it.vgprs);
    let used_vgprs = amd::with_agprs(target, used.vgprs, used.agprs);
    let vgprs = Count::of(declared_vgprs, described.vgprs, used_vgprs);
    let declared_sgprs = descriptor.and_then(|it| it.sgprs(target));
    let reserved = ReservedSgprs::of(target, used.vcc, used.flat_scratch);
    let reserved = descriptor.map_or(reserved, |it| it.reserved);
    let sgprs = Count::of(
        declared_sgprs,
        described.sgprs,
        used.sgprs + reserved.count(target),
    );
    let lds_bytes = (descriptor
        .and_then(|it| it.lds_bytes)
        .or(described.lds_bytes))
    .or((!used.may_use_lds).then_some(0));
    let scratch_bytes = (descriptor
        .and_then(|it| it.scratch_bytes)
        .or(described.scratch_bytes))
    .or((!used.may_use_scratch).then_some(0));

    let is_counted = declared_vgprs.or(described.vgprs).is_none();
    let has_dynamic_stack = descriptor.is_some_and(|it| it.has_dynamic_stack);
    let doubts = [
        (used.is_doubtful || is_counted && used.is_incomplete).then_some(Doubt::UnevaluatedSource),
        has_dynamic_stack.then_some(Doubt::IndirectCall),
        (is_counted && used.calls).then_some(Doubt::UncountedCallees),
        lds_bytes.is_none().then_some(Doubt::UndeclaredLds),
    ];
    kernel.doubts.extend(doubts.into_iter().flatten());
    // Code that declares no LDS and yet uses some is given it at launch.
    kernel.dynamic_lds |= lds_bytes == Some(0) && used.may_use_lds && !used.calls;

    let unit = ComputeUnit::of(target, wave_size, descriptor.is_none_or(|it| it.is_paired));
    let sizes = kernel
        .model
        .take()
        .map_or(1..=MOST_WORK_ITEMS, |it| it.work_group_sizes());
    kernel.model = unit.clone().map(|unit| {
        let with = |vgprs, sgprs| Occupancy {
            machine: Machine::Amd(unit.clone()),
            usage: Usage {
                vgprs,
                sgprs,
                lds_bytes: lds_bytes.unwrap_or(0),
                barriers: 1,
                work_group_sizes: sizes.clone(),
            },
        };
        let (lean, padded) = (
            with(vgprs.needed, sgprs.needed),
            with(vgprs.allocated, sgprs.allocated),
        );
        if padded.waves() < lean.waves() {
            padded
        } else {
            lean
        }
    });
    kernel.resources = Resources {
        vgprs: Some(vgprs.needed),
        agprs: Some(used.agprs.max(described.agprs.unwrap_or(0))),
        sgprs: Some(sgprs.needed),
        lds_bytes,
        scratch_bytes,
        occupancy: kernel.model.as_ref().map(Occupancy::waves),
        max_occupancy: unit.map(|unit| unit.most_waves),
        wave_size: Some(wave_size),
        ..described
    };
    kernel
}
