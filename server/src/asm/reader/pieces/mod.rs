//! Reads only the functions around an edit.
//!
//! Barriers cut a text into *pieces*: functions that no jump, jump table or fall-through ties to
//! another piece. A piece reads alone just as it does within the file. An edit is followed by
//! reading its pieces before and after. If they would hand on anything else to the rest of the file,
//! there is no answer, and the caller must read the whole text again.

mod cutting;
mod list;
mod reading;
mod sightings;

pub(crate) use list::{Excerpt, Pieces};
