//! What would make a loop faster. Each file looks for one cure, makes that change to a copy of the
//! loop, and has the model cost the copy. A cure that the model does not confirm is no advice.

mod accumulators;
mod choice;
mod cure;
mod division;
mod equivalents;
mod false_dependency;
mod memory;
mod spelling;
mod subject;
#[cfg(test)]
mod tests;
mod unrolling;

pub(super) use choice::best;
pub(crate) use cure::{Advice, Change, Cure};
pub(super) use false_dependency::uses_upper_lanes;
pub(super) use spelling::Spelling;
pub(super) use subject::Subject;
