//! The one owner of a file's text and of where its lines start.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use super::line::Line;
use super::position::{Position, Range, TextEdit};
use super::spare;

/// A text whose lines all end in LF and that has no byte-order mark. A clone shares its content.
///
/// LF, CRLF and a lone CR each end a line of the original, as they do in LSP, so a [`Position`]
/// means the same here and in the editor.
#[derive(Clone)]
pub(crate) struct Text(Arc<Content>);

struct Content {
    text: String,
    original_line_end: &'static str,
    /// These are found on first use, as most headers are only ever hashed.
    line_starts: OnceLock<Vec<u32>>,
}

impl Drop for Content {
    fn drop(&mut self) {
        spare::offer_text(std::mem::take(&mut self.text));
    }
}

/// The lines in which a text differs from an earlier one. All above and below them are the same.
#[derive(Debug, PartialEq)]
pub(crate) struct Change {
    pub first: Line,
    pub old_last: Line,
    pub new_last: Line,
}

impl Text {
    pub fn new(text: impl Into<String>) -> Text {
        let mut text = text.into();
        if text.starts_with('\u{feff}') {
            text.remove(0);
        }
        Text::with_plain_line_ends(text)
    }

    /// Joins parts that have this many bytes together, in the memory of an earlier text if it fits.
    pub fn joined<'a>(parts: impl Iterator<Item = &'a str>, bytes: usize) -> Text {
        let mut text = spare::take_text(bytes);
        text.extend(parts);
        Text::new(text)
    }

    /// Reads UTF-8, or UTF-16 after a byte-order mark. Invalid bytes become U+FFFD.
    pub fn decode(bytes: &[u8]) -> Text {
        Text::with_plain_line_ends(encoding_rs::UTF_8.decode(bytes).0.into_owned())
    }

    fn with_plain_line_ends(mut text: String) -> Text {
        let first_end = memchr::memchr2(b'\r', b'\n', text.as_bytes()).unwrap_or(text.len());
        let original_line_end = match text.as_bytes()[first_end..] {
            [b'\r', b'\n', ..] => "\r\n",
            [b'\r', ..] => "\r",
            _ => "\n",
        };
        if memchr::memchr(b'\r', text.as_bytes()).is_some() {
            text = text.replace("\r\n", "\n").replace('\r', "\n");
        }
        Text(Arc::new(Content {
            text,
            original_line_end,
            line_starts: OnceLock::new(),
        }))
    }

    pub fn as_str(&self) -> &str {
        &self.0.text
    }

    /// The first line end of the original text. An edit that adds lines ends them with it.
    pub fn line_end(&self) -> &'static str {
        self.0.original_line_end
    }

    /// The number of lines. As in an editor, an empty line follows a final line end.
    pub fn line_count(&self) -> u32 {
        self.line_starts().len() as u32
    }

    pub fn last_line(&self) -> Line {
        Line::from_index(self.line_count() - 1)
    }

    /// A line without its line end. A line past the end of the text is empty.
    pub fn line(&self, line: Line) -> &str {
        match self.line_starts().get(line.index() as usize..) {
            Some(&[start, next, ..]) => &self.as_str()[start as usize..next as usize - 1],
            Some(&[start]) => &self.as_str()[start as usize..],
            _ => "",
        }
    }

    /// Unlike `str::lines`, this gives the empty line after a final line end too.
    pub fn lines(&self) -> impl Iterator<Item = &str> + Clone {
        self.numbered_lines().map(|(_, text)| text)
    }

    pub fn numbered_lines(&self) -> impl Iterator<Item = (Line, &str)> + Clone {
        (Line::FIRST.through(self.last_line())).map(|line| (line, self.line(line)))
    }

    /// The range of a line without the blanks around it.
    pub fn trimmed_range(&self, line: Line) -> Range {
        let text = self.line(line).trim_end();
        let start = text.len() - text.trim_start().len();
        Range::in_line(line, start as u32, text.len() as u32)
    }

    /// The byte offset of a position, moved back into its line and onto a character boundary.
    pub fn offset(&self, Position { line, column }: Position) -> usize {
        match self.line_starts().get(line.index() as usize) {
            Some(&start) => start as usize + self.line(line).floor_char_boundary(column as usize),
            None => self.len(),
        }
    }

    pub fn position(&self, offset: usize) -> Position {
        let starts = self.line_starts();
        let index = starts.partition_point(|&start| start as usize <= offset) - 1;
        Position {
            line: Line::from_index(index as u32),
            column: offset as u32 - starts[index],
        }
    }

    /// The text after edits that do not overlap. Insertions at one place keep their order.
    pub fn apply(&self, edits: &[TextEdit]) -> Text {
        let mut result = String::with_capacity(self.len());
        let mut copied = 0;
        for (replaced, inserted) in self.replacements(edits) {
            result.extend([&self.as_str()[copied..replaced.start], inserted]);
            copied = replaced.end;
        }
        Text::with_plain_line_ends(result + &self.as_str()[copied..])
    }

    /// The bytes that each edit replaces and their new text, from the top of the text down.
    pub fn replacements<'a>(
        &self,
        edits: &'a [TextEdit],
    ) -> Vec<(std::ops::Range<usize>, &'a str)> {
        let mut edits: Vec<&TextEdit> = edits.iter().collect();
        edits.sort_by_key(|edit| edit.range);
        let mut end = 0;
        let replacement = |edit: &'a TextEdit| {
            let start = self.offset(edit.range.start).max(end);
            end = self.offset(edit.range.end).max(start);
            (start..end, edit.text.as_str())
        };
        edits.into_iter().map(replacement).collect()
    }

    /// Gives `None` if the texts are equal. It spares this text the search for its line ends, as it
    /// takes those outside the change from the earlier one.
    pub fn change_from(&self, earlier: &Text) -> Option<Change> {
        let (new, old) = (self.as_bytes(), earlier.as_bytes());
        let before = common_length(new.chunks(BLOCK), old.chunks(BLOCK), <[u8]>::iter);
        if before == new.len() && before == old.len() {
            return None;
        }
        let [new_rest, old_rest] = [new, old].map(|it| it[before..].rchunks(BLOCK));
        let after = common_length(new_rest, old_rest, |block| block.iter().rev());
        let [first, old_last] = [before, old.len() - after].map(|at| earlier.position(at).line);
        self.0.line_starts.get_or_init(|| {
            let known = earlier.line_starts();
            let inserted = memchr::memchr_iter(b'\n', &new[before..new.len() - after]);
            let growth = new.len().wrapping_sub(old.len()) as u32;
            let mut starts = Vec::with_capacity(known.len() + 1);
            starts.extend_from_slice(&known[..first.number() as usize]);
            starts.extend(inserted.map(|at| (before + at + 1) as u32));
            let below = known[old_last.number() as usize..].iter();
            starts.extend(below.map(|start| start.wrapping_add(growth)));
            starts
        });
        Some(Change {
            first,
            old_last,
            new_last: self.position(new.len() - after).line,
        })
    }

    fn line_starts(&self) -> &[u32] {
        (self.0.line_starts).get_or_init(|| find_line_starts(self.as_bytes()))
    }
}

/// Texts are compared in blocks of this many bytes, and only the last block byte by byte.
const BLOCK: usize = 1024;

fn common_length<'a, Bytes: Iterator<Item = &'a u8>>(
    one: impl Iterator<Item = &'a [u8]>,
    other: impl Iterator<Item = &'a [u8]>,
    bytes_of: impl Fn(&'a [u8]) -> Bytes,
) -> usize {
    let mut length = 0;
    for (one, other) in one.zip(other) {
        if one != other {
            let pairs = bytes_of(one).zip(bytes_of(other));
            return length + pairs.take_while(|(a, b)| a == b).count();
        }
        length += one.len();
    }
    length
}

fn find_line_starts(bytes: &[u8]) -> Vec<u32> {
    let mut starts = Vec::with_capacity(bytes.len() / 16 + 1);
    starts.push(0);
    // Lines are short, so a mask for each block is faster than a search for each line end.
    for (block, chunk) in bytes.chunks(32).enumerate() {
        let mut padded = [0; 32];
        padded[..chunk.len()].copy_from_slice(chunk);
        let bit = |(place, &byte): (usize, &u8)| u32::from(byte == b'\n') << place;
        let bits = padded.iter().enumerate().map(bit);
        let mut ends = bits.fold(0, |mask, bit| mask | bit);
        while ends != 0 {
            starts.push(32 * block as u32 + ends.trailing_zeros() + 1);
            ends &= ends - 1;
        }
    }
    starts
}

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        self.as_str()
    }
}

impl From<&str> for Text {
    fn from(text: &str) -> Text {
        Text::new(text)
    }
}

impl From<String> for Text {
    fn from(text: String) -> Text {
        Text::new(text)
    }
}

impl Default for Text {
    fn default() -> Text {
        Text::new("")
    }
}

impl PartialEq for Text {
    fn eq(&self, other: &Text) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || self.as_str() == other.as_str()
    }
}

impl Eq for Text {}

impl Hash for Text {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.as_str().hash(hasher);
    }
}

impl fmt::Debug for Text {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.as_str().fmt(formatter)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_line_end_ends_one_line() {
        let text = Text::new("\u{feff}a\r\nb\rc\n");
        assert_eq!(text.lines().collect::<Vec<_>>(), ["a", "b", "c", ""]);
        assert_eq!((text.as_str(), text.line_end()), ("a\nb\nc\n", "\r\n"));
        assert_eq!(text.position(4).line.number(), 3);
        assert_eq!(text.line(Line::MAX), "");
    }

    #[test]
    fn a_file_reads_the_same_however_it_was_saved() {
        let clean = Text::new("é\n");
        assert_eq!(Text::decode(b"\xef\xbb\xbf\xc3\xa9\r\n"), clean);
        assert_eq!(Text::decode(b"\xff\xfe\xe9\0\r\0\n\0"), clean);
        assert_eq!(Text::decode(b"\xe9\nnop").line(Line::FIRST.next()), "nop");
    }

    proptest::proptest! {
        #![proptest_config(crate::fuzzing::seeded())]

        #[test]
        fn a_change_spares_only_equal_lines(old in "[aé\n]{0,8}", new in "[aè\n]{0,8}", blocks in 0..3usize) {
            let margin = "line\n".repeat(blocks * BLOCK / 5);
            let [old, new] = [old, new].map(|it| Text::new(format!("{margin}{it}{margin}")));
            let Some(change) = new.change_from(&old) else {
                assert_eq!(old, new);
                return Ok(());
            };
            let [old, new, split] = [old.lines().collect(), new.lines().collect(), Vec::from_iter(new.split('\n'))];
            assert_eq!(new, split);
            let above = change.first.index() as usize;
            assert_eq!(old[..above], new[..above]);
            assert_eq!(old[change.old_last.number() as usize..], new[change.new_last.number() as usize..]);
        }
    }

    #[test]
    fn edits_stay_inside_the_text() {
        let edit = |index, start, end, text: &str| TextEdit {
            range: Range::in_line(Line::from_index(index), start, end),
            text: text.into(),
        };
        let edits = [edit(9, 0, 0, "!"), edit(0, 1, 99, "x")];
        assert_eq!(Text::new("éa\nb").apply(&edits).as_str(), "x\nb!");
    }
}
