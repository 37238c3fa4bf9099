//! The macros with which a build switches kernels and definitions on.

use std::ops::Range as Span;

use crate::source::Line;
use crate::source::c::Source;

/// The macros that the conditions around a token ask for, each with its value, and the line of the
/// first such condition. `defines` are those of the settings, which stay as they are.
pub(super) fn around(
    source: &Source,
    token: usize,
    defines: &[String],
) -> Option<(Line, Vec<(String, String)>)> {
    let mut open: Vec<Span<usize>> = Vec::new();
    // Each of the file's own macros comes with the number of conditions that were open around it.
    let mut own_macros: Vec<(&str, usize)> = Vec::new();
    for directive in source.directives().take_while(|it| it.end <= token) {
        let word = source.word(directive.start + 1);
        if matches!(word, "elif" | "else" | "endif") {
            open.pop();
            own_macros.retain(|(_, depth)| *depth <= open.len());
        }
        match word {
            "if" | "ifdef" | "ifndef" | "elif" | "else" => open.push(directive),
            "define" => own_macros.push((source.word(directive.start + 2), open.len())),
            _ => {}
        }
    }
    // The compiler's own macros describe the target, which no setting should belie.
    let is_switch = |name: &str| {
        let is_compilers = name.starts_with("__") || name.starts_with("cl_");
        let is_own = own_macros.iter().any(|(own, _)| *own == name);
        let is_set = defines.iter().any(|it| it.split('=').next() == Some(name));
        !(is_compilers || is_own || is_set)
    };
    let (mut line, mut switches) = (None, Vec::new());
    for condition in open {
        let mut asked = asked_for(source, condition.clone());
        asked.retain(|(name, _)| is_switch(name));
        if !asked.is_empty() {
            line.get_or_insert(source.tokens[condition.start].line);
        }
        switches.append(&mut asked);
    }
    Some((line?, switches))
}

/// The values that make the first alternative of a condition true, as far as its terms are simple.
fn asked_for(source: &Source, directive: Span<usize>) -> Vec<(String, String)> {
    if !matches!(source.word(directive.start + 1), "if" | "ifdef" | "elif") {
        return Vec::new();
    }
    let words = (directive.start + 2..directive.end).map(|at| source.word(at));
    let condition: String = words
        .filter(|word| !matches!(*word, "(" | ")" | "defined"))
        .collect();
    let is_name = |name: &str| {
        name.starts_with(|first: char| !first.is_ascii_digit())
            && name
                .chars()
                .all(|it| it.is_ascii_alphanumeric() || it == '_')
    };
    let switch = |term: &str| {
        let compared = term.split_once("==").or(term.split_once(">="));
        let (name, value) = compared.unwrap_or((term, "1"));
        (is_name(name) && value.parse::<u32>().is_ok()).then(|| (name.into(), value.into()))
    };
    let alternative = condition.split("||").next().unwrap_or_default();
    alternative.split("&&").filter_map(switch).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn switches(conditions: &str) -> Vec<String> {
        let source = Source::new(format!("{conditions}\nkernel void k() {{}}\n").into());
        let found = around(&source, source.functions[0].name, &["SET=1".into()]);
        let found = found.into_iter().flat_map(|(_, switches)| switches);
        found
            .map(|(name, value)| format!("{name}={value}"))
            .collect()
    }

    #[test]
    fn the_conditions_around_the_kernel_are_made_true() {
        let nested = "#if A\n#endif\n#if (defined(B) && C == 32 && !defined(D)) || E\n#ifdef F";
        assert_eq!(switches(nested), ["B=1", "C=32", "F=1"]);
        assert_eq!(switches("#if B\n#define A\n#endif\n#ifdef A"), ["A=1"]);
        assert_eq!(switches("#if A == 1\n#elif A == 2"), ["A=2"]);
    }

    #[test]
    fn what_no_setting_should_change_is_left_alone() {
        for conditions in [
            "#if 0",
            "#ifndef A",
            "#ifdef __gfx90a__",
            "#if SET == 2",
            "#define A 0\n#if A",
        ] {
            assert_eq!(switches(conditions), [""; 0], "{conditions}");
        }
    }
}
