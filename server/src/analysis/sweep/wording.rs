//! The words for why a row cannot be the best.

use super::row::Setback;
use super::space::Combination;
use crate::analysis::wording::counted;
use crate::measure::kernels::{Fault, Mismatch, Refusal};

const DIMENSIONS: [&str; 3] = ["x", "y", "z"];

pub(crate) fn setback(setback: &Setback) -> String {
    match setback {
        Setback::Compiler(text) | Setback::Recorded(text) => text.clone(),
        Setback::NoKernel => "no kernel".into(),
        Setback::Fault(found) => fault(found),
        Setback::Mismatch(found) => mismatch(found),
        Setback::NoWork => "no work is left: the compiler removed its loads or its stores".into(),
        Setback::Hopeless { spills } => {
            format!("skipped: it spills {}", counted(spills, "register"))
        }
    }
}

pub(crate) fn fault(fault: &Fault) -> String {
    match fault {
        Fault::Refused(found) => format!("cannot run: {}", refusal(found)),
        Fault::OutOfBounds { name, index, count } => {
            format!(
                "out of bounds: it writes to {name}[{index}], and `{name}` has {}",
                counted(count, "number")
            )
        }
        Fault::Driver(text) => format!("the driver failed: {text}"),
        Fault::Crashed(how) => format!("it crashed with {how}"),
        Fault::Hung { seconds } => {
            format!("timed out: it still ran after {seconds} s; --timeout allows longer")
        }
        Fault::Cancelled => "cancelled".into(),
    }
}

/// Such as `TS=64 WPT=4`, with the build options if there are any.
pub(crate) fn choices(combination: &Combination) -> String {
    format!("{} {}", pairs(combination.choices()), combination.options)
        .trim()
        .to_owned()
}

pub(crate) fn pairs<'a>(pairs: impl IntoIterator<Item = &'a (String, String)>) -> String {
    let pairs = pairs
        .into_iter()
        .map(|(name, value)| format!("{name}={value}"));
    pairs.collect::<Vec<_>>().join(" ")
}

/// Four significant digits, or all that come before the point.
pub(crate) fn significant(value: f64) -> String {
    let decimals = if value > 0.0 {
        (3.0 - value.log10().floor()).clamp(0.0, 6.0)
    } else {
        0.0
    };
    format!("{value:.*}", decimals as usize)
}

fn mismatch(mismatch: &Mismatch) -> String {
    match mismatch {
        Mismatch::Elements {
            name,
            count,
            index,
            found,
            wanted,
        } => {
            format!(
                "wrong result: {name}[{index}] is {found}, not {wanted} ({} off)",
                counted(count, "number")
            )
        }
        Mismatch::Sum {
            name,
            found,
            wanted,
        } => {
            format!("wrong result: the sum of `{name}` is {found}, not {wanted}")
        }
        Mismatch::Length {
            name,
            found,
            wanted,
        } => format!(
            "not checked: `{name}` has {found} numbers, and {wanted} in the reference; compare \
             other buffers with --check NAME, or sums with --check 'sum({name})'"
        ),
    }
}

fn refusal(refusal: &Refusal) -> String {
    match refusal {
        Refusal::WorkGroupSize { size, most } => {
            format!("a work-group of {size} is over the device's limit of {most}")
        }
        Refusal::WorkGroupSizeOfBuild { size, most } => {
            format!("a work-group of {size} is over this build's limit of {most}")
        }
        Refusal::WorkGroupSide {
            dimension,
            size,
            most,
        } => {
            format!(
                "a work-group of {size} in {} is over the device's limit of {most}",
                DIMENSIONS[*dimension]
            )
        }
        Refusal::Groups {
            dimension,
            count,
            most,
        } => {
            format!(
                "{count} work-groups in {} are over the device's limit of {most}",
                DIMENSIONS[*dimension]
            )
        }
        Refusal::PartialGroup { global, local } => format!(
            "the global size {global} is no multiple of the local size {local}; round_up(SIZE, LOCAL) makes it one"
        ),
        Refusal::RequiredSize {
            required: [x, y, z],
        } => {
            format!("the kernel requires a work-group of {x},{y},{z}, which is not that of --local")
        }
        Refusal::LocalMemory { bytes, most } => {
            format!("{bytes} bytes of local memory are over the device's limit of {most}")
        }
        Refusal::BufferSize { name, bytes, most } => {
            format!("the {bytes} bytes of `{name}` are over the device's limit of {most}")
        }
        Refusal::Memory { bytes, most } => {
            format!(
                "the buffers and their copies take {bytes} bytes, over the device's limit of {most}"
            )
        }
        Refusal::ArgumentSize {
            name,
            bytes,
            wanted,
        } => {
            format!("the compiled kernel takes {wanted} bytes for {name}, and is given {bytes}")
        }
        Refusal::Size(reason) => reason.clone(),
        Refusal::NoOccupancy => "not even one work-group fits on a compute unit".into(),
    }
}
