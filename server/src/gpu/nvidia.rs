//! NVIDIA's GPUs, and how blocks share a multiprocessor. The figures are those of the CUDA 13
//! headers `cuda_occupancy.h` and `cuda/__device/arch_traits.h`.

use serde::{Deserialize, Serialize};

use super::usage::Usage;

#[rustfmt::skip]
pub(crate) const FAMILIES: &[(&str, &[&str])] = &[
    ("NVIDIA Maxwell (needs ptxas 12)", &["sm_50", "sm_52", "sm_53"]),
    ("NVIDIA Pascal (needs ptxas 12)", &["sm_60", "sm_61", "sm_62"]),
    ("NVIDIA Volta (needs ptxas 12)", &["sm_70"]),
    ("NVIDIA Turing", &["sm_75"]),
    ("NVIDIA Ampere", &["sm_80", "sm_86", "sm_87", "sm_88"]),
    ("NVIDIA Ada", &["sm_89"]),
    ("NVIDIA Hopper", &["sm_90", "sm_90a"]),
    ("NVIDIA Blackwell", &["sm_100", "sm_100a", "sm_103", "sm_103a", "sm_110", "sm_110a", "sm_120", "sm_120a", "sm_121", "sm_121a"]),
];

pub(crate) const WARP_SIZE: u32 = 32;
const REGISTERS: u32 = 64 << 10;
/// A warp gets its registers in units of this many.
const REGISTER_GRANULE: u32 = 256;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Multiprocessor {
    pub most_warps: u32,
    most_blocks: u32,
    shared_bytes: u32,
    capability: u32,
}

/// 90 for `sm_90` and `sm_90a`.
pub(crate) fn capability(target: &str) -> Option<u32> {
    let number = target.strip_prefix("sm_")?;
    let digits = number.strip_suffix(['a', 'f']).unwrap_or(number);
    digits
        .parse()
        .ok()
        .filter(|_| !digits.starts_with(['+', '0']))
}

/// Whether a name is known, or has the form of those that a newer ptxas may know.
pub(crate) fn is_target(target: &str) -> bool {
    let is_listed = FAMILIES.iter().any(|(_, names)| names.contains(&target));
    is_listed || capability(target).is_some_and(|number| (100..200).contains(&number))
}

/// The oldest version of PTX that has the target and the instructions of clang's headers.
pub(crate) fn ptx_version(target: &str) -> u32 {
    match capability(target).unwrap_or(0) {
        88 | 110 | 122.. => 90,
        ..90 => 78,
        90 => 80,
        100 | 101 if !target.ends_with('f') => 86,
        120 if !target.ends_with('f') => 87,
        _ => 88,
    }
}

impl Multiprocessor {
    pub fn of(target: &str) -> Option<Multiprocessor> {
        let capability = capability(target)?;
        let (most_warps, most_blocks, shared_kib) = match capability {
            50 | 53 | 60 | 62 => (64, 32, 64),
            52 | 61 | 70 => (64, 32, 96),
            75 => (32, 16, 64),
            80 => (64, 32, 164),
            86 | 88 => (48, 16, 100),
            87 => (48, 16, 164),
            89 | 120 | 121 => (48, 24, 100),
            90 | 100 | 103 => (64, 32, 228),
            110 => (48, 24, 228),
            _ => return None,
        };
        Some(Multiprocessor {
            most_warps,
            most_blocks,
            shared_bytes: shared_kib << 10,
            capability,
        })
    }

    pub fn warps(&self, usage: &Usage) -> u32 {
        let per_block = usage.work_group_sizes.end().div_ceil(WARP_SIZE).max(1);
        // The register file is split among the schedulers, and a warp's share cannot span two.
        let schedulers = if self.capability == 60 { 2 } else { 4 };
        let per_warp =
            (usage.vgprs.clamp(1, REGISTERS) * WARP_SIZE).next_multiple_of(REGISTER_GRANULE);
        let by_registers = REGISTERS / schedulers / per_warp * schedulers;
        // From Ampere on, the driver takes 1 KiB of shared memory for each block.
        let (reserved, granule) = if self.capability >= 80 {
            (1024, 128)
        } else {
            (0, 256)
        };
        let granules = usage.lds_bytes.saturating_add(reserved).div_ceil(granule);
        let by_shared = self.shared_bytes / granule / granules.max(1);
        let by_warps = by_registers.min(self.most_warps) / per_block;
        let barriers = match self.capability {
            ..90 => u32::MAX,
            90 | 100 | 103 => 2 * self.most_blocks,
            _ => self.most_blocks,
        };
        let by_barriers = barriers / usage.barriers.max(1);
        by_warps
            .min(by_shared)
            .min(by_barriers)
            .min(self.most_blocks)
            * per_block
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_the_driver_of_an_h100() {
        let path = concat!(
            env!("CARGO_MANIFEST_DIR"),
            "/../fixtures/measured/occupancy-sm_90.csv"
        );
        let mut table = csv::Reader::from_path(path).unwrap();
        let rows: Vec<[u32; 4]> = table.deserialize().map(Result::unwrap).collect();
        assert_eq!(rows.len(), 240);
        let hopper = Multiprocessor::of("sm_90").unwrap();
        for [vgprs, lds_bytes, size, blocks] in rows {
            let usage = Usage {
                vgprs,
                sgprs: 0,
                lds_bytes,
                barriers: 1,
                work_group_sizes: size..=size,
            };
            assert_eq!(hopper.warps(&usage), blocks * size / WARP_SIZE, "{usage:?}");
        }
    }
}
