//! What sets the speed of one AMD GPU apart from that of another.

use crate::gpu::amd::{self, ComputeUnit};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Chip {
    pub(super) design: Design,
    pub generation: u32,
    pub wave_size: u32,
    /// A SIMD holds this many waves at most.
    pub most_waves: u32,
    /// A multiply-add of doubles takes this many times as long as an addition of floats.
    pub(super) double_slowdown: u32,
    pub(super) has_fast_fma: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Design {
    /// GCN, and the first CDNA.
    Gcn,
    Cdna2,
    Cdna3,
    Cdna4,
    /// RDNA 1 and 2.
    Rdna,
    Rdna3,
    Rdna4,
}

impl Chip {
    /// There is none for a GPU that is newer than this release. Only RDNA has a choice of wave size.
    pub fn of(target: &str, wave_size: Option<u32>) -> Option<Chip> {
        let processor = amd::processor(target);
        let generation = amd::generation(processor)?;
        let design = match (processor, generation) {
            ("gfx90a", _) => Design::Cdna2,
            ("gfx942" | "gfx9-4-generic", _) => Design::Cdna3,
            ("gfx950", _) => Design::Cdna4,
            (_, ..10) => Design::Gcn,
            (_, 10) => Design::Rdna,
            (_, 11) => Design::Rdna3,
            _ => Design::Rdna4,
        };
        let wave_size = amd::wave_size(target, wave_size);
        Some(Chip {
            design,
            generation,
            wave_size,
            most_waves: ComputeUnit::of(target, wave_size, true)?.most_waves,
            double_slowdown: match (design, processor) {
                (Design::Cdna2 | Design::Cdna3 | Design::Cdna4, _) => 1,
                (_, "gfx701" | "gfx801" | "gfx906" | "gfx908") => 2,
                (_, "gfx600") => 4,
                (Design::Gcn | Design::Rdna, _) => 16,
                (Design::Rdna3 | Design::Rdna4, _) => 32,
            },
            has_fast_fma: generation >= 9
                || matches!(processor, "gfx600" | "gfx701" | "gfx702" | "gfx801"),
        })
    }

    pub(super) fn is_rdna(self) -> bool {
        self.design >= Design::Rdna
    }

    /// A wave has a turn to issue this often. On GCN, a compute unit serves its 4 SIMDs in turn.
    pub(super) fn turn(self) -> u32 {
        if self.is_rdna() { 1 } else { 4 }
    }

    /// RDNA's SIMDs have 32 lanes, and so run a wave of 64 as two halves.
    pub(super) fn halves(self) -> u32 {
        if self.is_rdna() {
            self.wave_size / 32
        } else {
            1
        }
    }

    /// This many SIMDs share one LDS and one path to vector memory.
    pub(super) fn simds(self) -> u32 {
        if self.is_rdna() { 2 } else { 4 }
    }

    pub(super) fn lds_bytes_per_cycle(self, is_read: bool) -> u32 {
        if self.design == Design::Cdna4 && is_read {
            256
        } else {
            128
        }
    }

    pub(super) fn cache_bytes_per_cycle(self) -> u32 {
        if self.is_rdna() { 128 } else { 64 }
    }

    /// A wave idles for about this long after a taken branch, in AMD's traces.
    pub(super) fn taken_branch(self) -> u32 {
        if self.is_rdna() { 20 } else { 16 }
    }
}
