//! Applies edits to the bytes of a file as it was saved. Decoding drops line ends and invalid
//! bytes, so writing the edited text back would lose them.

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

use crate::source::{Text, TextEdit};

/// `text` must be what `Text::decode` gives for `original`.
pub(super) fn edited(original: &[u8], text: &Text, edits: &[TextEdit]) -> Vec<u8> {
    let (encoding, mark_length) = Encoding::for_bom(original).unwrap_or((UTF_8, 0));
    // These two offsets move together, so that they always stand before the same character.
    let (mut in_text, mut in_original) = (0, mark_length);
    let mut original_offset = |offset: usize| {
        for character in text[in_text..offset].chars() {
            in_original += saved_length(character, &original[in_original..], encoding);
        }
        in_text = offset;
        in_original
    };
    let (mut result, mut copied) = (Vec::with_capacity(original.len()), 0);
    for (replaced, inserted) in text.replacements(edits) {
        result.extend(&original[copied..original_offset(replaced.start)]);
        result.extend(encode(inserted, encoding));
        copied = original_offset(replaced.end);
    }
    result.extend(&original[copied..]);
    result
}

/// How many bytes at the start of `saved` were decoded to `character`.
fn saved_length(character: char, saved: &[u8], encoding: &'static Encoding) -> usize {
    let unit = if encoding == UTF_8 { 1 } else { 2 };
    let length = match character {
        '\n' if saved.starts_with(&encode("\r\n", encoding)) => 2 * unit,
        _ if encoding != UTF_8 => unit * character.len_utf16(),
        char::REPLACEMENT_CHARACTER if !saved.starts_with("\u{fffd}".as_bytes()) => {
            let first = saved[..saved.len().min(4)].utf8_chunks().next();
            first.map_or(0, |chunk| chunk.invalid().len())
        }
        _ => character.len_utf8(),
    };
    length.min(saved.len())
}

fn encode(text: &str, encoding: &'static Encoding) -> Vec<u8> {
    if encoding == UTF_16LE {
        text.encode_utf16().flat_map(u16::to_le_bytes).collect()
    } else if encoding == UTF_16BE {
        text.encode_utf16().flat_map(u16::to_be_bytes).collect()
    } else {
        text.into()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::source::Range;

    proptest! {
        #![proptest_config(crate::fuzzing::seeded())]

        #[test]
        fn an_insertion_lands_in_its_place_and_keeps_every_byte(
            mark in prop::sample::select(vec![&b""[..], b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff"]),
            body in prop::collection::vec(prop::sample::select(b"a\0\r\n\xe9\xc3\xa9\xd8\xf0\x9f".to_vec()), 0..16),
            offset in 0..16usize,
        ) {
            let original = [mark, &body, b"aa"].concat();
            let text = Text::decode(&original);
            let offset = text.floor_char_boundary(offset.min(text.len() - 1));
            let edits = [TextEdit { range: Range::at(text.position(offset)), text: "!".into() }];
            let result = edited(&original, &text, &edits);
            prop_assert_eq!(Text::decode(&result), text.apply(&edits));
            let kept = |bytes: &[u8]| Vec::from_iter(bytes.iter().copied().filter(|byte| !b"!\0".contains(byte)));
            prop_assert_eq!(kept(&result), kept(&original));
        }
    }
}
