//! The first stage of reading: it follows includes, macros, repeats and conditions.
//!
//! The `expander` supplies text, from the file, its includes and the bodies of macros. It hands
//! lines of the C preprocessor to `c_preprocessor`, and each statement to the `interpreter`. Those
//! two never read text by themselves: they return a request, which the expander fulfils.

mod barriers;
mod budget;
mod c_preprocessor;
mod conditions;
mod cursor;
mod defines;
mod definitions;
mod expander;
mod interpreter;
mod macros;
mod names;
mod parameters;
mod place;
mod symbols;

pub(super) use barriers::{Barrier, Defined, Effects, expand_lines, expand_with_barriers};
pub(crate) use c_preprocessor::c_flags;
pub(super) use expander::{Expander, expand};
pub(super) use place::Place;
