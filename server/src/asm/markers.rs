//! The markers that other analysers put around a kernel, in bytes and in comments.

use memchr::memmem;

use super::text::split_word;
use crate::source::{Line, Range, Text};

/// A byte marker's `mov` loads one of these two numbers.
pub(crate) const BEGIN_VALUE: i64 = 111;
pub(crate) const END_VALUE: i64 = 222;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum MarkerStyle {
    Bytes,
    Osaca,
    LlvmMca,
}

pub(crate) struct CommentMarker<'a> {
    pub style: MarkerStyle,
    pub begins: bool,
    /// Empty when it has none.
    pub name: &'a str,
    /// The whole comment.
    pub range: Range,
}

/// The comments of a text that are markers, in order.
pub(crate) fn comment_markers(text: &Text) -> Vec<CommentMarker<'_>> {
    let mut markers = Vec::new();
    // This runs at every key, and one pass for the end of both words settles it for most files.
    if memmem::find(text.as_bytes(), b"CA-").is_none() {
        return markers;
    }
    for (word, style) in [
        ("OSACA-", MarkerStyle::Osaca),
        ("LLVM-MCA-", MarkerStyle::LlvmMca),
    ] {
        let mut last_line = None;
        for at in memmem::find_iter(text.as_bytes(), word) {
            let position = text.position(at);
            if last_line.replace(position.line) != Some(position.line) {
                let (before, rest) = text.line(position.line).split_at(position.column as usize);
                markers.extend(comment_marker(before, rest, position.line, style));
            }
        }
    }
    markers.sort_by_key(|marker| marker.range);
    markers
}

fn comment_marker<'a>(
    before: &str,
    from_word: &'a str,
    line: Line,
    style: MarkerStyle,
) -> Option<CommentMarker<'a>> {
    let leader = before.trim_ascii_end();
    let code = leader.trim_end_matches(['#', '/', ';', '*']);
    let end = from_word.find("*/").map_or(from_word.len(), |at| at + 2);
    let (word, name) = split_word(from_word[..end].trim_end_matches("*/"));
    let begins = match word {
        "OSACA-BEGIN" | "LLVM-MCA-BEGIN" => true,
        "OSACA-END" | "LLVM-MCA-END" => false,
        _ => return None,
    };
    let is_marker = code.len() < leader.len() && (style == MarkerStyle::LlvmMca || name.is_empty());
    is_marker.then(|| CommentMarker {
        style,
        begins,
        name: name.trim_ascii_end(),
        range: Range::in_line(line, code.len() as u32, (before.len() + end) as u32),
    })
}
