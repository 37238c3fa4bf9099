//! The text of markers, in the file's own syntax, and the lines that they go on.

use crate::analysis::assembly::CostedCode;

use crate::asm::markers::{BEGIN_VALUE, END_VALUE, MarkerStyle};
use crate::asm::reader::Format;
use crate::asm::text::{lowered, split_word};
use crate::asm::{Syntax, adapter_of};
use crate::config::Dialect;
use crate::source::{Line, Position, Range, Text, TextEdit};

pub(super) fn marker_lines(style: MarkerStyle, format: Format, begins: bool) -> Vec<String> {
    let comment = match (format.dialect, format.syntax) {
        (Dialect::Nasm | Dialect::Masm, _) | (Dialect::Apple, Syntax::Aarch64) => ";",
        (_, Syntax::Aarch64) => "//",
        _ => "#",
    };
    let (side, value) = if begins {
        ("BEGIN", BEGIN_VALUE)
    } else {
        ("END", END_VALUE)
    };
    match style {
        MarkerStyle::Osaca => vec![format!("{comment} OSACA-{side}")],
        MarkerStyle::LlvmMca => vec![format!("{comment} LLVM-MCA-{side}")],
        MarkerStyle::Bytes => {
            let marker = &adapter_of(format.isa()).marker;
            let register = marker.register;
            let load = match format.syntax {
                Syntax::Att => format!("movl ${value}, %{register}"),
                Syntax::Intel | Syntax::Nasm => format!("mov {register}, {value}"),
                Syntax::Aarch64 | Syntax::Amdgpu => format!("mov {register}, #{value}"),
            };

            let bytes: Vec<String> = marker.signature.iter().map(u8::to_string).collect();
            let directive = if format.is_gas() { ".byte" } else { "db" };
            vec![load, format!("{directive} {}", bytes.join(","))]
        }
    }
}

pub(super) struct Writer<'a> {
    lines: &'a Text,
    indent: &'a str,
}

impl<'a> Writer<'a> {
    /// Markers are indented as the instruction on `line` is.
    pub fn new(lines: &'a Text, line: Line) -> Writer<'a> {
        let line = lines.line(line);
        let indent = match &line[..line.len() - line.trim_ascii_start().len()] {
            "" => "\t",
            indent => indent,
        };
        Writer { lines, indent }
    }

    pub fn before(&self, start: Position, marker: &[String], report: &CostedCode) -> TextEdit {
        let line_end = self.lines.line_end();
        let text = self.joined(marker) + line_end;
        let ahead = self
            .lines
            .line(start.line)
            .get(..start.column as usize)
            .unwrap_or("");
        let is_listed = report.format.dialect == Dialect::Listing;
        if is_listed || ahead.trim_start_matches('\u{feff}').trim().is_empty() {
            let line = self.above_alignment(start.line, report);
            let has_mark = self.lines.line(line).starts_with('\u{feff}');
            let column = if has_mark {
                '\u{feff}'.len_utf8() as u32
            } else {
                0
            };
            insertion(Position { line, column }, text)
        } else {
            insertion(start, format!("{line_end}{text}"))
        }
    }

    pub fn after(&self, end: Position, marker: &[String], format: Format) -> TextEdit {
        let line = self.lines.line(end.line);
        let rest = line.get(end.column as usize..).unwrap_or("").trim_ascii();
        let text = self.lines.line_end().to_owned() + &self.joined(marker);
        let separates = format.is_gas()
            && !(format.dialect == Dialect::Apple && format.syntax == Syntax::Aarch64);
        let opens_comment = rest.rfind("/*") > rest.rfind("*/");
        if separates && rest.starts_with(';') && rest.len() > 1 || opens_comment {
            return insertion(end, text + self.lines.line_end());
        }
        let column = line.len() as u32;
        insertion(Position { column, ..end }, text)
    }

    /// A marker after an alignment directive would shift the loop off its boundary. Compilers put
    /// debug directives and local labels between the two.
    fn above_alignment(&self, label_line: Line, report: &CostedCode) -> Line {
        let starts_function = |line| {
            let mut labels = report
                .program
                .functions
                .iter()
                .map(|&it| report.program.label(it));
            labels.any(|label| label.origin.range.start.line == line)
        };
        let mut top = label_line;
        for line in label_line.above() {
            let (word, rest) = split_word(self.lines.line(line).trim_ascii());
            match lowered(word).trim_start_matches('.') {
                "align" | "p2align" | "balign" | "npad" => top = line,
                keyword if keyword == "loc" || keyword.starts_with("cfi_") => {}
                _ if is_blank_or_comment(word) => {}
                _ if word.ends_with(':') && is_blank_or_comment(rest) && !starts_function(line) => {
                }
                _ => break,
            }
        }
        top
    }

    fn joined(&self, marker: &[String]) -> String {
        let lines: Vec<String> = marker
            .iter()
            .map(|line| format!("{}{line}", self.indent))
            .collect();
        lines.join(self.lines.line_end())
    }
}

/// `#if` and its like are no comments.
fn is_blank_or_comment(text: &str) -> bool {
    let after_hash = text.strip_prefix('#');
    text.is_empty()
        || text.starts_with(';')
        || text.starts_with("//")
        || after_hash.is_some_and(|rest| !rest.starts_with(char::is_lowercase))
}

fn insertion(position: Position, text: String) -> TextEdit {
    TextEdit {
        range: Range::at(position),
        text,
    }
}
