//! What is said of a core's model as a whole.

use crate::cpu::host::Processor;
use crate::cpu::{Check, Core, Evidence, Known};

/// Such as `3.9% off on timed loops`.
pub(crate) fn check(core: &Known) -> String {
    let Some(Check { against, error }) = core.check() else {
        return "not compared with hardware".into();
    };
    let evidence = match against {
        Evidence::TimedLoops => "timed loops",
        Evidence::PublishedLoops => "published loops",
        Evidence::PublishedInstructions => "published instruction timings",
    };
    format!("{error}% off on {evidence}")
}

/// A sentence on how far the model can be trusted.
pub(crate) fn accuracy(core: &Core) -> String {
    let built_in = match core.known.check() {
        Some(_) => format!("is on average {}", check(core.known)),
        None => format!("was {}", check(core.known)),
    };
    let calibrated = if core.is_calibrated {
        ", and is calibrated on this machine"
    } else {
        ""
    };
    format!("The model of {} {built_in}{calibrated}.", core.name)
}

pub(crate) fn stand_in(core: &str) -> String {
    let processor = Processor::here().map_or(String::new(), |it| format!(" ({it})"));
    format!("This machine's CPU{processor} has no model, so that of {core} stands in.")
}
