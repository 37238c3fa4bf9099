//! From the words that describe a launch to the numbers and buffers of one combination.

mod binding;
mod mistake;
mod recipe;
mod sizes;
mod source;

pub(super) use binding::Binding;
pub(crate) use mistake::Mistake;
pub(super) use recipe::LaunchRecipe;
