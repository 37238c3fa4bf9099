//! Cutting assembly text into words.

use std::borrow::Cow;

/// Bytes of symbols, in any dialect: `.L3`, `v$`, `$LL4@total`, `?total@@YAN`.
#[inline]
pub(crate) fn is_name_byte(byte: u8) -> bool {
    const NAME: [bool; 256] = with_letters_and_digits(byte_set(b"_.$@?"));
    NAME[usize::from(byte)]
}

/// Bytes of C identifiers and macro parameters.
#[inline]
pub(crate) fn is_identifier_byte(byte: u8) -> bool {
    const IDENTIFIER: [bool; 256] = with_letters_and_digits(byte_set(b"_"));
    IDENTIFIER[usize::from(byte)]
}

/// Every byte beyond ASCII counts as a letter.
const fn with_letters_and_digits(mut set: [bool; 256]) -> [bool; 256] {
    let mut byte = 0;
    while byte < set.len() {
        set[byte] |= (byte as u8).is_ascii_alphanumeric() || byte >= 0x80;
        byte += 1;
    }
    set
}

/// A table of which bytes are among `members`.
pub(crate) const fn byte_set(mut members: &[u8]) -> [bool; 256] {
    let mut set = [false; 256];
    while let [first, rest @ ..] = members {
        set[*first as usize] = true;
        members = rest;
    }
    set
}

/// The leading bytes that pass `test`, and the rest. `test` must answer alike for all bytes beyond
/// ASCII.
#[inline]
pub(crate) fn split_while(text: &str, test: impl Fn(u8) -> bool) -> (&str, &str) {
    let end = text.bytes().position(|byte| !test(byte));
    text.split_at(end.unwrap_or(text.len()))
}

#[inline]
pub(crate) fn split_name(text: &str) -> (&str, &str) {
    split_while(text, is_name_byte)
}

/// The text up to the first blank, and the rest without its leading blanks.
#[inline]
pub(crate) fn split_word(text: &str) -> (&str, &str) {
    let (word, rest) = split_while(text, |byte| !byte.is_ascii_whitespace());
    (word, rest.trim_ascii_start())
}

/// The runs of bytes that pass `test`, with their offsets.
pub(crate) fn runs(
    text: &str,
    test: impl Fn(u8) -> bool + Copy,
) -> impl Iterator<Item = (usize, &str)> {
    let mut at = 0;
    std::iter::from_fn(move || {
        let start = at + text.as_bytes()[at..].iter().position(|&byte| test(byte))?;
        let (run, _) = split_while(&text[start..], test);
        at = start + run.len();
        Some((start, run))
    })
}

/// Gives a word without the digits at its end, and says whether it had any: `xmm` for `xmm3`.
pub(crate) fn split_register_number(word: &str) -> (&str, bool) {
    let letters = word.trim_end_matches(|it: char| it.is_ascii_digit());
    (letters, letters.len() < word.len())
}

pub(crate) fn starts_with_digit(text: &str) -> bool {
    text.as_bytes().first().is_some_and(u8::is_ascii_digit)
}

pub(crate) fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

#[inline]
pub(crate) fn strip_prefix_in_any_case<'a>(text: &'a str, prefix: &str) -> Option<&'a str> {
    let (head, rest) = text.split_at_checked(prefix.len())?;
    head.eq_ignore_ascii_case(prefix).then_some(rest)
}

/// The text without blanks and one pair of quotes or angle brackets around it.
pub(crate) fn unquote(text: &str) -> &str {
    let text = text.trim_ascii();
    match text.as_bytes() {
        [b'"', .., b'"'] | [b'\'', .., b'\''] | [b'<', .., b'>'] => &text[1..text.len() - 1],
        _ => text,
    }
}

/// Undoes the escapes that compilers write in a file's name: `\\`, `\"` and octal bytes.
pub(crate) fn unescaped(text: &str) -> String {
    String::from_utf8_lossy(&unescaped_bytes(text)).into_owned()
}

/// Gives the bytes that an assembler makes of a string's content.
pub(crate) fn unescaped_bytes(text: &str) -> Vec<u8> {
    const LETTERS: [(u8, u8); 5] = [(b'b', 8), (b't', 9), (b'n', 10), (b'f', 12), (b'r', 13)];
    let (mut bytes, mut rest) = (Vec::new(), text.as_bytes());
    loop {
        let (byte, after) = match rest {
            [] => return bytes,
            [
                b'\\',
                a @ b'0'..=b'3',
                b @ b'0'..=b'7',
                c @ b'0'..=b'7',
                after @ ..,
            ] => ((a - b'0') << 6 | (b - b'0') << 3 | (c - b'0'), after),
            [b'\\', byte, after @ ..] => {
                let control = LETTERS.iter().find(|(letter, _)| letter == byte);
                (control.map_or(*byte, |it| it.1), after)
            }
            [byte, after @ ..] => (*byte, after),
        };
        bytes.push(byte);
        rest = after;
    }
}

/// The offset after the string that opens at `start`, or the text's end if it never closes.
pub(crate) fn string_end(text: &[u8], start: usize) -> usize {
    let mut at = start + 1;
    while let Some(&byte) = text.get(at) {
        at += if byte == b'\\' { 2 } else { 1 };
        if byte == text[start] {
            break;
        }
    }
    at.min(text.len())
}

/// The trimmed parts between the commas that are outside strings and parentheses.
pub(crate) fn comma_separated(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = (!text.trim_ascii().is_empty()).then_some(text);
    std::iter::from_fn(move || {
        let text = rest.take()?;
        let (mut at, mut depth) = (0, 0u32);
        while let Some(&byte) = text.as_bytes().get(at) {
            match byte {
                b'"' => at = string_end(text.as_bytes(), at) - 1,
                b'(' => depth += 1,
                b')' => depth = depth.saturating_sub(1),
                b',' if depth == 0 => {
                    rest = Some(&text[at + 1..]);
                    break;
                }
                _ => {}
            }
            at += 1;
        }
        Some(text[..at].trim_ascii())
    })
}

/// A word in lower case, to match against keywords. One too long to be a keyword becomes empty.
pub(crate) fn lowered(word: &str) -> Cow<'_, str> {
    const LONGEST_KEYWORD: usize = 32;
    if word.len() > LONGEST_KEYWORD {
        "".into()
    } else if word.bytes().any(|byte| byte.is_ascii_uppercase()) {
        word.to_ascii_lowercase().into()
    } else {
        word.into()
    }
}

/// Says whether some word passes a test. `test` sees the words in lower case.
pub(crate) fn has_word(operands: &str, test: impl Fn(&str) -> bool) -> bool {
    runs(operands, is_identifier_byte).any(|(_, word)| test(&lowered(word)))
}
