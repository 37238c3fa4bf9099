//! How much of a core's arithmetic and of its cache's bandwidth a loop uses.

use super::arithmetic::float_work;
use crate::analysis::Loop;
use crate::asm::{self, Isa, Syntax};

/// An amount in each cycle, and the most that the core can do.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Rate {
    pub reached: f64,
    pub peak: f64,
}

pub(crate) struct Rates {
    /// Floating-point operations, of the widest type that the loop computes in.
    pub operations: Option<Rate>,
    pub loaded_bytes: Option<Rate>,
    pub stored_bytes: Option<Rate>,
}

/// The instructions by which a core may reach its peaks, each with its bytes: a fused multiply-add,
/// a load and a store.
#[rustfmt::skip]
const X86: &[(u32, [&str; 3])] = &[
    (16, ["vfmadd231ps xmm0, xmm1, xmm2", "movaps xmm0, [rsi]", "movaps [rsi], xmm0"]),
    (32, ["vfmadd231ps ymm0, ymm1, ymm2", "vmovaps ymm0, [rsi]", "vmovaps [rsi], ymm0"]),
    (64, ["vfmadd231ps zmm0, zmm1, zmm2", "vmovaps zmm0, [rsi]", "vmovaps [rsi], zmm0"]),
];
const AARCH64: &[(u32, [&str; 3])] = &[(
    16,
    ["fmla v0.4s, v1.4s, v2.4s", "ldr q0, [x0]", "str q0, [x0]"],
)];

impl Rates {
    pub fn of(found: Loop) -> Rates {
        let core = &found.code.core;
        let (table, syntax) = match core.isa {
            Isa::X86 => (X86, Syntax::Intel),
            _ => (AARCH64, Syntax::Aarch64),
        };
        let peak_bytes = |column: usize| {
            let of_row = |(bytes, texts): &(u32, [&str; 3])| {
                let cost = core.cost(&asm::parse(texts[column], syntax).ok()?).ok()?;
                Some(f64::from(*bytes) / cost.throughput.filter(|&it| it > 0.0)?)
            };
            table.iter().filter_map(of_row).reduce(f64::max)
        };
        // A model that a loop seems to beat has a peak that these instructions do not show.
        let rate = |amount: u32, peak: Option<f64>| {
            let reached = f64::from(amount) / found.cost.cycles;
            let peak = peak.filter(|&peak| amount > 0 && reached <= peak * 1.01)?;
            Some(Rate { reached, peak })
        };
        let costed = || (0..found.body.len()).map(|place| &found.instruction(place).costed);
        let work = Vec::from_iter(costed().filter_map(|it| float_work(&it.text, core.isa)));
        let lane_bytes = work.iter().map(|it| it.lane_bytes).max().unwrap_or(1);
        let accesses = || {
            costed()
                .flat_map(|it| &it.cost)
                .flat_map(|it| &it.instruction.memory)
        };
        Rates {
            operations: rate(
                work.iter().map(|it| it.operations()).sum(),
                peak_bytes(0).map(|bytes| 2.0 * bytes / f64::from(lane_bytes)),
            ),
            loaded_bytes: rate(
                accesses()
                    .filter(|it| it.loads)
                    .map(|it| u32::from(it.bytes))
                    .sum(),
                peak_bytes(1),
            ),
            stored_bytes: rate(
                accesses()
                    .filter(|it| it.stores)
                    .map(|it| u32::from(it.bytes))
                    .sum(),
                peak_bytes(2),
            ),
        }
    }
}
