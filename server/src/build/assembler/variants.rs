//! Finds the define that switches on a macro which the file uses but does not define.
//!
//! One source is often built several times, with `-DNN`, `-DNT` and so on, and each choice gives a
//! macro its own meaning. With none of them, the macro is left in the code.

use crate::asm::text::{is_identifier_byte, runs, split_word};
use crate::source::Text;

/// Gives the names whose definition would make a text define one of `macros`, the likeliest first.
pub(super) fn switches_of<'a>(macros: &[&str], text: &'a Text) -> Vec<&'a str> {
    let mut switches = Vec::new();
    // For each open conditional, the first name that its present branch asks to be defined.
    let mut open: Vec<Option<&str>> = Vec::new();
    for (keyword, operands) in directives(text) {
        match keyword {
            "if" | "ifdef" | "ifndef" | "elif" | "else" => {
                if keyword.starts_with("el") {
                    open.pop();
                }
                open.push(wanted_name(keyword, operands));
            }
            "endif" => drop(open.pop()),
            "define"
                if words(operands)
                    .next()
                    .is_some_and(|it| macros.contains(&it)) =>
            {
                switches.extend(open.last().copied().flatten());
            }
            _ => {}
        }
    }
    switches.sort_by_key(|name| !name.contains("GENERIC"));
    switches
}

/// Gives the names whose values the conditions of a text use.
pub(super) fn names_in_conditions(text: &Text) -> impl Iterator<Item = &str> {
    let is_wanted = |(keyword, operands): &(&str, &str)| {
        matches!(*keyword, "if" | "elif") && !operands.contains("defined")
    };
    directives(text)
        .filter(is_wanted)
        .flat_map(|(_, operands)| words(operands))
}

fn directives(text: &Text) -> impl Iterator<Item = (&str, &str)> {
    (text.lines()).filter_map(|line| {
        Some(split_word(
            line.trim_ascii().strip_prefix('#')?.trim_ascii_start(),
        ))
    })
}

fn wanted_name<'a>(keyword: &str, operands: &'a str) -> Option<&'a str> {
    let name = match keyword {
        "ifdef" => words(operands).next()?,
        "if" | "elif" => words(
            operands
                .trim_start_matches(['(', ' '])
                .strip_prefix("defined")?,
        )
        .next()?,
        _ => return None,
    };
    // Names with an underscore in front belong to the compiler and the platform.
    (!name.starts_with('_')).then_some(name)
}

pub(super) fn words(text: &str) -> impl Iterator<Item = &str> {
    runs(text, is_identifier_byte).map(|(_, word)| word)
}
