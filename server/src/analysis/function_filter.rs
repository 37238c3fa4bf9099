//! Chooses functions by a pattern on their names.

use globset::{GlobBuilder, GlobMatcher};

use crate::gpu::demangle;

/// A glob that must match a whole name. A path such as `ns::Type<int>::dot` also goes by each of
/// its tails, with or without template arguments, so `dot` and `Type::dot` match it.
#[derive(Clone, Debug)]
pub(crate) struct FunctionFilter {
    pub pattern: String,
    glob: GlobMatcher,
}

impl FunctionFilter {
    pub fn new(pattern: &str) -> Result<FunctionFilter, String> {
        // A name such as `operator[]` is no valid glob, and stands for itself.
        let build = |text: &str| GlobBuilder::new(text).backslash_escape(true).build();
        let glob = build(pattern).or_else(|_| build(&globset::escape(pattern)));
        Ok(FunctionFilter {
            pattern: pattern.into(),
            glob: glob.map_err(|it| it.kind().to_string())?.compile_matcher(),
        })
    }

    /// Takes a name as the linker or as the source spells it.
    pub fn matches_symbol(&self, symbol: &str) -> bool {
        let name = readable_name(symbol);
        // gcc names the copies that it specialises `dot.constprop.0` and `dot.part.1`.
        let plain = without_template_arguments(name.split(['.', '@']).next().unwrap_or(&name));
        let matches = |text: &str| text == self.pattern || self.glob.is_match(text);
        let matches_tail = |path: &str| {
            matches(path)
                || path
                    .match_indices("::")
                    .any(|(at, _)| matches(&path[at + 2..]))
        };
        matches(symbol) || matches_tail(&name) || matches_tail(&plain)
    }
}

/// Gives a symbol of Rust or C++ as the source spells it, and any other as it is.
pub(crate) fn readable_name(symbol: &str) -> String {
    // Rust's older symbols are valid C++ symbols that end in a hash, and `{:#}` leaves it out.
    match rustc_demangle::try_demangle(symbol) {
        Ok(name) if symbol.starts_with("_R") || symbol.contains("17h") => format!("{name:#}"),
        _ => demangle(symbol),
    }
}

fn without_template_arguments(name: &str) -> String {
    let mut depth = 0u32;
    let is_outside = |&character: &char| {
        let before = depth;
        match character {
            '<' => depth += 1,
            '>' => depth = depth.saturating_sub(1),
            _ => {}
        }
        before == 0 && depth == 0
    };
    let plain: String = name.chars().filter(is_outside).collect();
    // Rust writes `sum::<f32>`, and C++ adds ` [clone .isra.0]`.
    let plain = plain.split(" [").next().unwrap_or(&plain);
    plain.trim_end_matches("::").into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_matches_whole_names_in_any_spelling() {
        let matches =
            |pattern, symbol| FunctionFilter::new(pattern).unwrap().matches_symbol(symbol);
        let (cpp, rust) = ("_ZN2ns3VecIiE3dotEv", "_ZN4mine3sum17h0123456789abcdefE");
        for (pattern, symbol) in [
            ("dot", "dot"),
            ("dot*", "dot_avx2"),
            ("{sum,dot}", "dot"),
            ("dot", "dot.constprop.0"),
            ("dot", cpp),
            ("Vec::dot", cpp),
            ("ns::Vec<int>::dot", cpp),
            (cpp, cpp),
            ("sum", rust),
            ("mine::*", rust),
            ("operator[]", "_ZN3VecixEi"),
        ] {
            assert!(matches(pattern, symbol), "{pattern} {symbol}");
        }
        assert!(!matches("sum", "checksum") && !matches("Vec", cpp));
    }
}
