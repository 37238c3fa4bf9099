//! The markers that other analysers put around a kernel, in bytes and in comments.

use memchr::memmem;

use super::Isa;
use super::expression::{Rules, number};
use super::program::{ByteMarker, Program};
use super::text::{is_identifier_byte, lowered, runs, split_word, strip_prefix_in_any_case};
use crate::source::{Line, Range, Text};

pub(crate) const BEGIN_VALUE: i64 = 111;
pub(crate) const END_VALUE: i64 = 222;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum MarkerStyle {
    Bytes,
    Osaca,
    LlvmMca,
}

/// The bytes that follow a marker's `mov`, and the instruction that they spell.
pub(crate) fn signature(isa: Isa) -> (&'static [u8], &'static str) {
    match isa {
        Isa::X86 => (&[100, 103, 144], "fs addr32 nop"),
        Isa::Aarch64 => (&[213, 3, 32, 31], "fnmadd s21, s30, s0, s0"),
    }
}

/// The register that a byte marker overwrites.
pub(crate) fn register(isa: Isa) -> &'static str {
    match isa {
        Isa::X86 => "ebx",
        Isa::Aarch64 => "x1",
    }
}

/// If the last statements are a marker, moves them to the program's markers.
pub(super) fn take_byte_marker(program: &mut Program) {
    let text = |index: usize| program.text(program.statements[index].text);
    let last = program.statements.len() - 1;
    let latest = text(last);
    let is_signature = latest.eq_ignore_ascii_case(signature(program.isa).1)
        || latest.eq_ignore_ascii_case("addr32 fs nop");
    let (first, begins) = if last > 0 && is_signature {
        (last - 1, moved_to_register(text(last - 1), program.isa))
    } else {
        (last, stored_by_msvc(latest))
    };
    let Some(begins) = begins else {
        return;
    };
    let position = first as u32;
    program.markers.push(ByteMarker {
        begins,
        first: program.statements[first].origin,
        last: program.statements[last].origin,
        position,
        overwrites_register: first != last,
    });
    program.statements.truncate(first);
    let labels = program.labels.iter_mut().rev();
    for label in labels.take_while(|label| label.position > position) {
        label.position = position;
    }
}

/// Whether `mov ebx, 111` begins a region, or `None` if the text is no such move.
fn moved_to_register(text: &str, isa: Isa) -> Option<bool> {
    let operands = move_operands(text)?;
    let is_register = |word: &str| [register(isa), "rbx", "w1"].contains(&&*lowered(word));
    match words(operands).collect::<Vec<_>>()[..] {
        [a, b] if is_register(a) => begins(b),
        [a, b] if is_register(b) => begins(a),
        _ => None,
    }
}

/// Whether `mov BYTE PTR gs:111, 111` begins a region, or `None` if the text is no such store.
fn stored_by_msvc(text: &str) -> Option<bool> {
    let operands = move_operands(text).filter(|operands| operands.contains(':'))?;
    let filler = |word: &&str| matches!(&*lowered(word), "byte" | "ptr");
    let words: Vec<&str> = words(operands).filter(|word| !filler(word)).collect();
    match words[..] {
        [segment, a, b] | [a, segment, b] if segment.eq_ignore_ascii_case("gs") => {
            begins(a).filter(|&first| begins(b) == Some(first))
        }
        _ => None,
    }
}

fn move_operands(text: &str) -> Option<&str> {
    let (suffix, operands) = split_word(strip_prefix_in_any_case(text, "mov")?);
    (suffix.len() <= 1).then_some(operands)
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    runs(text, is_identifier_byte).map(|(_, word)| word)
}

fn begins(value: &str) -> Option<bool> {
    match number(value, Rules::Masm)? {
        BEGIN_VALUE => Some(true),
        END_VALUE => Some(false),
        _ => None,
    }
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
