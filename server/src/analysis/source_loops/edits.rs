//! Edits to a text of C or C++ before it is compiled. None of them moves a line.

use rustc_hash::FxHashMap;

use super::outline::closing_brackets;
use crate::build::native::Family;
use crate::source::c::{Function, Source};
use crate::source::{Line, Range, Text, TextEdit};

const SIMD_CLAUSES: [&str; 5] = ["simd", "simdlen", "safelen", "aligned", "nontemporal"];

/// A `static` or `inline` function that nothing calls has no code, unless it is marked as used.
pub(super) fn keeping_unused_functions(source: &Source) -> Text {
    let mut mentions: FxHashMap<&str, u32> = FxHashMap::default();
    for index in 0..source.tokens.len() {
        *mentions.entry(source.word(index)).or_default() += 1;
    }
    let mark = |function: &Function| {
        let head = || function.first..function.name;
        let keyword = head().find(|&it| matches!(source.word(it), "static" | "inline"))?;
        let is_template = head().any(|it| source.word(it) == "template");
        let is_unused = mentions[source.word(function.name)] == 1;
        (is_unused && !is_template)
            .then(|| insertion_before(source, keyword, "__attribute__((used)) "))
    };
    source
        .text
        .apply(&Vec::from_iter(source.functions.iter().filter_map(mark)))
}

/// Blanks the pragmas that would vectorise or partly unroll a loop whatever the flags say.
pub(super) fn without_loop_pragmas(text: &Text, family: Family) -> Text {
    let source = Source::new(text.clone());
    let forces = |directive: &std::ops::Range<usize>| match Vec::from_iter(
        directive.clone().map(|it| source.word(it)),
    )[1..]
    {
        ["pragma", "clang", "loop", "unroll", "(", "full", ")"] => false,
        ["pragma", "omp", "simd", ..] | ["pragma", "clang", "loop", ..] => true,
        ["pragma", "unroll" | "unroll_and_jam", _, ..] => true,
        // gcc has a flag that turns its unroller off.
        ["pragma", "GCC", "unroll", ..] => family == Family::Clang,
        _ => false,
    };
    // `omp parallel for simd` keeps its threads, so that the loop stays in the same function.
    let simd_clauses = |directive: std::ops::Range<usize>| {
        let is_openmp = source.word(directive.start + 2) == "omp"
            && source.word(directive.start + 3) != "declare";
        let is_clause = |&it: &usize| is_openmp && SIMD_CLAUSES.contains(&source.word(it));
        let with_operands = |first: usize| match source.word(first + 1) {
            "(" => {
                first
                    ..=(first..directive.end)
                        .find(|&it| source.word(it) == ")")
                        .unwrap_or(first)
            }
            _ => first..=first,
        };
        Vec::from_iter(directive.clone().filter(is_clause).flat_map(with_operands))
    };
    let forcing = source.directives().filter(forces).flatten();
    source.for_compiler(forcing.chain(source.directives().flat_map(simd_clauses)))
}

/// Adds `__restrict` to each pointer parameter of the function that holds a line.
pub(super) fn restrict_parameters(source: &Source, line: Line) -> Vec<TextEdit> {
    let Some(function) = source.functions_on(line).next() else {
        return Vec::new();
    };
    let Some(open) = (function.name..function.open).find(|&it| source.word(it) == "(") else {
        return Vec::new();
    };
    let closing = closing_brackets(source);
    let outer = std::iter::successors(Some(open + 1), |&it| Some(closing.get(it)? + 1));
    let is_pointers_name = |&index: &usize| {
        let before = index - 1 - usize::from(source.word(index - 1) == "const");
        source.word(before) == "*"
            && source.is_identifier(index)
            && matches!(source.word(index + 1), "," | ")")
    };
    let names = outer
        .take_while(|&it| it < closing[open])
        .filter(is_pointers_name);
    names
        .map(|it| insertion_before(source, it, "__restrict "))
        .collect()
}

fn insertion_before(source: &Source, token: usize, text: &str) -> TextEdit {
    TextEdit {
        range: Range::at(source.tokens[token].range().start),
        text: text.into(),
    }
}

#[test]
fn only_pointers_without_it_gain_restrict() {
    let source = Source::new(
        "void f(float *a, const int *const b, char *restrict c, int (*g)(int *p), int n) {}".into(),
    );
    assert_eq!(
        &*source
            .text
            .apply(&restrict_parameters(&source, Line::FIRST)),
        "void f(float *__restrict a, const int *const __restrict b, char *restrict c, \
         int (*g)(int *p), int n) {}"
    );
}
