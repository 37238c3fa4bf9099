//! What a sweep found for one kernel in one combination. It is plain data, so that it can be stored.

use serde::{Deserialize, Serialize};

use super::space::Combination;
use crate::measure::kernels::{Fault, Mismatch};

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Row {
    pub combination: Combination,
    /// `None` for a combination that gave no kernel, or was never built.
    pub kernel: Option<Figures>,
    /// Why it cannot be the best.
    pub setback: Option<Setback>,
    pub timing: Option<Timing>,
    /// `None` where its results were not compared.
    pub is_correct: Option<bool>,
    /// The fastest of its problem and device; or, without times, one that no other beats.
    pub is_best: bool,
    /// It is the best, and that sets it apart from some rival.
    pub is_marked: bool,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Figures {
    pub name: String,
    /// The rows with the same key are rivals. Overloads share a name, and instances differ in it.
    pub key: String,
    pub target: String,
    pub vgprs: Option<u32>,
    pub lds_bytes: Option<u32>,
    pub scratch_bytes: Option<u32>,
    pub spills: Option<u32>,
    pub occupancy: Option<u32>,
    /// Whether its code reads global memory, where the code is known.
    pub loads: Option<bool>,
    /// The table's columns of resources, in the vendor's words.
    pub header: [String; 7],
    pub cells: [String; 7],
    /// The caveats, and what the compiler holds against the kernel as a whole.
    pub notes: String,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Timing {
    /// The median of `times_ms`.
    pub time_ms: f64,
    /// The width of the middle half of the times, as a share of their median.
    pub spread: f64,
    pub gflops: Option<f64>,
    pub gbytes_per_second: Option<f64>,
    pub times_ms: Vec<f64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Setback {
    /// The compiler's first error.
    Compiler(String),
    NoKernel,
    Fault(Fault),
    Mismatch(Mismatch),
    /// The compiler has left it nothing to store, or nothing to load where its rivals have.
    NoWork,
    /// A search did not time it, as it spills this many registers.
    Hopeless {
        spills: u32,
    },
    /// The words of an earlier sweep's output.
    Recorded(String),
}

impl Row {
    /// The time that may win.
    pub fn valid_time(&self) -> Option<f64> {
        self.timing
            .as_ref()
            .filter(|_| self.setback.is_none())
            .map(|timing| timing.time_ms)
    }

    pub fn target(&self) -> &str {
        self.kernel
            .as_ref()
            .map_or(&self.combination.target, |kernel| &kernel.target)
    }

    /// Whether something is amiss in the code. A launch that is too large is only to be expected.
    pub fn shows_a_bug(&self) -> bool {
        match &self.setback {
            Some(
                Setback::Fault(Fault::Refused(_)) | Setback::Mismatch(Mismatch::Length { .. }),
            ) => false,
            Some(setback) => matches!(
                setback,
                Setback::Fault(_) | Setback::Mismatch(_) | Setback::Compiler(_)
            ),
            None => false,
        }
    }
}
