//! What is kept of one header: its text, its version, and the files that it names.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::source::c::{Source, hash};
use crate::source::{Line, Text};

pub(in crate::analysis::kernels) struct Scan {
    pub text: Text,
    pub version: Version,
    pub uses_line_numbers: bool,
    pub(super) mentions: Vec<Mention>,
    /// Set for a file on disk that is old enough to be known by it.
    pub(super) stamp: Option<Stamp>,
}

/// The default stands for no file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(in crate::analysis::kernels) struct Version {
    /// A hash that comments do not change.
    pub code: u64,
    pub exact: u64,
}

/// When a file was last changed, and its size.
pub(in crate::analysis::kernels) type Stamp = (SystemTime, u64);

/// A file's name in a directive.
#[derive(Clone)]
pub(super) struct Mention {
    pub line: Line,
    pub kind: Kind,
    pub name: PathBuf,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Quoted,
    Angled,
    /// `#include MACRO`, with no name.
    Computed,
    /// A name in another directive, which a macro may bring to an include.
    Possible,
}

impl Scan {
    pub fn new(text: Text, stamp: Option<Stamp>) -> Scan {
        let source = Source::new(text);
        let code = if source.uses_line_numbers {
            source.fingerprint_with_lines()
        } else {
            source.fingerprint
        };
        Scan {
            version: Version {
                code,
                exact: hash(&source.text),
            },
            uses_line_numbers: source.uses_line_numbers,
            mentions: mentions(&source),
            text: source.text,
            stamp,
        }
    }
}

impl Mention {
    pub fn new(kind: Kind, name: impl Into<PathBuf>) -> Mention {
        Mention {
            line: Line::FIRST,
            kind,
            name: name.into(),
        }
    }
}

/// The names of files in directives, whatever conditions they stand under.
pub(super) fn mentions(source: &Source) -> Vec<Mention> {
    let mut mentions = Vec::new();
    for directive in source.directives() {
        let (line, operand) = (source.tokens[directive.start].line, directive.start + 2);
        let name = source.word(directive.start + 1);
        let includes = matches!(name, "include" | "include_next" | "import");
        for index in operand..directive.end {
            let is_operand =
                includes && index == operand || source.word(index - 2) == "__has_include";
            let (kind, name) = match (file_name(source, index, directive.end), is_operand) {
                (Some(found), true) => found,
                (Some((_, name)), false) => (Kind::Possible, name),
                (None, true) => (Kind::Computed, ""),
                (None, false) if includes && source.word(index) == "(" => {
                    (Kind::Possible, macro_argument(source, index, directive.end))
                }
                (None, false) => continue,
            };
            let name = name.into();
            mentions.push(Mention { line, kind, name });
        }
    }
    mentions
}

/// The text that `#include QUOTE(a/b.h)` may turn into a name.
fn macro_argument(source: &Source, open: usize, end: usize) -> &str {
    let close = (open..end).take(64).find(|&at| source.word(at) == ")");
    let start = source.tokens[open].span().end;
    close.map_or("", |close| {
        source.text[start..source.tokens[close].span().start].trim()
    })
}

fn file_name(source: &Source, index: usize, end: usize) -> Option<(Kind, &str)> {
    let word = source.word(index);
    if word != "<" {
        return Some((Kind::Quoted, word.strip_prefix('"')?.strip_suffix('"')?));
    }
    let close = (index..end).take(64).find(|&at| source.word(at) == ">")?;
    let between = source.tokens[index].span().end..source.tokens[close].span().start;
    Some((Kind::Angled, &source.text[between]))
}

pub(in crate::analysis::kernels) fn stamp(path: &Path) -> Option<Stamp> {
    let metadata = path.metadata().ok()?;
    Some((metadata.modified().ok()?, metadata.len()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::build::Alignment;

    const SEEDS: &[&str] = &[
        "#include \"a.h\"\n#include <b/c.h>\n#define Q(x) #x\n#include Q(d.h) // \\\né\n#line 9\n\
         #if __has_include(\"e.h\")\nkernel void k(global int *p) {\n#else\nvoid k() {\r\n#endif\n\
         /* c */ *p = '\\'' + 1'0.5f;\n}\n",
        "namespace n { extern \"C\" {\ntemplate <int N> __global__ void __launch_bounds__(N)\n\
         k<v<int>>() { f(R\"x(\n)x\", __LINE__); }\n} }\nstruct s { int a; } t[] = { 1 };\n",
    ];

    #[test]
    fn fuzz_kernel_text() {
        let other = Source::new(SEEDS[0].into());
        crate::fuzzing::check(SEEDS, |text| {
            let source = Source::new(text.into());
            let count = source.tokens.len();
            assert!(
                source
                    .tokens
                    .is_sorted_by(|a, b| a.span().end <= b.span().start)
            );
            assert_eq!(source.for_compiler(0..count).len(), text.len());
            for found in &source.functions {
                assert!([found.first, found.name, found.open, found.close, count - 1].is_sorted());
            }
            assert!(source.functions.is_sorted_by_key(|found| found.close));
            for mention in mentions(&source) {
                assert!(text.contains(mention.name.to_str().unwrap()));
            }
            for (old, new) in [(&source, &other), (&other, &source)] {
                let alignment = Alignment::new(old, new);
                for token in &old.tokens {
                    let (moved, line) =
                        (alignment.range(token.range()), alignment.line(token.line));
                    assert!(moved.start <= moved.end);
                    assert!(line.is_none_or(|line| new.line_range(line).is_some()));
                }
            }
        });
    }
}
