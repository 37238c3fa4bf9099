//! Turns a text in any dialect into a program. Reading never fails, and starts no process.
//!
//! `detection` tells a text's format, and `stages` then passes the text through these in turn:
//!
//! 1. `expansion` follows includes, macros, repeats and conditions. A `listing` or a `binary` has
//!    none of them, and what a real preprocessor has `expanded` needs only the assembler's own.
//! 2. `statements` collects the labels and instructions that come out, with their source map.
//! 3. `markers` takes byte markers out of the statements.
//! 4. `linking` finds the functions, and where each jump leads.
//!
//! All of them cut lines into their parts with `grammar`. After an edit, `pieces` runs the
//! stages on a few functions alone.

pub(crate) mod binary;
mod detection;
pub(crate) mod expanded;
mod expansion;
mod format;
mod grammar;
pub(crate) mod includes;
mod linking;
mod listing;
mod markers;
mod pieces;
mod source;
mod stages;
mod statements;
#[cfg(test)]
mod tests;

pub(crate) use detection::{OTHER_ISA, detect, detect_after_expansion, isa_named_by};
pub(crate) use format::{Foreign, Format, Object};
pub(crate) use listing::row::{Row as ListingRow, row as listing_row};
pub(crate) use pieces::{Excerpt, Pieces};
pub(crate) use source::Source;
pub(crate) use stages::{read, read_amdgpu};
pub(crate) use statements::LEFT_OUT;
