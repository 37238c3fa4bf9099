//! The edit that adds `#pragma unroll`. It is offered only where the file is sure to still compile.

use crate::ide::Action;
use crate::source::c::Source;
use crate::source::{Line, Range, TextEdit};

/// For a loop that starts on the line.
pub(super) fn unroll(source: &Source, line: Line) -> Option<Action> {
    let first = source.token_from(source.line_range(line)?.start);
    let mut on_line = (first..source.tokens.len()).take_while(|&at| source.tokens[at].line == line);
    let keyword = on_line.find(|&index| starts_loop(source, index))?;
    if may_be_macro_argument(source, keyword) || may_have_a_hint(source, keyword) {
        return None;
    }
    let text = &source.text;
    let indent = &text.line(line)[..text.trimmed_range(line).start.column as usize];
    let new_line = format!("{}{indent}", text.line_end());
    let start = source.tokens[keyword].range().start;
    let starts_line = start.column as usize == indent.len();
    let before = if starts_line { "" } else { &new_line };
    Some(Action {
        title: "Add #pragma unroll to this loop".into(),
        edits: vec![TextEdit {
            range: Range::at(start),
            text: format!("{before}#pragma unroll{new_line}"),
        }],
    })
}

fn starts_loop(source: &Source, index: usize) -> bool {
    let ends_do_loop = || {
        let close = unmatched(source, index + 2..source.tokens.len(), ")");
        close.is_some_and(|close| source.word(close + 1) == ";")
    };
    let word = source.word(index);
    let is_keyword = matches!(word, "for" | "do") || word == "while" && !ends_do_loop();
    is_keyword && !source.tokens[index].in_directive
}

/// The first such parenthesis among the tokens whose partner has not come before it.
fn unmatched(source: &Source, tokens: impl Iterator<Item = usize>, wanted: &str) -> Option<usize> {
    let mut depth = 0;
    let mut code = tokens.filter(|&index| !source.tokens[index].in_directive);
    code.find(|&index| {
        if let word @ ("(" | ")") = source.word(index) {
            depth += if word == wanted { -1 } else { 1 };
        }
        depth < 0
    })
}

/// A directive cannot stand in a macro's argument, and any call may be that of a header's macro.
fn may_be_macro_argument(source: &Source, keyword: usize) -> bool {
    unmatched(source, (0..keyword).rev(), "(").is_some()
        && unmatched(source, keyword..source.tokens.len(), ")").is_some()
}

/// An `#if` group, as seen from its end.
struct Conditional {
    /// Nothing stands between the group's end and the loop.
    ends_at_loop: bool,
    has_else: bool,
    /// Nothing stands between the start of one of its branches and the loop.
    has_clear_branch: bool,
}

/// Whether a pragma, an attribute or a macro, which may hold either, can stand right before the
/// loop. That depends on which branch of each `#if` is taken, so all of them count.
fn may_have_a_hint(source: &Source, keyword: usize) -> bool {
    let (mut is_at_loop, mut conditionals) = (true, Vec::new());
    for index in (0..keyword).rev() {
        let token = &source.tokens[index];
        let directive = token.starts_directive.then(|| source.word(index + 1));
        match directive {
            Some("pragma" | "include") if is_at_loop => return true,
            Some("endif") => conditionals.push(Conditional {
                ends_at_loop: is_at_loop,
                has_else: false,
                has_clear_branch: false,
            }),
            Some(name @ ("else" | "elif" | "elifdef" | "elifndef")) => {
                // With no group open, the loop is in this branch, and the others cannot precede it.
                let group = conditionals.pop();
                let ends_at_loop = group.as_ref().is_some_and(|group| group.ends_at_loop);
                conditionals.push(Conditional {
                    ends_at_loop,
                    has_else: name == "else" || group.as_ref().is_some_and(|group| group.has_else),
                    has_clear_branch: is_at_loop || group.is_some_and(|it| it.has_clear_branch),
                });
                is_at_loop = ends_at_loop;
            }
            Some("if" | "ifdef" | "ifndef") => {
                if let Some(group) = conditionals.pop() {
                    is_at_loop |= group.has_clear_branch || group.ends_at_loop && !group.has_else;
                }
            }
            _ if token.in_directive => {}
            _ if is_at_loop && !leads_to_statement(source, index) => return true,
            _ => is_at_loop = false,
        }
        if !is_at_loop && conditionals.is_empty() {
            break;
        }
    }
    false
}

/// Whether plain C, with no macro, has a statement after this token.
fn leads_to_statement(source: &Source, index: usize) -> bool {
    match source.word(index) {
        ";" | "{" | "}" | ":" | "else" | "do" => true,
        ")" => unmatched(source, (0..index).rev(), "(")
            .and_then(|open| open.checked_sub(1))
            .is_some_and(|head| matches!(source.word(head), "if" | "constexpr" | "for" | "while")),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_offered(before: &str, after: &str) -> bool {
        let head = format!("void f() {{\n{before}\n");
        let source = Source::new(format!("{head}for (;;) g();\n{after}\n}}").into());
        unroll(&source, source.text.position(head.len()).line).is_some()
    }

    #[test]
    fn it_is_offered_after_plain_code() {
        for before in [
            "",
            "int unrolled = f(1);",
            "if (g(a))",
            "if (a) g(); else",
            "#pragma unroll\nfor (int i = 0; i < 4; i++)",
            "again:",
            "#define OPEN (",
            "#if A\ng(1,\n#else\ng(2,\n#endif\n3);",
            "#if A\nNO_UNROLL\n#else",
            "#pragma nounroll\n#if A\nfor (;;) {}\n#else\nfor (;;) {}\n#endif",
        ] {
            assert!(is_offered(before, ""), "{before}");
        }
    }

    #[test]
    fn it_is_withheld_where_it_could_break_the_file() {
        for (before, after) in [
            ("TIMED(", ")"),
            ("TIMED(a, { g();", "})"),
            ("KEEP", ""),
            ("KEEP(4)", ""),
            ("_Pragma(\"nounroll\")", ""),
            ("[[clang::code_align(8)]]", ""),
            ("#pragma omp simd", ""),
            ("#include \"hint.h\"", ""),
            ("#if A\n#pragma nounroll\n#endif", ""),
            ("#if A\nKEEP\n#else\ng();\n#endif", ""),
            ("KEEP\n#if A\nfor (;;) {}\n#endif", ""),
            ("KEEP\n#if A\nfor (;;) {}\n#else", "#endif"),
        ] {
            assert!(!is_offered(before, after), "{before}");
        }
    }
}
