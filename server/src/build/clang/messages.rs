//! Clang's errors and warnings, read from its log.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::locations::Locator;
use crate::build::message::Message;
use crate::source::{Code, Line, Position, Range, Severity};

/// More than anyone reads, and few enough to show at once.
const MOST_MESSAGES: usize = 200;
const MOST_NOTES: usize = 10;
const MOST_TEXT_BYTES: usize = 2000;

static MESSAGE: LazyLock<Regex> = LazyLock::new(|| {
    let place = r"(?<file>.+?):(?<line>[0-9]+):(?<column>[0-9]+):(?<ranges>[{][-{}:0-9]+:)?";
    let kind = "(?<kind>fatal error|error|warning|note|remark)";
    Regex::new(&format!("^(?:{place} |[^ :]+: )??{kind}: (?<text>.*)$")).expect("a valid pattern")
});

pub(in crate::build) fn parse(log: &str, locator: &Locator) -> Vec<Message> {
    let mut messages: Vec<Message> = Vec::new();
    // Clang prints the chain of includes only when it differs from the last message's.
    let mut include_lines = HashMap::new();
    let mut include_line = None;
    let mut takes_notes = false;
    let telling =
        |line: &&str| !line.contains(": remark: ") && !line.contains("too many errors emitted");
    for line in log.lines().filter(telling) {
        if let Some(place) = line.strip_prefix("In file included from ") {
            include_line = include_line.or(line_in_program(place, locator));
            continue;
        }
        let Some(found) = MESSAGE.captures(line) else {
            continue;
        };
        let mut message = message(&found, locator);
        if let Some(file) = message.location.as_ref().and_then(|at| at.file.clone()) {
            let known = include_lines.entry(file).or_insert(None);
            *known = include_line.or(*known);
            message.included_at = *known;
        }
        include_line = None;
        if message.severity != Severity::Info {
            takes_notes = messages.len() < MOST_MESSAGES || message.severity == Severity::Error;
            takes_notes &= messages.len() < 2 * MOST_MESSAGES;
            messages.extend(takes_notes.then_some(message));
        } else if let Some(last) = messages.last_mut()
            && takes_notes
            && last.notes.len() < MOST_NOTES
        {
            last.notes.push(message);
        }
    }
    messages
}

fn line_in_program(place: &str, locator: &Locator) -> Option<Line> {
    let (file, line) = place.strip_suffix(':')?.rsplit_once(':')?;
    let location = locator.location(file, line.parse().ok()?, 0)?;
    location.file.is_none().then_some(location.position.line)
}

fn message(found: &Captures, locator: &Locator) -> Message {
    let severity = match &found["kind"] {
        "warning" => Severity::Warning,
        "note" | "remark" => Severity::Info,
        _ => Severity::Error,
    };
    let text = &found["text"];
    let text = &text[..text.floor_char_boundary(MOST_TEXT_BYTES)];
    let number = |name| found.name(name)?.as_str().parse().ok();
    let location = (found.name("file"))
        .filter(|file| !file.as_str().starts_with('<'))
        .and_then(|file| locator.location(file.as_str(), number("line")?, number("column")?));
    let range = location
        .as_ref()
        .and_then(|location| marked_range(found.name("ranges")?.as_str(), location.position));
    Message {
        location,
        range,
        ..Message::new(severity, Code::Compiler, text)
    }
}

/// The ranges `{3:5-3:9}{3:12-3:14}` as one, with the caret in it.
fn marked_range(ranges: &str, caret: Position) -> Option<Range> {
    let position = |text: &str| {
        let (line, column) = text.split_once(':')?;
        Some(Position {
            line: Line::from_number(line.parse().ok()?)?,
            column: column.parse::<u32>().ok()?.checked_sub(1)?,
        })
    };
    let ends = || ranges.split(['{', '}', '-']).filter_map(position);
    Some(Range {
        start: ends().min()?.min(caret),
        end: ends().max()?.max(caret),
    })
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;
    use crate::project::Language;

    fn read(log: &str) -> Vec<Message> {
        parse(log, &Locator::new(Path::new("/k.cl"), Language::OpenCl))
    }

    #[test]
    fn every_message_in_a_header_knows_its_include() {
        let messages = read(
            "In file included from /k.cl:2:\nIn file included from /a.h:9:\n\
             /b.h:2:18:{2:19-2:20}: warning: one\n/b.h:4:1: error: two\n/k.cl:7:1: note: here\n\
             clang: error: no place\n<command line>:1:9: error: bad define\n2 errors generated.",
        );
        let seen: Vec<_> = (messages.iter())
            .map(|message| (&*message.text, message.included_at, message.notes.len()))
            .collect();
        let expected = [
            ("one", Line::from_number(2), 0),
            ("two", Line::from_number(2), 1),
            ("no place", None, 0),
            ("bad define", None, 0),
        ];
        assert_eq!(seen, expected);
        assert_eq!(
            messages[0].range,
            Some(Range::in_line(Line::from_index(1), 17, 19))
        );
        assert_eq!(messages[3].location, None);
    }

    #[test]
    fn a_flood_of_warnings_does_not_hide_the_error() {
        let messages = read(&("/k.cl:1:1: warning: w\n".repeat(1000) + "/k.cl:2:1: error: e"));
        assert_eq!(messages.len(), MOST_MESSAGES + 1);
        assert_eq!(messages[MOST_MESSAGES].text, "e");
    }
}
