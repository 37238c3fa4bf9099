//! What would make a loop faster, and what its figure takes for granted.

use super::numbers::{self, counted, line_list};
use crate::analysis::Loop;
use crate::analysis::advice::{Advice, Cure};
use crate::analysis::assembly::Peak;
use crate::asm::work::Width;
use crate::cpu::Assumption;

/// Such as `4 accumulators: 1.0 cycles`.
pub(crate) fn advice(advice: &Advice, found: Loop) -> String {
    let line = |place: &usize| found.written_line(*place);
    let lines = |places: &[usize]| line_list(places.iter().map(line).collect());
    let cure = match &advice.cure {
        Cure::Accumulators { count, .. } => format!("{count} accumulators"),
        Cure::ZeroFirst { places, name, .. } => format!(
            "{} zeroed before {}, to break a false dependency",
            if places.len() == 1 {
                name
            } else {
                "the destination"
            },
            lines(places)
        ),
        Cure::MatchStoreAndLoad {
            store,
            load,
            others,
        } => format!(
            "the store on line {} as wide as the load on line {}{}, so that it can be forwarded",
            line(store),
            line(load),
            match others {
                0 => String::new(),
                _ => format!(", and likewise for {}", counted(others, "more load")),
            }
        ),
        Cure::KeepInRegister { store } => format!(
            "the value that line {} stores kept in a register",
            line(store)
        ),
        Cure::Reciprocal { places, .. } => format!(
            "a multiplication by the reciprocal in place of the division on {}",
            lines(places)
        ),
        Cure::Equivalent { places, from, to } => {
            let forms = places.iter().map(|&place| found.mnemonic(place));
            match forms.into_iter().all(|it| it == Some(from)) {
                true => format!("{to} in place of {from} on {}", lines(places)),
                false => format!("equivalents, such as {to} for {from}, on {}", lines(places)),
            }
        }
        Cure::Unroll(times) => format!("the loop unrolled {times} times"),
    };
    format!("{cure}: {} cycles", numbers::cycles(advice.cycles))
}

/// The reason for a cure or its price, where its name does not tell.
pub(super) fn explanation(cure: &Cure) -> Option<&'static str> {
    Some(match cure {
        Cure::Accumulators {
            changes_rounding: true,
            ..
        } => "That reorders the operations, so the result may round differently.",
        Cure::KeepInRegister { .. } => {
            "Store it once after the loop, if no other pointer in the loop can reach it."
        }
        Cure::Reciprocal {
            is_integer: false, ..
        } => "The divisor does not change in the loop. The result may round differently.",
        Cure::Reciprocal { .. } => {
            "The divisor does not change in the loop, so a fixed-point reciprocal, as libdivide \
             makes one, gives the exact quotient."
        }
        Cure::Equivalent { .. } => "That gives the same bits, on ports that are less busy.",
        Cure::Accumulators { .. }
        | Cure::MatchStoreAndLoad { .. }
        | Cure::ZeroFirst { .. }
        | Cure::Unroll(_) => return None,
    })
}

/// The title of the action that makes a cure's changes.
pub(crate) fn fix_title(advice: &Advice) -> String {
    let edit = match &advice.cure {
        Cure::ZeroFirst { places, name, .. } if places.len() == 1 => format!("Zero {name} first"),
        Cure::ZeroFirst { .. } => "Zero the destinations first".into(),
        Cure::Equivalent { from, to, .. } => format!("Use {to} in place of {from}"),
        _ => "Change the loop".into(),
    };
    format!(
        "{edit} ({} cycles per iteration)",
        numbers::cycles(advice.cycles)
    )
}

pub(super) fn peak(peak: Peak) -> String {
    let (units, width) = match peak {
        Peak::Fma(width) => ("FMA", width),
        Peak::Arithmetic(width) => ("floating-point", width),
        Peak::Copy => {
            return "The loop only moves data, and is at its peak: the core can do no more loads \
                    and stores of this width."
                .into();
        }
    };
    let width = match width {
        Width::Scalar => " for scalar code".into(),
        Width::Bits(bits) => format!(" for {bits}-bit vectors"),
        Width::Scalable => String::new(),
    };
    format!("The loop fills the {units} units, so it is at its peak{width}.")
}

pub(crate) fn assumption(assumption: &Assumption) -> String {
    match assumption {
        Assumption::ClosedPort => {
            "The widest vector instructions close a port to the narrower ones in this loop."
        }
        Assumption::SplitLoads => {
            "Loads at these offsets cannot all be aligned; those that cross a cache line count \
             twice."
        }
        Assumption::DistinctPointers => "Pointers not known to alias are taken as distinct.",
        Assumption::FailedForward => {
            "A load needs more bytes than the last store to them holds, so it waits until that \
             store is done."
        }
    }
    .into()
}
