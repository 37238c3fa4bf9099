//! How numbers, lists of lines and the starts of sentences are written.

use std::fmt::Display;

use crate::cpu::Cycles;
use crate::source::Line;

/// A list of lines names this many runs of them.
const NAMED_RUNS: usize = 8;

/// Cycles as reports print them, so that a printed figure passes as its own budget.
pub(crate) fn rounded(cycles: Cycles) -> Cycles {
    // Adding zero turns the -0.0 of an empty sum into 0.0.
    (cycles * 100.0).round() / 100.0 + 0.0
}

/// Such as `4.0`, `0.5`, `0.33` or `20.8`.
pub(crate) fn cycles(value: Cycles) -> String {
    if value >= 10.0 {
        return format!("{value:.1}");
    }
    let mut text = format!("{value:.2}");
    if text.ends_with('0') {
        text.pop();
    }
    text
}

/// Such as `4` or `0.5`.
pub(crate) fn latency(value: Cycles) -> String {
    let text = cycles(value);
    text.strip_suffix(".0").unwrap_or(&text).to_owned()
}

/// A number and a noun that agrees with it, such as `1 loop` or `3 loops`.
pub(crate) fn counted(count: impl Display, noun: &str) -> String {
    let count = count.to_string();
    format!("{count} {noun}{}", if count == "1" { "" } else { "s" })
}

/// Such as `lines 2-9, 12`.
pub(crate) fn line_list(mut lines: Vec<Line>) -> String {
    lines.sort_unstable();
    lines.dedup();
    let run = |run: &[Line]| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    };
    let runs = lines.chunk_by(|a, b| a.next() == *b);
    let mut runs: Vec<String> = runs.take(NAMED_RUNS + 1).map(run).collect();
    if let Some(last) = runs.get_mut(NAMED_RUNS) {
        *last = "and more".into();
    }
    let noun = if lines.len() == 1 { "line" } else { "lines" };
    format!("{noun} {}", runs.join(", "))
}

/// A first word that is a name, such as `znver3`, keeps its case.
pub(crate) fn capitalised(sentence: &str) -> String {
    let mut sentence = sentence.to_owned();
    let first_word = sentence.split(' ').next().unwrap_or_default();
    let is_word = first_word.bytes().all(|it| it.is_ascii_alphabetic());
    if let Some(first) = sentence.get_mut(..1).filter(|_| is_word) {
        first.make_ascii_uppercase();
    }
    sentence
}

/// Such as `1,024`. It is for numbers below a million.
pub(super) fn with_commas(number: u32) -> String {
    match number / 1000 {
        0 => number.to_string(),
        thousands => format!("{thousands},{:03}", number % 1000),
    }
}
