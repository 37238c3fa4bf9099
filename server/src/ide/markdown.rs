//! Markdown in which users' text stays text.

use crate::source::Table;

/// Inline code, fenced by more backticks than the text holds in a row.
pub(crate) fn code(text: &str) -> String {
    let fence = "`".repeat(longest_backtick_run(text) + 1);
    let pad = if text.contains('`') { " " } else { "" };
    format!(
        "{fence}{pad}{}{pad}{fence}",
        text.replace(['\n', '\r', '\t'], " ")
    )
}

pub(crate) fn block(language: &str, text: &str) -> String {
    let fence = "`".repeat((longest_backtick_run(text) + 1).max(3));
    format!("{fence}{language}\n{}\n{fence}", text.trim_end())
}

/// Prose in which nothing starts markup. A word that could is set as code, and not escaped, because
/// Neovim shows every backslash.
pub(crate) fn escape(text: &str) -> String {
    let word = |spaced: &str| {
        let word = spaced.trim_end_matches([' ', '.', ',', ':', ';']);
        // An underscore between letters or digits starts nothing.
        let is_plain = |part: &str| {
            part.starts_with(char::is_alphanumeric) && part.ends_with(char::is_alphanumeric)
        };
        let has_markup = word.contains(|it| "\\`*[]<>|~&$".contains(it))
            || word.contains('_') && !word.trim_matches(['(', ')']).split('_').all(is_plain);
        match has_markup {
            true => code(word) + &spaced[word.len()..],
            false => spaced.to_owned(),
        }
    };
    text.split_inclusive(' ').map(word).collect()
}

/// Plain text in which backticks enclose names.
pub(crate) fn prose(text: &str) -> String {
    let pieces = text.split('`').enumerate();
    let piece = |(index, piece)| match index % 2 {
        0 => escape(piece),
        _ => code(piece),
    };
    pieces.map(piece).collect()
}

/// Aligned columns in a code block, which every editor shows alike. The first row is the header.
pub(crate) fn table(rows: &[Vec<String>]) -> String {
    filled(Table::aligned_left(), rows)
}

/// With one blank between its columns.
pub(crate) fn tight_table(rows: &[Vec<String>]) -> String {
    filled(Table::aligned_left().tight(), rows)
}

fn filled(mut table: Table, rows: &[Vec<String>]) -> String {
    rows.iter().for_each(|row| table.row(row));
    block("text", &table.to_string())
}

fn longest_backtick_run(text: &str) -> usize {
    text.split(|character| character != '`')
        .map(str::len)
        .max()
        .unwrap_or(0)
}

#[cfg(test)]
mod tests {
    #[test]
    fn prose_has_no_markup_and_no_backslash() {
        assert_eq!(
            super::escape("~4.0 on sm_80, in _start: [a](b) or *c*."),
            "`~4.0` on sm_80, in `_start`: `[a](b)` or `*c*`."
        );
    }
}
