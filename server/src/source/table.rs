//! Text in aligned columns.

use std::borrow::Cow;
use std::fmt;

use anstyle::Style;
use unicode_width::UnicodeWidthStr;

/// The first row is the header. Columns of figures align to the right, and empty ones are left out.
#[derive(Default)]
pub(crate) struct Table {
    rows: Vec<Vec<Cell>>,
    is_aligned_left: bool,
    is_tight: bool,
}

#[derive(Clone)]
pub(crate) struct Cell {
    text: String,
    style: Style,
}

impl Cell {
    /// For a terminal. A table with no styled cell is plain text.
    pub fn styled(text: impl AsRef<str>, style: Style) -> Cell {
        Cell {
            text: printable(text.as_ref()).into_owned(),
            style,
        }
    }

    fn is_figure(&self) -> bool {
        self.text
            .chars()
            .all(|character| character.is_ascii_digit() || "./-?~≥≤".contains(character))
    }
}

impl<Text: AsRef<str>> From<Text> for Cell {
    fn from(text: Text) -> Cell {
        Cell::styled(text, Style::new())
    }
}

impl Table {
    /// For figures such as `0.5` and `0.33`, whose points then line up.
    pub fn aligned_left() -> Table {
        Table {
            is_aligned_left: true,
            ..Table::default()
        }
    }

    /// Puts one blank between columns, in place of two.
    pub fn tight(self) -> Table {
        Table {
            is_tight: true,
            ..self
        }
    }

    pub fn row(&mut self, cells: impl IntoIterator<Item: Into<Cell>>) {
        self.rows.push(cells.into_iter().map(Into::into).collect());
    }

    pub fn style_header(&mut self, style: Style) {
        self.rows
            .iter_mut()
            .take(1)
            .flatten()
            .for_each(|cell| cell.style = style);
    }

    /// The width of a column and whether it aligns right; `None` when only its header has text.
    fn layout(&self, column: usize) -> Option<(usize, bool)> {
        let cells = |skipped| {
            self.rows
                .iter()
                .skip(skipped)
                .filter_map(move |row| row.get(column))
        };
        let width = cells(0).map(|cell| cell.text.width()).max()?;
        let aligns_right = !self.is_aligned_left && cells(1).all(Cell::is_figure);
        let has_text = cells(1).any(|cell| !cell.text.is_empty());
        has_text.then_some((width, aligns_right))
    }
}

impl fmt::Display for Table {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let columns = self.rows.iter().map(Vec::len).max().unwrap_or(0);
        let layouts: Vec<_> = (0..columns).map(|column| self.layout(column)).collect();
        let gap = if self.is_tight { 1 } else { 2 };
        for row in &self.rows {
            // Blanks wait for the next text, so that no line ends in them.
            let mut blanks = 0;
            for (Cell { text, style }, layout) in row.iter().zip(&layouts) {
                let Some((width, right)) = *layout else {
                    continue;
                };
                let spare = width - text.width();
                blanks += if right { spare } else { 0 };
                if !text.is_empty() {
                    write!(
                        formatter,
                        "{}{style}{text}{style:#}",
                        " ".repeat(std::mem::take(&mut blanks))
                    )?;
                }
                blanks += if right { gap } else { spare + gap };
            }
            writeln!(formatter)?;
        }
        Ok(())
    }
}

/// On one line, and with nothing that a terminal would take as a command.
pub(crate) fn printable(text: &str) -> Cow<'_, str> {
    if text.contains(char::is_control) {
        text.replace(char::is_control, " ").into()
    } else {
        text.into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_align_right_and_empty_columns_go() {
        let mut table = Table::default();
        table.row(["name", "unused", "VGPR", "note"]);
        table.row(["漢字\x1b", "", "8", ""]);
        table.row(["a", "", "≥128", "b"]);
        assert_eq!(
            table.to_string(),
            "name   VGPR  note\n漢字      8\na      ≥128  b\n"
        );
    }
}
