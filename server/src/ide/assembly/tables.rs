//! The parts that the tables in hovers share.

use crate::analysis::assembly::Placed;
use crate::analysis::wording::names;

/// A table this many characters wide does not wrap in the hover of a half-width editor.
pub(super) const HOVER_WIDTH: usize = 58;

/// An instruction for a table that has two or three narrow columns beside it.
pub(super) fn cell(placed: &Placed) -> String {
    names::instruction(placed, HOVER_WIDTH - 22)
}

/// The first rows of a table that may be long, and a last one that counts the others.
pub(super) fn cut(
    rows: impl ExactSizeIterator<Item = Vec<String>>,
    most: usize,
) -> impl Iterator<Item = Vec<String>> {
    let left_out = rows.len().saturating_sub(most);
    let rest = (left_out > 0).then(|| vec![format!("+{left_out} more")]);
    rows.take(most).chain(rest)
}

pub(super) fn header(names: &[&str]) -> Vec<String> {
    names.iter().map(|&name| name.to_owned()).collect()
}
