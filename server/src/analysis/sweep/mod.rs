//! Building one file with many values of its macros, and finding the leanest builds or the fastest.
//!
//! A `Description` comes from flags, a saved file or a comment. A `Plan` adds the code to it, and
//! has the `Space` of combinations. `examine` only builds one of them, and a `Tuner` runs them.

mod accesses;
mod axes;
mod builds;
mod code;
mod comment;
mod defines;
mod description;
mod edits;
mod examine;
mod expression;
mod launch;
mod marks;
mod plan;
mod range;
mod row;
mod search;
mod space;
mod table;
mod timed;
pub(crate) mod wording;

pub(crate) use comment::TAG;
pub(crate) use defines::{NearDefine, near_define};
pub(crate) use description::Description;
pub(crate) use edits::{comment_edit, suggested_flags, winner_edits};
pub(crate) use examine::{Finished, examine, run_near_define};
pub(crate) use expression::{Expression, Value};
pub(crate) use launch::Mistake;
pub(crate) use marks::mark;
pub(crate) use plan::Plan;
#[cfg(test)]
pub(crate) use range::{Axis, MOST_BUILDS};
pub(crate) use row::{Figures, Row, Setback, Timing};
pub(crate) use search::replay;
pub(crate) use space::{Combination, Point, Selection};
pub(crate) use table::{Room, cells, summary, take_shared, text};
pub(crate) use timed::{Event, Tuner, choose_devices};
