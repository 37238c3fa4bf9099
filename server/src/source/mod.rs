//! Source text, places in it, and what is said about them. Imports no other module.

pub(crate) mod c;
mod certainty;
mod diagnostic;
mod files;
mod line;
mod mentions;
mod paths;
mod position;
mod spare;
mod table;
mod text;

pub(crate) use certainty::{AssumedPath, Certainty, Doubt, Figure, Freshness, Quantity, Turn};
pub(crate) use diagnostic::{Code, Diagnostic, Note, Remedy, Severity};
pub(crate) use files::{Disk, Files, MAX_FILE_BYTES};
pub(crate) use line::Line;
pub(crate) use mentions::{Kind as MentionKind, mentions};
pub(crate) use paths::{normal_path, real_path};
pub(crate) use position::{Position, Range, TextEdit};
pub(crate) use spare::free_spare_text;
pub(crate) use table::{Cell, Table, printable};
pub(crate) use text::Text;
