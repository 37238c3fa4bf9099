//! Source text, places in it, and what is said about them. Imports no other module.

pub(crate) mod c;
mod diagnostic;
mod files;
mod position;
mod table;

pub(crate) use diagnostic::{Code, Diagnostic, Note, Severity};
pub(crate) use files::{Disk, Files, MAX_FILE_BYTES, decode};
pub(crate) use position::{LineIndex, Position, Range, TextEdit};
pub(crate) use table::{Cell, Table, printable};
