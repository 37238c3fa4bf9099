//! The loops that a text spells out, found without compiling it.

mod braces;
mod fortran;
mod written;

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

pub(super) use braces::closing_brackets;
pub(crate) use braces::loops_of_c;
pub(crate) use written::WrittenLoop;
pub(super) use written::{LoopId, Outline};

use crate::project::NativeLanguage;
use crate::source::Text;

pub(super) fn of(language: NativeLanguage, path: &Path, text: &Text) -> Outline {
    Outline::new(match language {
        NativeLanguage::C | NativeLanguage::Cpp => braces::loops_of_c(text),
        NativeLanguage::Rust => braces::loops_of_rust(text),
        NativeLanguage::Fortran => fortran::loops(text, NativeLanguage::is_fixed_form(path)),
    })
}

/// Whether a text has something that loops without a keyword: inline assembly, an algorithm of the
/// library, an iterator, a macro such as `FOR_EACH`, or a statement on whole arrays.
pub(super) fn may_hide_loops(language: NativeLanguage, text: &Text) -> bool {
    static PATTERNS: LazyLock<[Regex; 3]> = LazyLock::new(|| {
        [
            r"(?i)(?:\b|_)(?:asm|goto|for_?each|loop|repeat)(?:\b|_)|\b(?:for|rep)\w*\(|::(?:accumulate|reduce|transform|inner_product|count|find|fill|copy|generate|iota|(?:min|max|minmax)_element|(?:all|any|none)_of|partial_sum|replace|remove|equal)",
            r"asm!|\.(?:\w*iter\w*|chunks\w*|windows|bytes|chars|fold|sum|for_each|map)\b",
            r"(?i)dimension|allocatable|\([^()\n]*:|::.*\(|forall",
        ]
        .map(|pattern| Regex::new(pattern).expect("the pattern is valid"))
    });
    let [of_c, of_rust, of_fortran] = &*PATTERNS;
    match language {
        NativeLanguage::C | NativeLanguage::Cpp => of_c.is_match(text),
        NativeLanguage::Rust => of_rust.is_match(text),
        NativeLanguage::Fortran => of_fortran.is_match(text),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lines(language: NativeLanguage, name: &str, text: &str) -> Vec<(u32, u32)> {
        let outline = of(language, Path::new(name), &text.into());
        let ends =
            |it: &written::WrittenLoop| (it.range.start.line.number(), it.range.end.line.number());
        outline.loops.iter().map(ends).collect()
    }

    const C: &str = "void f() {\nfor (;;)\n  while (a) if (b) c;\n  else { d; }\n\
        do {\n e(\"for (\"); } while (x);\ndo { } while (0);\n#define M for (;;) ;\n}";
    const RUST: &str = "impl<'a> T for S<'a> { fn f(x: &'a str) {\n'o: for P { a } in x {\n\
        let s = \"for x in\n{\"; loop { }\n}\n#[a] while let Some(y) = z('{') { }\n} }";
    const FORTRAN: &str = "outer: DO j = 1, n ! do\n  do 10 i = 1, n\n  dot = 1\n10 continue\n\
        end do outer\ndo while (x)\nenddo";

    #[test]
    fn loops_end_where_their_statements_do() {
        assert_eq!(lines(NativeLanguage::C, "a.c", C), [(2, 4), (3, 4), (5, 6)]);
        assert_eq!(
            lines(NativeLanguage::Rust, "a.rs", RUST),
            [(2, 5), (4, 4), (6, 6)]
        );
        let fortran = lines(NativeLanguage::Fortran, "a.f90", FORTRAN);
        assert_eq!(fortran, [(1, 5), (2, 4), (6, 7)]);
    }

    #[test]
    fn fuzz_source_loops() {
        crate::fuzzing::check(&[C, RUST, FORTRAN], |text| {
            let text = Text::from(text);
            for language in [
                NativeLanguage::C,
                NativeLanguage::Rust,
                NativeLanguage::Fortran,
            ] {
                for found in &of(language, Path::new("a.f"), &text).loops {
                    assert!(found.range.start <= found.head.start);
                    assert!(found.head.end <= found.range.end);
                    assert!(found.range.end.line <= text.last_line());
                }
            }
        });
    }
}
