//! How labels are defined and referred to.

use std::hash::Hasher;

use rustc_hash::FxHasher;

use crate::asm::text::{
    is_digits, is_name_byte, split_name, starts_with_digit, string_end, unquote,
};

/// A hash of a name, which is the same for the name in any case.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(in crate::asm::reader) struct NameKey(u64);

impl NameKey {
    pub fn of(name: &str) -> NameKey {
        let mut hasher = FxHasher::default();
        for chunk in name.as_bytes().chunks(8) {
            let mut word = [0; 8];
            word[..chunk.len()].copy_from_slice(chunk);
            word.make_ascii_lowercase();
            hasher.write(&word);
        }
        NameKey(hasher.finish())
    }
}

#[derive(Clone, Copy)]
pub(in crate::asm::reader) enum Direction {
    Backward,
    Forward,
}

/// Gives the label that `1b`, `1f`, `@B` or `@F` names, and the side on which it lies.
pub(in crate::asm::reader) fn directed(name: &str) -> Option<(&str, Direction)> {
    let label = name.strip_suffix(['b', 'B', 'f', 'F'])?;
    let direction = match name.ends_with(['b', 'B']) {
        true => Direction::Backward,
        false => Direction::Forward,
    };
    match label {
        "@" => Some(("@@", direction)),
        _ => is_digits(label).then_some((label, direction)),
    }
}

pub(in crate::asm::reader) fn may_be_label(word: &str) -> bool {
    !starts_with_digit(word) || directed(word).is_some()
}

/// Gives the label that a statement starts with, and what follows its colon.
pub(in crate::asm::reader) fn split_label(statement: &str) -> Option<(&str, &str)> {
    memchr::memchr(b':', statement.as_bytes())?;
    let (name, rest) = match statement.as_bytes()[0] {
        b'"' => statement.split_at(string_end(statement.as_bytes(), 0)),
        _ => split_name(statement),
    };
    // glibc writes its labels as `L(loop):`, which stays so while the macro is not known.
    if let Some((argument, after)) = rest.strip_prefix('(').and_then(|it| it.split_once("):"))
        && !name.is_empty()
        && argument.bytes().all(is_name_byte)
        && !after.starts_with(':')
    {
        return Some((
            &statement[..statement.len() - after.len() - 1],
            after.trim_ascii_start(),
        ));
    }
    // Compiler Explorer's `sum(double const*):` and `example::sum:` are labels as a whole.
    let is_demangled =
        || rest.starts_with('<') || rest.starts_with("::") && rest.len() > 2 || rest.contains('(');
    let after = rest.trim_ascii_start().strip_prefix(':');
    let is_plain = after.is_some_and(|after| !after.starts_with(':'));
    if let Some(whole) = statement
        .strip_suffix(':')
        .filter(|_| !is_plain && is_demangled())
    {
        return Some((whole, ""));
    }
    // MASM's global labels end in two colons.
    let after = after.filter(|_| !name.is_empty())?.trim_start_matches(':');
    Some((unquote(name), after.trim_ascii_start()))
}
