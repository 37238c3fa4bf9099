//! Reads what the real preprocessors print, back onto the lines of the source.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

pub(crate) use super::expansion::c_flags;
use super::expansion::{Expander, Place};
use super::format::Format;
use super::grammar::comments::Comments;
use super::grammar::directives::{self, Action, Block, Directive};
use super::grammar::lines::{Lines, line_marker};
use super::source::Source;
use super::stages::complete;
use super::statements::WrittenAt;
use crate::asm::Isa;
use crate::asm::expression::{self, Rules};
use crate::asm::program::{Origin, Program};
use crate::asm::text::{has_word, split_name, strip_prefix_in_any_case, unescaped};
use crate::config::Dialect;
use crate::source::{Line, Text};

/// This line follows the includer's text, when a fragment is expanded after it.
const END_OF_CONTEXT: &str = "kernel_lens_end_of_context";
const ENTER: &str = "[pragma lens enter ";
const LEAVE: &str = "[pragma lens leave ";

/// Gives the text of an includer above an include, to be read in front of the included fragment.
/// The conditions that are open there are taken to lead to the include, and are left out.
pub(crate) fn context_above(includer: &Text, include: Line) -> String {
    let mut kept: Vec<Cow<str>> = Vec::new();
    // For each open conditional, the places of its `#if` and of the line that opens its last branch.
    let mut open: Vec<(usize, usize)> = Vec::new();
    let mut lines = Lines::new(includer);
    while lines.has_more() && lines.next < include {
        let line = lines.advance_joined();
        let directive = line.trim_ascii_start().strip_prefix(['#', '%']);
        let (keyword, _) = split_name(directive.unwrap_or_default().trim_ascii_start());
        if keyword.starts_with("if") {
            open.push((kept.len(), kept.len()));
        } else if keyword == "endif" {
            open.pop();
        } else if let Some(last) = open
            .last_mut()
            .filter(|_| keyword == "else" || keyword.starts_with("elif"))
        {
            last.1 = kept.len();
        }
        kept.push(line);
    }
    for (first, last) in open.into_iter().rev() {
        kept.drain(first..=last);
    }
    format!("{}\n{END_OF_CONTEXT}\n", kept.join("\n"))
}

/// Gives the numbers that `equ` defines in the output of `nasm -E`.
pub(crate) fn nasm_constants(output: &str) -> FxHashMap<String, i64> {
    let mut constants = FxHashMap::default();
    for line in output
        .lines()
        .filter(|line| has_word(line, |word| word == "equ"))
    {
        let line = line.replacen(':', " ", 1);
        if let Some(directive) = directives::classify(line.trim_ascii(), Dialect::Nasm, Isa::X86) {
            as_assignment(&directive, &mut constants);
        }
    }
    constants
}

/// Reads the output of `clang -E`, whose line markers call the source `name`.
pub(crate) fn read_c(source: &Source, output: &str, name: &str) -> Program {
    let format = Format {
        has_c_preprocessor: false,
        ..source.format
    };
    let mut expander = Expander::new(source, format);
    let mut comments = Comments::new(source.format);
    let (mut line, mut is_in_source) = (Line::FIRST, true);
    let mut lines = output.lines();
    while let Some(text) = lines.next() {
        if text == END_OF_CONTEXT {
            expander.builder().forget_code();
            continue;
        }
        if let Some((named, file)) = line_marker(text) {
            let was_in_source = std::mem::replace(&mut is_in_source, file == name);
            let locations = &mut expander.builder().locations;
            let header = (!is_in_source).then(|| locations.named_file(&unescaped(file)));
            locations.written_at = header.map(|file| WrittenAt {
                file,
                line: named,
                counts_from: None,
            });
            if is_in_source {
                line = named;
            } else if was_in_source {
                // clang names the line of an include only when it comes back from it.
                let mut markers = lines.clone().filter_map(line_marker);
                let back = markers.find(|&(_, file)| file == name);
                line = back.map_or(line, |(after_include, _)| after_include.up(1));
            }
            continue;
        }
        let mut place = Place::at(source.text.trimmed_range(line.min(source.text.last_line())));
        place.line = place.line.filter(|_| is_in_source);
        expander.preprocessed_line(&comments.strip(text, false), place);
        if let Some(in_header) = &mut expander.builder().locations.written_at {
            in_header.line = in_header.line.next();
        }
        line = line.down(u32::from(is_in_source));
    }
    complete(expander.finish())
}

/// A NASM source with each line between two pragmas, which `nasm -E` passes on wherever that line
/// is expanded: nasm's own line markers name macro definitions in other files instead. Also gives
/// the source's line for each line of the result.
pub(crate) fn instrument_nasm(source: &Source) -> (String, Vec<Line>) {
    let (mut result, mut source_lines) = (String::new(), Vec::new());
    let mut comments = Comments::new(source.format);
    let mut constants = FxHashMap::default();
    let mut open_repeats = Vec::new();
    let mut lines = Lines::new(source.text);
    while lines.has_more() {
        let (number, text) = (lines.next, lines.advance_joined());
        let code = comments.strip(&text, false);
        let code = code.trim_ascii();
        let directive = directives::classify(code, Dialect::Nasm, Isa::X86);
        let (enters, leaves) = match directive.as_ref().map(|it| it.action) {
            Some(Action::Open(Block::Repeat)) => {
                open_repeats.push(number);
                (Some(number), None)
            }
            Some(Action::EndRepeat) => (None, open_repeats.pop()),
            _ if gives_no_code(code) => (None, None),
            _ => (Some(number), Some(number)),
        };
        let assignment = directive.and_then(|it| as_assignment(&it, &mut constants));
        let enters = enters.map(|line| format!("{ENTER}{line}]"));
        let leaves = leaves.map(|line| format!("{LEAVE}{line}]"));
        let code = Some(assignment.unwrap_or_else(|| code.into()));
        for line in [enters, code, leaves].into_iter().flatten() {
            result.extend([&line, "\n"]);
            source_lines.push(number);
        }
    }
    (result, source_lines)
}

/// `nasm -E` knows no constants, so a `%rep` or `%if` on one would fail unless it is a macro.
fn as_assignment(directive: &Directive, constants: &mut FxHashMap<String, i64>) -> Option<String> {
    let Directive { name, operands, .. } = *directive;
    if directive.action != Action::Set || name.starts_with('.') {
        return None;
    }
    let value =
        expression::evaluate(operands, Rules::Nasm, &|it| constants.get(it).copied()).ok()?;
    constants.insert(name.into(), value);
    Some(format!("%assign {name} {value}"))
}

/// `%1`, `%%loop` and `%[name]` may start a plain line.
fn gives_no_code(code: &str) -> bool {
    let is_directive = matches!(code.as_bytes(), [b'%', next, ..] if next.is_ascii_alphabetic());
    code.is_empty() || is_directive && strip_prefix_in_any_case(code, "%include").is_none()
}

/// Reads the output of `nasm -E` for an instrumented source.
pub(crate) fn read_nasm(source: &Source, output: &str) -> Program {
    let mut expander = Expander::new(source, source.format);
    let mut entered: Vec<(Line, Origin)> = Vec::new();
    for text in output.lines().map(str::trim_ascii) {
        let line_of = |pragma: &str| {
            let number = text.strip_prefix(pragma)?.strip_suffix(']')?.parse().ok()?;
            Line::from_number(number).filter(|&line| line <= source.text.last_line())
        };
        if text == END_OF_CONTEXT {
            expander.builder().forget_code();
        } else if let Some(line) = line_of(ENTER) {
            let origin = match entered.last() {
                Some(&(_, outer)) => expander.builder().enter_line(outer, line),
                None => Place::at(source.text.trimmed_range(line)).origin,
            };
            entered.push((line, origin));
        } else if let Some(line) = line_of(LEAVE) {
            // `%exitmacro` leaves a repeat without passing its end.
            while entered.pop().is_some_and(|(inner, _)| inner != line) {}
        } else if !text.starts_with("%line") {
            let origin = entered.last().map(|it| it.1).unwrap_or_default();
            expander.preprocessed_line(text, Place { origin, line: None });
        }
    }
    Program {
        needs_preprocessor: false,
        lacks_definitions: false,
        ..complete(expander.finish())
    }
}
