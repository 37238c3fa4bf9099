//! How far a figure can be trusted, and why not further. The sentences are in `analysis::wording`.

use serde::{Deserialize, Serialize};

use super::line::Line;

/// A reason that the figures of a kernel, a loop or a line are less than exact, or are withheld.
/// Reports list doubts in the order of this declaration.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Doubt {
    /// The model lacks this many of the instructions, so their work is left out.
    UnknownInstructions(u32),
    /// The work of a called function is left out.
    Call,
    /// A string instruction is repeated, and only its start is counted, as its count is data.
    RepeatedString,
    /// The compiler split a source loop into several, and the figures are for one of those.
    SplitLoop,
    /// The code has branches inside, and the figures are for one way through them.
    #[serde(skip)]
    Branches(AssumedPath),
    /// The core has no model of its own, and uses that of `lender`.
    #[serde(skip)]
    BorrowedModel {
        #[serde(skip)]
        core: &'static str,
        #[serde(skip)]
        lender: &'static str,
        /// It was compared with this core's hardware, so that its figures are no estimates.
        is_checked: bool,
    },
    /// This machine's CPU is not known, and the model of this core stands in.
    #[serde(skip)]
    StandIn(#[serde(skip)] &'static str),
    /// The core's model is known to be this many percent off.
    InaccurateModel(u8),
    /// The model only guesses at the timing of some instructions.
    GuessedTiming,
    /// A macro, a condition or some data could not be evaluated, so instructions may be missing.
    UnevaluatedSource,
    /// Too few waves hide the latency of a GPU's loop, so its cycles rest on assumed latencies.
    AssumedLatency,
    /// Nothing names the GPU that some assembly is for.
    GuessedGpu,
    /// The kernel calls `printf`, which the runtime links in later.
    Printf,
    /// The kernel calls through a pointer, or its stack grows at run time.
    IndirectCall,
    /// Clang compiled it, where the GPU's own driver would use another compiler.
    OtherCompiler,
    /// Clang compiled it, as there is no nvcc.
    StandInForNvcc,
    /// The header of this name is missing, and was taken to be empty.
    MissingHeader(String),
    /// The size of a block is not known, so the occupancy is for this one.
    AssumedGroupSize(u32),
    /// The size of a work-group is not known, so the occupancy is for the best one.
    BestGroupSize,
    /// The kernel is given more local memory at launch, and the settings do not say how much.
    UnknownDynamicLds,
    /// The kernel uses LDS, and its assembly does not say how much.
    UndeclaredLds,
    /// The registers are counted in the kernel's own code, which calls other code.
    UncountedCallees,
    /// The kernel is in relocatable code, and the linker is still to add what its callees take.
    NotLinked,
    /// The function of this name calls itself.
    Recursion(String),
    NoDeviceLibraries,
    /// The kernel uses OpenCL's images, which libclc lacks for NVIDIA's GPUs.
    NoImages,
    /// The kernel calls the functions of these names, and nothing defines them.
    Unresolved(Vec<String>),
}

/// The way that code with branches inside is taken to run.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum AssumedPath {
    /// Every instruction runs once, in order.
    Straight,
    /// The branches on these lines go these ways, so that `length` of the loop's `size`
    /// instructions run.
    Through {
        turns: Vec<(Line, Turn)>,
        length: usize,
        size: usize,
    },
}

/// The way that a branch goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Turn {
    Taken,
    NotTaken,
    /// A jump through a table takes its first case.
    FirstCase,
}

/// Whether figures are those of the present text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Freshness {
    #[default]
    Current,
    /// They come from a compile without the file's other kernels, and are still to be confirmed.
    Provisional,
    /// They come from an older text.
    Stale,
}

/// What a figure counts. One doubt can raise one quantity and lower another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Quantity {
    Cycles,
    Registers,
    LocalMemory,
    Scratch,
    Occupancy,
}

/// What a figure's doubts make of it. The default is an exact figure.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Certainty {
    pub is_lower_bound: bool,
    pub is_upper_bound: bool,
    pub is_estimate: bool,
}

/// A value with its certainty. The value is `None` where it is not known at all.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Figure<T> {
    pub value: Option<T>,
    pub certainty: Certainty,
}

impl Doubt {
    /// Whether the figures would be false, so that none are given.
    pub fn withholds(&self) -> bool {
        matches!(
            self,
            Doubt::NoDeviceLibraries | Doubt::NoImages | Doubt::Unresolved(_)
        )
    }

    /// Its name among the `caveats` of the JSON and CSV reports. Several doubts share a name.
    pub fn caveat(&self) -> &'static str {
        match self {
            Doubt::UnknownInstructions(_) => "unknown-instruction",
            Doubt::Call => "call",
            Doubt::SplitLoop => "split-loop",
            Doubt::Branches(_) => "branches",
            Doubt::RepeatedString => "repeat-count",
            Doubt::BorrowedModel { .. } | Doubt::StandIn(_) => "borrowed-model",
            Doubt::GuessedTiming
            | Doubt::InaccurateModel(_)
            | Doubt::UnevaluatedSource
            | Doubt::AssumedLatency
            | Doubt::GuessedGpu
            | Doubt::Printf
            | Doubt::IndirectCall
            | Doubt::StandInForNvcc
            | Doubt::MissingHeader(_)
            | Doubt::AssumedGroupSize(_)
            | Doubt::OtherCompiler => "estimate",
            Doubt::BestGroupSize
            | Doubt::UnknownDynamicLds
            | Doubt::UndeclaredLds
            | Doubt::UncountedCallees => "upper-bound",
            Doubt::NotLinked => "not-linked",
            Doubt::Recursion(_) => "recursion",
            Doubt::NoDeviceLibraries | Doubt::NoImages | Doubt::Unresolved(_) => "unresolved-call",
        }
    }

    /// The names of some doubts, each once and in the order of reports.
    pub fn caveats(doubts: &[Doubt]) -> Vec<&'static str> {
        let mut sorted = Vec::from_iter(doubts);
        sorted.sort();
        let mut names: Vec<_> = sorted.into_iter().map(Doubt::caveat).collect();
        names.dedup();
        names
    }
}

impl Freshness {
    /// The word that marks figures which are not current.
    pub fn name(self) -> Option<&'static str> {
        match self {
            Freshness::Current => None,
            Freshness::Provisional => Some("provisional"),
            Freshness::Stale => Some("stale"),
        }
    }

    pub fn is_stale(self) -> bool {
        self == Freshness::Stale
    }
}

impl Certainty {
    /// This is the only place that says which doubt has which effect.
    pub fn of(quantity: Quantity, doubts: &[Doubt]) -> Certainty {
        let mut certainty = Certainty::default();
        for doubt in doubts {
            match doubt {
                Doubt::UnknownInstructions(_)
                | Doubt::Call
                | Doubt::RepeatedString
                | Doubt::SplitLoop => certainty.is_lower_bound = true,
                Doubt::BorrowedModel { is_checked, .. } => certainty.is_estimate |= !is_checked,
                Doubt::Recursion(_) => certainty.is_lower_bound |= quantity == Quantity::Scratch,
                Doubt::UnknownDynamicLds => {
                    certainty.is_lower_bound |= quantity == Quantity::LocalMemory;
                    certainty.is_upper_bound |= quantity == Quantity::Occupancy;
                }
                Doubt::NotLinked => {
                    certainty.is_lower_bound |= quantity != Quantity::Occupancy;
                    certainty.is_upper_bound |= quantity == Quantity::Occupancy;
                }
                Doubt::UncountedCallees => {
                    certainty.is_lower_bound |= quantity == Quantity::Registers;
                    certainty.is_upper_bound |= quantity == Quantity::Occupancy;
                }
                Doubt::BestGroupSize | Doubt::UndeclaredLds => {
                    certainty.is_upper_bound |= quantity == Quantity::Occupancy
                }
                Doubt::AssumedGroupSize(_) => {
                    certainty.is_estimate |= quantity == Quantity::Occupancy
                }
                _ if doubt.withholds() => {}
                _ => certainty.is_estimate = true,
            }
        }
        certainty
    }

    pub fn is_exact(self) -> bool {
        self == Certainty::default()
    }

    /// `≥` or `≤` for a bound, and else nothing.
    pub fn bound_mark(self) -> &'static str {
        match (self.is_lower_bound, self.is_upper_bound) {
            (true, _) => "≥",
            (_, true) => "≤",
            _ => "",
        }
    }

    /// The signs that stand before a figure, such as `≥~`.
    pub fn marks(self) -> String {
        self.bound_mark().to_owned() + if self.is_estimate { "~" } else { "" }
    }
}

impl<T> Figure<T> {
    pub fn new(value: Option<T>, quantity: Quantity, doubts: &[Doubt]) -> Figure<T> {
        Figure {
            value,
            certainty: Certainty::of(quantity, doubts),
        }
    }

    /// The value after its marks, as in `≥4.0`, or `?` if there is none.
    pub fn text(self, write: impl FnOnce(T) -> String) -> String {
        match self.value {
            Some(value) => self.certainty.marks() + &write(value),
            None => "?".into(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_doubt_bounds_each_quantity_in_its_own_way() {
        let text = |quantity| {
            let doubts = [Doubt::UnknownDynamicLds, Doubt::Printf];
            Figure::new(Some(8), quantity, &doubts).text(|value| value.to_string())
        };
        assert_eq!(text(Quantity::Occupancy), "≤~8");
        assert_eq!(text(Quantity::LocalMemory), "≥~8");
        assert_eq!(text(Quantity::Registers), "~8");
    }

    #[test]
    fn caveats_stand_once_and_in_a_fixed_order() {
        let recursion = Doubt::Recursion("f".into());
        let doubts = [Doubt::OtherCompiler, recursion, Doubt::Printf];
        assert_eq!(Doubt::caveats(&doubts), ["estimate", "recursion"]);
    }
}
