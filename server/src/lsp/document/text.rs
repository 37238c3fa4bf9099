//! The text of open documents, and the file provider that prefers it to the disk.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use ropey::Rope;
use rustc_hash::FxHashMap;
use tower_lsp_server::ls_types::{Position, TextDocumentContentChangeEvent};

use crate::lsp::encoding::{BYTE_ORDER_MARK, Encoding};
use crate::source::{self, Disk, Files, real_path};

/// One version of a document.
pub(in crate::lsp) struct Text {
    rope: Rope,
    whole: OnceLock<source::Text>,
    differs_from_disk: OnceLock<bool>,
}

impl Text {
    pub fn new(text: &str) -> Text {
        Text {
            rope: Rope::from_str(text),
            whole: OnceLock::new(),
            differs_from_disk: OnceLock::new(),
        }
    }

    /// A place outside the text counts as the nearest one inside.
    pub fn edited(&self, changes: &[TextDocumentContentChangeEvent], encoding: Encoding) -> Text {
        let mut rope = self.rope.clone();
        for change in changes {
            let Some(range) = change.range else {
                rope = Rope::from_str(&change.text);
                continue;
            };
            let start = character_index(&rope, range.start.min(range.end), encoding);
            let end = character_index(&rope, range.start.max(range.end), encoding);
            rope.remove(start..end);
            rope.insert(start, &change.text);
        }
        Text {
            rope,
            whole: OnceLock::new(),
            differs_from_disk: true.into(),
        }
    }

    pub fn not_compared(&self) -> Text {
        Text {
            rope: self.rope.clone(),
            whole: self.whole.clone(),
            differs_from_disk: OnceLock::new(),
        }
    }

    pub fn has_byte_order_mark(&self) -> bool {
        self.rope.get_char(0) == Some(BYTE_ORDER_MARK)
    }

    /// Without a byte-order mark.
    pub fn whole(&self) -> source::Text {
        let join = || source::Text::joined(self.rope.chunks(), self.rope.len_bytes());
        self.whole.get_or_init(join).clone()
    }

    /// Whether the file holds just this text, as after the editor has loaded it again. The length
    /// is compared first, so that typing does not read the file.
    pub fn is_on_disk(&self, path: &Path) -> bool {
        let (length, mark) = (
            self.rope.len_bytes() as u64,
            BYTE_ORDER_MARK.len_utf8() as u64,
        );
        let could_be =
            |size| size == length || size == length + mark || size == self.rope.len_chars() as u64;
        path.metadata().is_ok_and(|file| could_be(file.len()))
            && Disk.read(path).is_ok_and(|saved| saved == self.whole())
    }

    fn differs_from_disk(&self, path: &Path) -> bool {
        let compare = || !Disk.read(path).is_ok_and(|saved| saved == self.whole());
        *self.differs_from_disk.get_or_init(compare)
    }
}

fn character_index(rope: &Rope, position: Position, encoding: Encoding) -> usize {
    let line = position.line as usize;
    if line >= rope.len_lines() {
        return rope.len_chars();
    }
    let before = encoding.before(rope.line(line).chars(), position.character);
    rope.line_to_char(line) + before.count()
}

/// The open files at one moment, by real path. A job reads the texts that its key was made from.
pub(in crate::lsp) struct Buffers(FxHashMap<Arc<Path>, Arc<Text>>);

impl FromIterator<(Arc<Path>, Arc<Text>)> for Buffers {
    fn from_iter<I: IntoIterator<Item = (Arc<Path>, Arc<Text>)>>(buffers: I) -> Buffers {
        Buffers(buffers.into_iter().collect())
    }
}

impl Files for Buffers {
    fn read(&self, path: &Path) -> io::Result<source::Text> {
        match self.0.get(real_path(path).as_path()) {
            Some(text) => Ok(text.whole()),
            None => Disk.read(path),
        }
    }

    fn unsaved(&self) -> Vec<(PathBuf, source::Text)> {
        let mut unsaved: Vec<_> = (self.0.iter())
            .filter(|(path, text)| text.differs_from_disk(path))
            .map(|(path, text)| (path.to_path_buf(), text.whole()))
            .collect();
        unsaved.sort_by(|(a, _), (b, _)| a.cmp(b));
        unsaved
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use tower_lsp_server::ls_types::Range;

    use super::*;
    use crate::source::{Line, TextEdit};

    proptest! {
        #![proptest_config(crate::fuzzing::seeded())]

        /// The rope and `source::Text` must agree on where lines end, or hints land on other lines.
        #[test]
        fn edits_agree_with_the_line_index(
            text in "([aé😀\n\u{c}\u{2028}]|\r\n|\ra){0,12}",
            inserted in "(b|\n|\r\n|\rb){0,3}",
            mut places in prop::array::uniform2((0..6u32, 0..12u32)),
        ) {
            // An LF that comes to stand behind a lone CR joins it, in the editor as in the rope.
            prop_assume!(!text.contains("\ra") || inserted.starts_with(['b', '\r']));
            let [start, end] = places.map(|(line, column)| Position::new(line, column));
            let change = TextDocumentContentChangeEvent {
                range: Some(Range::new(start, end)),
                range_length: None,
                text: inserted.clone(),
            };
            places.sort();
            let [start, end] = places.map(|(line, column)| source::Position { line: Line::from_index(line), column });
            let edit = TextEdit { range: source::Range { start, end }, text: inserted };
            let edited = Text::new(&text).edited(&[change], Encoding::Utf8).whole();
            prop_assert_eq!(edited, source::Text::new(text).apply(&[edit]));
        }
    }
}
