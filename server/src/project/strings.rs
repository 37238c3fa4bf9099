//! Kernels that a host program keeps in strings. Each string becomes a text of its own, in which
//! the code stands on the same lines and columns as in the host file.

use std::ops::Range as Span;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::language::{Language, extension};
use crate::source::Text;
use crate::source::c::Source;

/// The programs that a document holds in strings: itself if it is a kernel file that is wrapped in
/// one, and those with kernels if it is a host file.
pub(crate) fn programs_in(path: &Path, text: &Text) -> Vec<Text> {
    match Language::of_path(path) {
        Some(_) => Vec::from_iter(unwrapped(text)),
        None => programs(path, text),
    }
}

fn programs(path: &Path, text: &Text) -> Vec<Text> {
    static KERNEL: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?:__global__|\b(?:__)?kernel)\s+(?:void\b|__attribute__|__launch_bounds__)|\bvoid\s+__global__",
        )
    });
    if !KERNEL.is_match(text) {
        return Vec::new();
    }
    let is_python = matches!(&*extension(path), "py" | "pyx");
    let strings = match &*extension(path) {
        _ if is_python => python_strings(text),
        "rs" => rust_strings(text),
        _ => raw_strings(&Source::new(text.clone())).collect(),
    };
    let is_program = |span: &Span<usize>| {
        let code = &text[span.clone()];
        KERNEL.is_match(code) && code.contains('{') && !is_template(text, span)
    };
    let program = |span| match only(text, &[span]) {
        // Python makes one backslash of two.
        code if is_python && code.contains("\\\\\n") => code.replace("\\\\\n", " \\\n").into(),
        code => code,
    };
    strings
        .into_iter()
        .filter(is_program)
        .map(program)
        .collect()
}

/// The code of a file that is wrapped in `R"(` and `)"`, so that C++ can include it as a string.
pub(crate) fn unwrapped(text: &Text) -> Option<Text> {
    if !text.contains("R\"") {
        return None;
    }
    let source = Source::new(text.clone());
    let strings: Vec<_> = raw_strings(&source).collect();
    let is_code = |&at: &usize| !source.tokens[at].in_directive && !",;".contains(source.word(at));
    let code = (0..source.tokens.len()).filter(is_code);
    (!strings.is_empty() && code.count() == strings.len()).then(|| only(text, &strings))
}

/// The text with blanks for all but the spans, which are in order.
fn only(text: &Text, spans: &[Span<usize>]) -> Text {
    let (mut kept, mut at) = (String::new(), 0);
    for span in spans {
        let skipped = &text[at..span.start];
        kept.extend(skipped.matches('\n'));
        kept += &" ".repeat(skipped.rsplit('\n').next().map_or(0, str::len));
        kept += &text[span.clone()];
        at = span.end;
    }
    Text::new(kept)
}

/// Whether the host fills something in before it compiles the string.
fn is_template(text: &str, span: &Span<usize>) -> bool {
    static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"%\(\w+\)[a-z]|\$\{?[A-Za-z_]|\{\{\s*\n|\{\{ ?[\w.]+ ?\}\}|\{%|@\w+@")
    });
    static FILLED_IN: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r#"^(?:\)\w*)?["']+#*\s*(?:%|\+|\.(?:format|replace|substitute)\b)"#)
    });
    static F_STRING: LazyLock<Regex> = LazyLock::new(|| pattern(r#"(?i)(?:f|fr)["']{3}$"#));
    let opening = &text[text.floor_char_boundary(span.start.saturating_sub(5))..span.start];
    PLACEHOLDER.is_match(&text[span.clone()])
        || FILLED_IN.is_match(&text[span.end..])
        || F_STRING.is_match(opening)
}

/// The content of each raw string of C++.
fn raw_strings(source: &Source) -> impl Iterator<Item = Span<usize>> {
    source.tokens.iter().filter_map(|token| {
        let (start, word) = (token.span().start, &source.text[token.span()]);
        word.split_once("R\"")
            .filter(|(prefix, _)| !prefix.contains(['"', '\'']))?;
        let span = start + word.find('(')? + 1..start + word.rfind(')')?;
        (span.start <= span.end).then_some(span)
    })
}

/// The content of each string in triple quotes. Comments and other strings are matched to skip them.
fn python_strings(text: &str) -> Vec<Span<usize>> {
    static STRING: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r#"#.*|"""((?s:[^\\]|\\.)*?)"""|'''((?s:[^\\]|\\.)*?)'''|"(?:[^\\"\n]|\\.)*"|'(?:[^\\'\n]|\\.)*'"#,
        )
    });
    contents(&STRING, text)
}

/// The content of each string, raw or not.
fn rust_strings(text: &str) -> Vec<Span<usize>> {
    static STRING: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r###"//.*|'\\?"'|r##"((?s:.)*?)"##|r#"((?s:.)*?)"#|r"([^"]*)"|"([^\\"]*)"|"(?:[^\\"]|\\(?s:.))*""###,
        )
    });
    contents(&STRING, text)
}

fn contents(strings: &Regex, text: &str) -> Vec<Span<usize>> {
    let content = |found: regex::Captures| Some(found.iter().skip(1).flatten().next()?.range());
    strings.captures_iter(text).filter_map(content).collect()
}

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

#[cfg(test)]
mod tests {
    use super::*;

    const PYTHON: &str = "# '''\nname = 'é\"\"\"'\na = '''kernel void a() {}'''\n\
        b = f\"\"\"kernel void {name}() {{}}\"\"\"\nc = \"\"\"__global__ void c(%s x) {}\"\"\" % t\n\
        d = r\"\"\"\n__global__ void d(${T} x) {}\"\"\"\n\"\"\"A kernel void of code.\"\"\"\n";
    const RUST: &str = "let q = '\"'; // \"\nconst K: &str = r#\"kernel void k() { \"s\"; }\"#;\n";
    const CPP: &str = "auto k = R\"CL(__kernel void k() { f(\")\"); })CL\";\n";

    fn found(name: &str, text: &str) -> Vec<String> {
        let programs = programs(Path::new(name), &text.into());
        programs.iter().map(|text| text.to_string()).collect()
    }

    #[test]
    fn programs_keep_their_places_and_templates_are_left_out() {
        assert_eq!(found("a.py", PYTHON), ["\n\n       kernel void a() {}"]);
        let rust = format!("\n{}kernel void k() {{ \"s\"; }}", " ".repeat(19));
        assert_eq!(found("a.rs", RUST), [rust]);
        let cpp = format!("{}__kernel void k() {{ f(\")\"); }}", " ".repeat(14));
        assert_eq!(found("a.cpp", CPP), [cpp]);
    }

    #[test]
    fn only_a_file_of_nothing_but_strings_is_unwrapped() {
        let text = unwrapped(&"// C++\nR\"(\nint a;\n)\"\nR\"(int b;)\"\n".into());
        assert_eq!(text.as_deref(), Some("\n   \nint a;\n\n   int b;"));
        assert!(unwrapped(&CPP.into()).is_none());
    }

    #[test]
    fn fuzz_host_files() {
        crate::fuzzing::check(&[PYTHON, RUST, CPP], |text| {
            let text = Text::new(text);
            let programs = ["a.py", "a.rs", "a.cpp"].map(|name| programs(Path::new(name), &text));
            for program in programs.into_iter().flatten().chain(unwrapped(&text)) {
                assert!(program.line_count() <= text.line_count());
            }
        });
    }
}
