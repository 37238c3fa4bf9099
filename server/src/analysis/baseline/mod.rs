//! Saved figures, and what got worse since. Entries go by name, so moving code changes nothing.

mod comparison;
mod entry;
mod moves;
mod pairing;

pub(crate) use comparison::Comparison;
pub(crate) use entry::{Baseline, Entry};
pub(crate) use moves::{CheckedFile, Origins};
