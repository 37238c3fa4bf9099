//! Symbols and instructions as a person would write them.

use crate::analysis::assembly::Placed;
use crate::analysis::function_filter::readable_name;

/// A symbol as the source spells it. A suffix such as `.cold` or `@PLT` stays.
pub(crate) fn symbol(name: &str) -> String {
    // Rust's older symbols have dots of their own, before their closing `E`.
    let start = name.rfind("17h").unwrap_or(0);
    let end = name[start..]
        .find(['.', '@'])
        .map_or(name.len(), |at| start + at);
    let (mangled, suffix) = name.split_at(end);
    // Apple's platforms put one more underscore before every symbol.
    let mangled = (mangled.strip_prefix('_').filter(|it| it.starts_with("_Z"))).unwrap_or(mangled);
    match readable_name(mangled) {
        readable if readable == mangled => name.to_owned(),
        readable => readable + suffix,
    }
}

/// An instruction for a table: with single blanks and readable symbols, in `width` characters.
pub(crate) fn instruction(placed: &Placed, width: usize) -> String {
    let words = placed.costed.text.split_whitespace().map(symbol);
    shortened(Vec::from_iter(words).join(" "), width)
}

/// The text, or its start and an ellipsis.
pub(crate) fn shortened(text: String, width: usize) -> String {
    if text.chars().count() <= width {
        return text;
    }
    let start = text.chars().take(width.saturating_sub(1));
    start.chain(['…']).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_mangled_symbols_change() {
        assert_eq!(super::symbol("_ZN4blas3dotEPKdm.cold"), "blas::dot.cold");
        assert_eq!(super::symbol("__ZN4blas3dotEPKdm"), "blas::dot");
        let of_rust = "_ZN4core3ptr16drop$LT$a..b$GT$17h0123456789abcdefE";
        assert_eq!(super::symbol(of_rust), "core::ptr::drop<a::b>");
        assert_eq!(super::symbol("_Zero.1"), "_Zero.1");
    }
}
