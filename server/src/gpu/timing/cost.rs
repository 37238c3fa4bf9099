//! What one instruction of one wave costs.

use std::ops::{AddAssign, Index};

use super::chip::{Chip, Design};
use crate::asm::amdgpu::{Access, Element, Instruction, Matrix, Operation, Rate, Space};

/// A texture unit filters this many lanes in a cycle.
const TEXELS_PER_CYCLE: u32 = 4;
/// `s_sleep` counts in steps of this many cycles.
const SLEEP_STEP: u32 = 64;

/// An execution unit. The waves of a SIMD take turns on each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Resource {
    Matrix,
    Vector,
    /// RDNA computes transcendental functions beside the vector ALU.
    Transcendental,
    Lds,
    VectorMemory,
    /// Scalar arithmetic and scalar memory share a slot to issue in.
    Scalar,
    Branch,
    Export,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Cost {
    /// The wave can issue its next instruction after this long.
    pub issue: u32,
    /// The unit that does the work, and how much of its time this takes from the wave's SIMD. Of a
    /// unit that 4 SIMDs share, one cycle counts as 4.
    pub busy: Option<(Resource, u32)>,
    /// The time of the vector ALU that it takes besides, to start another unit.
    pub vector_share: u32,
    /// Its result is ready after this long. It is 0 for memory, whose results are waited for.
    pub latency: u32,
}

/// How long each unit is busy.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Work([u32; Resource::ALL.len()]);

impl Resource {
    const ALL: [Resource; 8] = [
        Resource::Matrix,
        Resource::Vector,
        Resource::Transcendental,
        Resource::Lds,
        Resource::VectorMemory,
        Resource::Scalar,
        Resource::Branch,
        Resource::Export,
    ];
}

impl Work {
    /// The units that are used, the busiest first.
    pub fn ranked(&self) -> Vec<(Resource, u32)> {
        let all = Resource::ALL.into_iter().zip(self.0);
        let mut used = Vec::from_iter(all.filter(|&(_, cycles)| cycles > 0));
        used.sort_by_key(|&(_, cycles)| std::cmp::Reverse(cycles));
        used
    }
}

impl Index<Resource> for Work {
    type Output = u32;

    fn index(&self, resource: Resource) -> &u32 {
        &self.0[resource as usize]
    }
}

impl AddAssign<Cost> for Work {
    fn add_assign(&mut self, cost: Cost) {
        for (resource, cycles) in cost.uses() {
            self.0[resource as usize] = self[resource].saturating_add(cycles);
        }
    }
}

impl Cost {
    pub(super) fn uses(self) -> impl Iterator<Item = (Resource, u32)> {
        let share = (self.vector_share > 0).then_some((Resource::Vector, self.vector_share));
        self.busy.into_iter().chain(share)
    }

    /// It holds the wave and the unit for the same time.
    fn plain(resource: Resource, cycles: u32) -> Cost {
        Cost {
            busy: Some((resource, cycles)),
            ..Cost::idle(cycles)
        }
    }

    fn idle(cycles: u32) -> Cost {
        Cost {
            issue: cycles,
            busy: None,
            vector_share: 0,
            latency: 0,
        }
    }
}

impl Chip {
    pub fn cost(self, instruction: &Instruction) -> Cost {
        let turn = self.turn();
        match instruction.operation {
            Operation::Vector(rate) if self.is_rdna() => self.rdna_vector(rate),
            Operation::Vector(rate) => self.gcn_vector(rate),
            Operation::Matrix(matrix) if self.is_rdna() => self.wmma(matrix),
            Operation::Matrix(matrix) => self.mfma(matrix),
            Operation::Scalar => Cost {
                latency: turn.max(2),
                ..Cost::plain(Resource::Scalar, turn)
            },
            Operation::Branch => Cost::plain(Resource::Branch, turn),
            Operation::Memory(Space::Scalar, _) => Cost::plain(Resource::Scalar, turn),
            Operation::Memory(Space::Lds | Space::Lanes, access) => self.lds(instruction, access),
            Operation::Memory(_, Access::Cache) => Cost::plain(Resource::VectorMemory, turn),
            Operation::Memory(space, _) => self.vector_memory(instruction, space),
            Operation::Export => Cost::plain(Resource::Export, turn * self.halves()),
            Operation::Nop => Cost::idle(turn * (instruction.amount % 16 + 1)),
            Operation::Sleep => Cost::idle(turn.max(SLEEP_STEP * instruction.amount)),
            Operation::Wait | Operation::Barrier | Operation::Mode => Cost::idle(turn),
            Operation::Delay => Cost::idle(0),
        }
    }

    /// On GCN and CDNA an instruction ends before the wave's next one starts.
    fn gcn_vector(self, rate: Rate) -> Cost {
        let is_wide = self.design >= Design::Cdna2;
        let turns = match rate {
            Rate::Fma if !self.has_fast_fma => 4,
            Rate::Full | Rate::Float | Rate::Fma => 1,
            Rate::Multiply | Rate::Wide if is_wide => 1,
            Rate::Wide => 2,
            Rate::Multiply | Rate::Transcendental => 4,
            Rate::DoubleAdd if self.double_slowdown > 2 => self.double_slowdown / 2,
            Rate::DoubleAdd | Rate::DoubleMultiply => self.double_slowdown,
            Rate::DoubleTranscendental => (4 * self.double_slowdown).min(16),
        };
        Cost {
            latency: 4 * turns,
            ..Cost::plain(Resource::Vector, 4 * turns)
        }
    }

    fn rdna_vector(self, rate: Rate) -> Cost {
        let has_second_alu = self.design >= Design::Rdna3;
        let halves = match rate {
            Rate::Float | Rate::Fma if has_second_alu => 1,
            _ => self.halves(),
        };
        let (busy, latency) = match rate {
            Rate::Full | Rate::Float | Rate::Fma => (1, 5),
            Rate::Wide => (2, 6),
            Rate::Multiply => (4, 8),
            Rate::Transcendental => (4, 10),
            Rate::DoubleAdd | Rate::DoubleMultiply => {
                (self.double_slowdown, self.double_slowdown + 6)
            }
            Rate::DoubleTranscendental => (self.double_slowdown, self.double_slowdown + 8),
        };
        let latency = latency + busy * (halves - 1);
        match rate {
            Rate::Transcendental => Cost {
                issue: halves,
                busy: Some((Resource::Transcendental, busy * halves)),
                vector_share: halves,
                latency,
            },
            _ => Cost {
                latency,
                ..Cost::plain(Resource::Vector, busy * halves)
            },
        }
    }

    /// The wave goes on while the matrix unit works.
    fn mfma(self, matrix: Matrix) -> Cost {
        let whole = 2 * u32::from(matrix.rows);
        // From CDNA 3 on, a product of one block of narrow elements takes half the time. The
        // instructions for several blocks have a depth of 4 at most.
        let is_halved = self.design >= Design::Cdna3
            && match matrix.input {
                Element::Reduced | Element::Nibble => true,
                Element::Half | Element::Byte => matrix.depth > 4,
                Element::Double | Element::Single | Element::ChosenByte => false,
            };
        let busy = match matrix.input {
            Element::Double if self.design == Design::Cdna4 && matrix.rows > 4 => 64,
            Element::Double => whole.max(16),
            _ if is_halved => whole / 2,
            _ => whole,
        };
        Cost {
            issue: self.turn(),
            busy: Some((Resource::Matrix, busy)),
            vector_share: self.turn(),
            latency: busy,
        }
    }

    /// RDNA has no unit of its own for matrices, so the vector ALU is taken all the while. The wave
    /// can go on with other kinds of instruction.
    fn wmma(self, matrix: Matrix) -> Cost {
        let busy = match (self.design >= Design::Rdna4, matrix.input) {
            (false, Element::Nibble) | (true, Element::Half) => 16,
            (false, _) => 32,
            (true, _) => 8,
        };
        Cost {
            issue: 1,
            vector_share: busy,
            latency: busy,
            ..Cost::plain(Resource::Matrix, busy)
        }
    }

    /// The wave sends its addresses and data one register at a time. No banks conflict here.
    fn lds(self, instruction: &Instruction, access: Access) -> Cost {
        let bytes = 4 * instruction.amount * self.wave_size;
        let cycles = bytes.div_ceil(self.lds_bytes_per_cycle(access == Access::Load));
        Cost {
            issue: self.turn() * self.halves() * instruction.reads.vector_count().clamp(1, 8),
            ..Cost::plain(Resource::Lds, cycles * self.simds())
        }
    }

    /// This is the least time, in which the lanes' addresses are adjacent and the cache hits.
    fn vector_memory(self, instruction: &Instruction, space: Space) -> Cost {
        let cycles = match space {
            Space::Sampler | Space::RayTracer => self.wave_size / TEXELS_PER_CYCLE,
            _ => (4 * instruction.amount * self.wave_size).div_ceil(self.cache_bytes_per_cycle()),
        };
        let registers = instruction.reads.vector_count().clamp(1, 8);
        Cost {
            issue: if self.is_rdna() {
                registers * self.halves()
            } else {
                self.turn()
            },
            ..Cost::plain(Resource::VectorMemory, cycles * self.simds())
        }
    }
}
