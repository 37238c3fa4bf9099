//! Turns characters that nobody can see into plain spaces.

use std::sync::LazyLock;

use memchr::memmem;
use regex::{Captures, Regex};

use crate::source::Text;

/// Text from a web page has no-break spaces, text from a terminal has colour codes, and an editor
/// may pass a byte-order mark on. As many plain spaces as they have bytes keep every column.
pub(super) fn with_plain_blanks(text: &Text) -> Text {
    static INVISIBLE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\u{a0}|\u{feff}|\x1b\[[0-9;]*m").expect("the pattern is valid")
    });
    // One pass for their first bytes settles it for nearly every file.
    let bytes = text.as_bytes();
    let rest = memchr::memchr3(0xc2, 0xef, 0x1b, bytes).map_or(&[][..], |at| &bytes[at..]);
    let starts = ["\u{a0}", "\u{feff}", "\x1b["];
    if (starts.iter()).all(|start| memmem::find(rest, start.as_bytes()).is_none()) {
        return text.clone();
    }
    Text::new(INVISIBLE.replace_all(text, |found: &Captures| " ".repeat(found[0].len())))
}
