//! AMD's GPUs, and how waves share a compute unit. The sizes are those that LLVM's AMDGPU back
//! end works with. Unlike its release 22, this rounds as the hardware does.

use serde::{Deserialize, Serialize};

use super::usage::Usage;

#[rustfmt::skip]
pub(crate) const FAMILIES: &[(&str, &[&str])] = &[
    ("AMD GCN 1", &["gfx600", "gfx601", "gfx602"]),
    ("AMD GCN 2", &["gfx700", "gfx701", "gfx702", "gfx703", "gfx704", "gfx705"]),
    ("AMD GCN 3 and 4", &["gfx801", "gfx802", "gfx803", "gfx805", "gfx810"]),
    ("AMD GCN 5", &["gfx900", "gfx902", "gfx904", "gfx906", "gfx909", "gfx90c", "gfx9-generic"]),
    ("AMD CDNA 1", &["gfx908"]),
    ("AMD CDNA 2", &["gfx90a"]),
    ("AMD CDNA 3", &["gfx942", "gfx9-4-generic"]),
    ("AMD CDNA 4", &["gfx950"]),
    ("AMD RDNA 1", &["gfx1010", "gfx1011", "gfx1012", "gfx1013", "gfx10-1-generic"]),
    ("AMD RDNA 2", &["gfx1030", "gfx1031", "gfx1032", "gfx1033", "gfx1034", "gfx1035", "gfx1036", "gfx10-3-generic"]),
    ("AMD RDNA 3", &["gfx1100", "gfx1101", "gfx1102", "gfx1103", "gfx11-generic"]),
    ("AMD RDNA 3.5", &["gfx1150", "gfx1151", "gfx1152", "gfx1153"]),
    ("AMD RDNA 4", &["gfx1200", "gfx1201", "gfx12-generic"]),
];

/// The code names that clang takes too.
#[rustfmt::skip]
const CODE_NAMES: &[(&str, &str)] = &[
    ("tahiti", "gfx600"), ("pitcairn", "gfx601"), ("verde", "gfx601"), ("hainan", "gfx602"),
    ("oland", "gfx602"), ("kaveri", "gfx700"), ("hawaii", "gfx701"), ("kabini", "gfx703"),
    ("mullins", "gfx703"), ("bonaire", "gfx704"), ("carrizo", "gfx801"), ("iceland", "gfx802"),
    ("tonga", "gfx802"), ("fiji", "gfx803"), ("polaris10", "gfx803"), ("polaris11", "gfx803"),
    ("tongapro", "gfx805"), ("stoney", "gfx810"),
];

/// These have half as many VGPRs again as the rest of their generation.
const LARGE_REGISTER_FILES: &[&str] = &["gfx1100", "gfx1101", "gfx1151", "gfx1200", "gfx1201"];

/// What the waves of a work-group share: a compute unit, or on RDNA by default a pair of them.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct ComputeUnit {
    /// For each SIMD.
    pub most_waves: u32,
    /// For each wave.
    pub most_vgprs: u32,
    generation: u32,
    wave_size: u32,
    simds: u32,
    vgpr_file: u32,
    vgpr_granule: u32,
    lds_bytes: u32,
    lds_granule: u32,
    barriers: u32,
}

/// The processor of a target ID: `gfx90a` of `gfx90a:xnack-`, `gfx803` of `fiji`.
pub(crate) fn processor(target: &str) -> &str {
    let name = target.split(':').next().unwrap_or(target);
    let coded = CODE_NAMES.iter().find(|(code_name, _)| *code_name == name);
    coded.map_or(name, |(_, processor)| processor)
}

/// A target ID with its processor's number in place of a code name.
pub(crate) fn with_processor_name(target: &str) -> String {
    let features = target.find(':').map_or("", |at| &target[at..]);
    format!("{}{features}", processor(target))
}

/// The compute GPUs from CDNA 3 on have no texture units.
pub(crate) fn has_images(processor: &str) -> bool {
    !["gfx94", "gfx95", "gfx9-4", "gfx125"]
        .iter()
        .any(|start| processor.starts_with(start))
}

/// Whether a name is known, or has the form of those that a newer clang may know.
pub(crate) fn is_target(target: &str) -> bool {
    let is_feature = |word| matches!(word, "xnack+" | "xnack-" | "sramecc+" | "sramecc-");
    let processor = processor(target);
    let is_newer = processor.strip_prefix("gfx").is_some_and(|number| {
        let listed_up_to = if number.len() == 3 { 939 } else { 1153 };
        (3..=4).contains(&number.len()) && number.parse().is_ok_and(|n: u32| n > listed_up_to)
    });
    (is_listed(processor) || is_newer) && target.split(':').skip(1).all(is_feature)
}

fn is_listed(processor: &str) -> bool {
    FAMILIES.iter().any(|(_, names)| names.contains(&processor))
}

/// 9 for `gfx90a` and `gfx9-generic`.
pub(crate) fn generation(processor: &str) -> Option<u32> {
    let number = processor.strip_prefix("gfx")?;
    match number.split_once('-') {
        Some((generation, _)) => generation.parse().ok(),
        None => number.get(..number.len().checked_sub(2)?)?.parse().ok(),
    }
}

/// The lanes in a wave. Only RDNA has a choice, and it takes 32 unless told otherwise.
pub(crate) fn wave_size(target: &str, chosen: Option<u32>) -> u32 {
    match generation(processor(target)) {
        Some(10..) => chosen.unwrap_or(32),
        _ => 64,
    }
}

/// The VGPRs that a wave takes for so many VGPRs and AGPRs. Only gfx908 has a file for each kind.
pub(crate) fn with_agprs(target: &str, vgprs: u32, agprs: u32) -> u32 {
    match agprs == 0 || processor(target) == "gfx908" {
        true => vgprs.max(agprs),
        false => vgprs.next_multiple_of(4) + agprs,
    }
}

/// The pairs of special registers that a wave may keep after its numbered SGPRs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct ReservedSgprs {
    pub vcc: bool,
    pub flat_scratch: bool,
    pub xnack_mask: bool,
}

impl ReservedSgprs {
    /// A GPU that can replay an access after a page fault keeps a mask, unless its target says no.
    pub fn of(target: &str, vcc: bool, flat_scratch: bool) -> ReservedSgprs {
        let processor = processor(target);
        let can_replay =
            generation(processor) == Some(9) || matches!(processor, "gfx801" | "gfx810");
        ReservedSgprs {
            vcc,
            flat_scratch,
            xnack_mask: can_replay && !target.contains("xnack-"),
        }
    }

    /// The pairs lie in a fixed order, so that a later one takes the room of those before it too.
    pub fn count(self, target: &str) -> u32 {
        let processor = processor(target);
        let always_has_scratch = matches!(processor, "gfx942" | "gfx950" | "gfx9-4-generic");
        match generation(processor) {
            Some(..8) if self.flat_scratch => 4,
            Some(8 | 9) if self.flat_scratch || always_has_scratch => 6,
            Some(8 | 9) if self.xnack_mask => 4,
            _ => 2 * u32::from(self.vcc),
        }
    }
}

impl ComputeUnit {
    /// `paired` is RDNA's work-group-processor mode.
    pub fn of(target: &str, wave_size: u32, paired: bool) -> Option<ComputeUnit> {
        let processor = Some(processor(target)).filter(|name| is_listed(name))?;
        let generation = generation(processor)?;
        let gcn = ComputeUnit {
            most_waves: 10,
            most_vgprs: 256,
            generation,
            wave_size: wave_size.max(1),
            simds: 4,
            vgpr_file: 256,
            vgpr_granule: 4,
            lds_bytes: match processor {
                "gfx950" => 160 << 10,
                _ if generation == 6 => 32 << 10,
                _ => 64 << 10,
            },
            lds_granule: match processor {
                "gfx950" => 1280,
                _ if generation == 6 => 256,
                _ => 512,
            },
            barriers: 16,
        };
        Some(match processor {
            // VGPRs and AGPRs share one file.
            "gfx90a" | "gfx942" | "gfx950" | "gfx9-4-generic" => ComputeUnit {
                most_waves: 8,
                most_vgprs: 512,
                vgpr_file: 512,
                vgpr_granule: 8,
                ..gcn
            },
            _ if generation < 10 => gcn,
            _ => gcn.into_rdna(processor, paired),
        })
    }

    fn into_rdna(self, processor: &str, paired: bool) -> ComputeUnit {
        let is_first = processor.starts_with("gfx101") || processor == "gfx10-1-generic";
        let (file, granule) = match processor {
            _ if is_first => (512, 4),
            _ if LARGE_REGISTER_FILES.contains(&processor) => (768, 12),
            _ => (512, 8),
        };
        let halves = if self.wave_size == 32 { 2 } else { 1 };
        let units = if paired { 2 } else { 1 };
        ComputeUnit {
            most_waves: if is_first { 20 } else { 16 },
            simds: 2 * units,
            vgpr_file: file * halves,
            vgpr_granule: granule * halves,
            lds_bytes: self.lds_bytes * units,
            lds_granule: if is_first { 512 } else { 1024 },
            barriers: self.barriers * units,
            ..self
        }
    }

    pub fn waves(&self, usage: &Usage) -> u32 {
        let allocated = usage.vgprs.max(1).div_ceil(self.vgpr_granule);
        let by_vgprs = self.vgpr_file / self.vgpr_granule / allocated;
        let by_registers = by_vgprs.max(1).min(self.waves_by_sgprs(usage.sgprs));
        self.waves_in_groups(usage, by_registers.min(self.most_waves))
    }

    /// The most VGPRs that a wave may have, if all waves of a work-group are to fit at once.
    pub(super) fn vgprs_for_group(&self, size: u32) -> u32 {
        let waves = size.div_ceil(self.wave_size).div_ceil(self.simds).max(1);
        (self.vgpr_file / waves / self.vgpr_granule * self.vgpr_granule).min(self.most_vgprs)
    }

    /// A wave takes whole blocks of SGPRs, and 16 more for the trap handler. RDNA has enough for all.
    fn waves_by_sgprs(&self, sgprs: u32) -> u32 {
        const FOR_TRAPS: u32 = 16;
        let (file, granule) = match self.generation {
            ..8 => (512, 8),
            8 | 9 => (800, 16),
            _ => return self.most_waves,
        };
        (file / (sgprs.clamp(1, file).next_multiple_of(granule) + FOR_TRAPS)).max(1)
    }

    /// Only whole work-groups run. Each takes its waves of the `room` on each SIMD, whole blocks of
    /// LDS, and a barrier if it has several waves.
    fn waves_in_groups(&self, usage: &Usage, room: u32) -> u32 {
        let blocks = usage.lds_bytes.div_ceil(self.lds_granule);
        let by_lds = (self.lds_bytes / self.lds_granule).checked_div(blocks);
        let resident = |waves: u32| {
            let barriers = if waves == 1 { u32::MAX } else { self.barriers };
            let groups = (room * self.simds / waves).min(barriers);
            groups.min(by_lds.unwrap_or(u32::MAX)) * waves
        };
        let waves = |size: &u32| size.div_ceil(self.wave_size).max(1);
        let sizes = &usage.work_group_sizes;
        let most_waves = waves(sizes.end()).min(self.most_waves * self.simds);
        let best = (waves(sizes.start())..=most_waves).map(resident).max();
        best.unwrap_or(0).div_ceil(self.simds)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn target_ids_are_checked() {
        for name in ["gfx90a:sramecc+:xnack-", "fiji", "gfx1250", "gfx11-generic"] {
            assert!(is_target(name), "{name}");
        }
        for name in ["gfx90", "gfx90b", "gfx1039", "gfx90a:x", "gfx", "-o"] {
            assert!(!is_target(name), "{name}");
        }
    }
}
