//! The messages of clang, GNU as, nasm and llvm-ml, as diagnostics on the source's lines.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::input::{Input, SOURCE};
use crate::asm::reader::includes;
use crate::source::{Code, Diagnostic, Line, Note, Range, Severity, Text};
use crate::toolchain::Output;

const MAX_DIAGNOSTICS: usize = 100;

struct Message<'a> {
    file: &'a str,

    line: Line,
    /// `None` for a note on the message before it.
    severity: Option<Severity>,
    text: &'a str,
}

/// `source_lines` gives the source's line for each line that the tool read, where they differ.
pub(super) fn diagnostics(
    output: &Output,
    input: &Input,
    source_lines: Option<&[Line]>,
) -> Vec<Diagnostic> {
    let lines = &input.text;
    let mut messages: Vec<Message> = output
        .stderr
        .lines()
        .filter_map(parse)
        .take(50 * MAX_DIAGNOSTICS)
        .collect();
    for message in messages.iter_mut().filter(|it| it.file == SOURCE) {
        let mapped = source_lines
            .and_then(|lines| lines.get(message.line.index() as usize).or(lines.last()));
        message.line = mapped
            .copied()
            .unwrap_or(message.line)
            .min(lines.last_line());
    }
    let groups = messages.chunk_by(|_, next| next.severity.is_none());
    let mut diagnostics: Vec<Diagnostic> = groups
        .filter_map(|it| diagnostic(it, input, lines))
        .collect();
    diagnostics
        .sort_by(|a, b| (a.severity, a.range, &a.message).cmp(&(b.severity, b.range, &b.message)));
    diagnostics.dedup();
    diagnostics.truncate(MAX_DIAGNOSTICS);
    let is_explained = |it: &Diagnostic| it.severity == Severity::Error || it.code == Code::Limit;
    if !output.success && !diagnostics.iter().any(is_explained) {
        let said = output
            .stderr
            .lines()
            .rfind(|line| !line.trim_ascii().is_empty());
        let said = said.unwrap_or("the assembler failed without a message");
        diagnostics.push(explained(
            lines.trimmed_range(Line::FIRST),
            Severity::Error,
            said,
        ));
    }
    diagnostics
}

fn parse(line: &str) -> Option<Message<'_>> {
    static PATTERN: LazyLock<Regex> = LazyLock::new(|| {
        let kinds = "error|fatal error|fatal|panic|warning|note|info";
        Regex::new(&format!(
            r"^(.+?):([0-9]+):(?:[0-9]+:)? +(?:((?i-u:{kinds})): |\.\.\. )(.*)"
        ))
        .expect("the pattern is valid")
    });
    let captures = PATTERN.captures(line)?;
    let kind = captures
        .get(3)
        .map(|kind| kind.as_str().to_ascii_lowercase());
    Some(Message {
        file: captures.get(1)?.as_str(),
        line: Line::from_number(captures[2].parse().ok()?).unwrap_or(Line::FIRST),
        severity: match kind.as_deref() {
            None | Some("note" | "info") => None,
            Some("warning") => Some(Severity::Warning),
            Some(_) => Some(Severity::Error),
        },
        text: captures.get(4)?.as_str(),
    })
}

/// A message and its notes. An error elsewhere stands at the invocation or include that leads to it.
fn diagnostic(group: &[Message], input: &Input, lines: &Text) -> Option<Diagnostic> {
    let message = &group[0];
    let severity = message.severity?;
    let in_source = group.iter().find(|it| it.file == SOURCE).map(|it| it.line);
    if in_source.is_none() && severity != Severity::Error {
        return None;
    }
    let name = Path::new(message.file).file_name();
    let include = input
        .included
        .files
        .iter()
        .find(|it| it.path.file_name() == name);
    let line = in_source
        .or(include.map(|it| it.line))
        .unwrap_or(Line::FIRST);
    let mut diagnostic = explained(lines.trimmed_range(line), severity, message.text);
    if let Some(include) = include {
        let name = include.path.file_name().unwrap_or_default().display();
        diagnostic.message = format!("{name}:{}: {}", message.line, diagnostic.message);
        diagnostic.notes.push(Note {
            path: Some(include.path.clone()),
            range: Range::in_line(message.line, 0, 0),
            message: message.text.into(),
        });
    }
    Some(diagnostic)
}

fn explained(range: Range, severity: Severity, text: &str) -> Diagnostic {
    let text = &text[..text.floor_char_boundary(500)];
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| text.contains(phrase));
    if says(&[
        "exceeds limit",
        "exceeds the maximum",
        "nested too deeply",
        "interminable",
        "Too many open files",
        "too long",
    ]) {
        let message = format!(
            "Expansion ran past a limit: {text}. Look for a macro, repeat or include without end."
        );
        Diagnostic::new(range, Severity::Warning, Code::Limit, message)
    } else if says(&["file not found", "unable to open include file"]) {
        Diagnostic::new(
            range,
            severity,
            Code::Compiler,
            format!("{text}. {}", includes::ADVICE),
        )
    } else {
        Diagnostic::new(range, severity, Code::Compiler, text)
    }
}
