//! Edits that insert and remove kernel markers, and the warnings about them.

mod insert;
mod overwrite;
mod remove;
mod writer;

use std::ops::RangeInclusive;

pub(crate) use insert::insert;
pub(crate) use remove::remove;

pub(crate) use crate::asm::markers::MarkerStyle;

use super::CostedCode;
use crate::source::{Diagnostic, Line, Text, TextEdit};

pub(crate) struct MarkerEdit {
    /// For a code action. It names the register that byte markers overwrite.
    pub title: String,
    pub edits: Vec<TextEdit>,
    /// Why the edit changes what the program does, if it does.
    pub warning: Option<String>,
}

/// Where markers go.
pub(crate) enum Place {
    LoopAt(Line),
    Selection(RangeInclusive<Line>),
}

pub(super) fn diagnostics(code: &CostedCode, lines: &Text) -> Vec<Diagnostic> {
    overwrite::diagnostics(&code.program, lines)
}
