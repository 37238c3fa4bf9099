//! Editor features for the machine code of AMD's GPUs, and for the source loops that it comes from.

mod hints;
mod hover;
mod isa;
mod loops;
mod panel;

pub(super) use hints::{add_hints, loop_summary};
pub(super) use hover::with_hover;
pub(super) use isa::annotated;
pub(super) use loops::loops_at;
pub(super) use panel::{bounds, unit_table};
