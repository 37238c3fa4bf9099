//! The messages of clang, GNU as, nasm and llvm-ml.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::invocation::SOURCE;
use crate::build::message::Message;
use crate::gpu::Location;
use crate::source::{Code, Line, Position, Severity};
use crate::toolchain::Output;

const MOST_MESSAGES: usize = 100;

/// How the tools say that an expansion has no end.
const LIMIT_PHRASES: [&str; 6] = [
    "exceeds limit",
    "exceeds the maximum",
    "nested too deeply",
    "interminable",
    "Too many open files",
    "too long",
];

struct LogLine<'a> {
    file: &'a str,
    line: Line,
    /// A note on the message before it has none.
    severity: Option<Severity>,
    text: &'a str,
}

/// `source_lines` gives the source's line for each line that the tool read, where they differ.
pub(super) fn messages(output: &Output, source_lines: Option<&[Line]>) -> Vec<Message> {
    let parsed = output.stderr.lines().filter_map(parse);
    let mut log: Vec<LogLine> = parsed.take(50 * MOST_MESSAGES).collect();
    for entry in log.iter_mut().filter(|it| it.file == SOURCE) {
        let mapped =
            source_lines.and_then(|lines| lines.get(entry.line.index() as usize).or(lines.last()));
        entry.line = mapped.copied().unwrap_or(entry.line);
    }
    let groups = log.chunk_by(|_, next| next.severity.is_none());
    let mut messages: Vec<Message> = groups.filter_map(message).collect();
    messages.sort_by_cached_key(|it| (it.severity, it.own_line(), it.text.clone()));
    messages.dedup();
    messages.truncate(MOST_MESSAGES);
    if !output.success
        && !messages
            .iter()
            .any(|it| it.is_error() || it.code == Code::Limit)
    {
        let said = output
            .stderr
            .lines()
            .rfind(|line| !line.trim_ascii().is_empty());
        let said = said.unwrap_or("the assembler failed without a message");
        messages.push(classified(Severity::Error, said));
    }
    messages
}

fn parse(line: &str) -> Option<LogLine<'_>> {
    static PATTERN: LazyLock<Regex> = LazyLock::new(|| {
        let kinds = "error|fatal error|fatal|panic|warning|note|info";
        Regex::new(&format!(
            r"^(.+?):(?:([0-9]+):(?:[0-9]+:)?)? +(?:((?i-u:{kinds})): |\.\.\. )(.*)"
        ))
        .expect("the pattern is valid")
    });
    let captures = PATTERN.captures(line)?;
    let kind = captures
        .get(3)
        .map(|kind| kind.as_str().to_ascii_lowercase());
    let file = captures.get(1)?.as_str();
    let number = match captures.get(2) {
        Some(number) => number.as_str().parse().ok()?,
        // nasm names no line for an error in a file that `-P` puts in front.
        None if file == SOURCE && kind.as_deref() == Some("error") => 1,
        None => return None,
    };
    Some(LogLine {
        file,
        line: Line::from_number(number).unwrap_or(Line::FIRST),
        severity: match kind.as_deref() {
            None | Some("note" | "info") => None,
            Some("warning") => Some(Severity::Warning),
            Some(_) => Some(Severity::Error),
        },
        text: captures.get(4)?.as_str(),
    })
}

/// A message and its notes. An error elsewhere stands at the invocation or include that leads to it.
fn message(group: &[LogLine]) -> Option<Message> {
    let first = &group[0];
    let severity = first.severity?;
    let in_source = group.iter().find(|it| it.file == SOURCE).map(|it| it.line);
    if in_source.is_none() && severity != Severity::Error {
        return None;
    }
    let message = classified(severity, first.text);
    if !Path::new(first.file).is_absolute() {
        return Some(message.on_line(in_source.unwrap_or(Line::FIRST)));
    }
    let location = Location {
        file: Some(first.file.into()),
        position: Position {
            line: first.line,
            column: 0,
        },
    };
    Some(Message {
        location: Some(location),
        included_at: in_source,
        ..message
    })
}

fn classified(severity: Severity, text: &str) -> Message {
    let text = &text[..text.floor_char_boundary(500)];
    if !LIMIT_PHRASES.iter().any(|phrase| text.contains(phrase)) {
        return Message::new(severity, Code::Compiler, text);
    }
    let text = format!(
        "Expansion ran past a limit: {text}. Look for a macro, repeat or include without end."
    );
    Message::new(Severity::Warning, Code::Limit, text)
}

/// What a preprocessor says that it needs and lacks.
pub(super) enum Undefined<'a> {
    /// nasm needs the value of this name.
    Symbol(&'a str),
    /// `nasm -E` needs the value of a name, and does not say which.
    Unnamed,
    /// A condition of C calls this macro.
    Function(&'a str),
    /// x86inc needs this macro, which it puts in front of the names of functions.
    SymbolPrefix(&'a str),
}

pub(super) fn undefined(message: &Message) -> Option<Undefined<'_>> {
    static WORDS: LazyLock<Regex> = LazyLock::new(|| {
        let nasm = r"^symbol `([A-Za-z_]\w*)' not defined";
        let clang = r"^function-like macro '(\w+)' is not defined";
        Regex::new(&format!("{nasm}|{clang}|(private_prefix) not defined"))
            .expect("the pattern is valid")
    });
    if message
        .text
        .contains("not supported in preprocess-only mode")
    {
        return Some(Undefined::Unnamed);
    }
    let found = WORDS.captures(&message.text)?;
    let name = |group| Some(found.get(group)?.as_str());
    (name(1).map(Undefined::Symbol))
        .or(name(2).map(Undefined::Function))
        .or(name(3).map(Undefined::SymbolPrefix))
}
