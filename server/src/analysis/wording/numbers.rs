//! How numbers are rounded and written.

use std::fmt::Display;

use crate::cpu::Cycles;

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
