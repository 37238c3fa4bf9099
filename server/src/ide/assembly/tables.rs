//! The parts that the tables in hovers share.

/// An instruction for a table cell: single blanks, and no longer than a hover is wide.
pub(super) fn cell(text: &str) -> String {
    const MOST_CHARACTERS: usize = 44;
    let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
    if text.chars().count() <= MOST_CHARACTERS {
        return text;
    }
    text.chars()
        .take(MOST_CHARACTERS - 1)
        .chain(['…'])
        .collect()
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
