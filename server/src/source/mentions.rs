//! The names of files in the directives of C and of every assembler.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::line::Line;
use super::text::Text;

/// A file's name in a directive, whatever condition that stands under.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Mention<'a> {
    pub line: Line,
    pub kind: Kind,
    pub name: &'a str,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Kind {
    /// It is looked for beside the file that names it, and then in the include folders.
    Quoted,
    /// It is looked for in the include folders.
    Angled,
    /// The operand has no quotes. It is a name in MASM, and a macro elsewhere.
    Bare,
    /// It is the value of a macro, which a bare operand may stand for.
    MacroValue,
    /// It holds data, which names no further file.
    Binary,
}

static DIRECTIVE: LazyLock<Regex> = LazyLock::new(|| {
    // Unicode's classes would take most of a millisecond to compile. Each part ends beside ASCII.
    let include =
        r"^[ \t]*(?:[\w.]+:[ \t]*)?[#%.]?[ \t]*(?<include>(?i:include(?:_next)?|incbin)\b)";
    let test = r"__has_include(?:_next)?[ \t]*\(";
    let define = r"^[ \t]*[#%][ \t]*(?<define>[ix]?define[ \t]+\w+)";
    let operand = r#"(?<operand>"[^"\n]+"|'[^'\n]+'|<[^>\n]+>|[^\s;"'<]+)"#;
    Regex::new(&format!(
        r"(?m-u)(?:{include}|{test}|{define})[ \t]*{operand}"
    ))
    .expect("the pattern is valid")
});

pub(crate) fn mentions(text: &Text) -> impl Iterator<Item = Mention<'_>> {
    DIRECTIVE
        .captures_iter(text.as_bytes())
        .filter_map(|found| {
            let operand = found.name("operand")?;
            let (mut kind, name) = unquoted(&text[operand.range()]);
            let keyword = found.name("include").map(|keyword| keyword.as_bytes());
            if found.name("define").is_some() {
                kind = (kind != Kind::Bare).then_some(Kind::MacroValue)?;
            } else if keyword.is_some_and(|keyword| keyword.eq_ignore_ascii_case(b"incbin")) {
                kind = Kind::Binary;
            }
            let line = text.position(operand.start()).line;
            Some(Mention { line, kind, name })
        })
}

/// The name in `QUOTE(a/b.h)` is taken to be `a/b.h`.
fn unquoted(operand: &str) -> (Kind, &str) {
    let inside = || &operand[1..operand.len() - 1];
    match operand.as_bytes()[0] {
        b'"' | b'\'' => (Kind::Quoted, inside()),
        b'<' => (Kind::Angled, inside()),
        _ => {
            let argument = operand.rsplit('(').next().unwrap_or(operand);
            (Kind::Bare, argument.trim_end_matches(')'))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const EVERY_DIALECT: &str = "#include \"a.h\"\n # include <b/c.h>\n#include Q(d.h) // é\n\
        #if __has_include(\"e.h\")\n%define NAME 'f.inc'\n#define N 4\ntable: .incbin \"g\"\n\
        INCLUDE h.inc ; MASM\nincluded = 1; // #include \"i.h\"\n#include é/à\n";

    #[test]
    fn each_dialect_names_its_files() {
        let text = Text::new(EVERY_DIALECT);
        let found: Vec<_> = mentions(&text)
            .map(|mention| (mention.line.number(), mention.kind, mention.name))
            .collect();
        let expected = [
            (1, Kind::Quoted, "a.h"),
            (2, Kind::Angled, "b/c.h"),
            (3, Kind::Bare, "d.h"),
            (4, Kind::Quoted, "e.h"),
            (5, Kind::MacroValue, "f.inc"),
            (7, Kind::Binary, "g"),
            (8, Kind::Bare, "h.inc"),
            (10, Kind::Bare, "é/à"),
        ];
        assert_eq!(found, expected);
    }

    #[test]
    fn fuzz_include_directives() {
        crate::fuzzing::check(&[EVERY_DIALECT], |text| {
            let text = Text::new(text);
            for mention in mentions(&text) {
                assert!(text.line(mention.line).contains(mention.name));
            }
        });
    }
}
