//! Where a build's kernels and messages stand in the text that was compiled.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use super::input::Input;
use crate::build::normal;
use crate::gpu::{Build, CompiledKernel, Location, Message, demangle};
use crate::source::c::Source;
use crate::source::{Diagnostic, Line, Note, Position, Range};

/// How far a kernel's name may stand before its first instruction.
const MOST_HEAD_TOKENS: usize = 1000;

pub(super) struct Placed {
    pub kernel: CompiledKernel,
    pub name: String,
    pub range: Range,
    pub last_line: Line,
    /// By line.
    pub instructions: BTreeMap<Line, u32>,
}

/// In file order. Kernels of preludes belong to other files, and are left out.
pub(super) fn kernels(build: &Build, input: &Input) -> Vec<Placed> {
    let source = &input.source;
    let place = |kernel: &CompiledKernel| {
        let name = demangle(&kernel.symbol);
        let (range, last_line) = match &kernel.location {
            Some(Location {
                file: Some(file), ..
            }) => {
                let line = input.included.line_of(file)?;
                (source.whole_line(line), line)
            }
            Some(location) => definition_at(source, base_name(&name), location.position),
            None => definition_of(source, base_name(&name)),
        };
        Some(Placed {
            instructions: instructions(build, kernel, range.start.line..=last_line),
            kernel: kernel.clone(),
            name,
            range,
            last_line,
        })
    };
    let mut kernels: Vec<_> = build.kernels.iter().flatten().filter_map(place).collect();
    kernels.sort_by_key(|placed| placed.range.start);
    kernels
}

/// `scale` of `blas::scale<float, 4>`.
pub(super) fn base_name(name: &str) -> &str {
    let plain = name.split('<').next().unwrap_or(name);
    plain.rsplit("::").next().unwrap_or(plain)
}

/// The name and the last line of the definition around a position.
fn definition_at(source: &Source, name: &str, position: Position) -> (Range, Line) {
    let at = source.token_from(position);
    let is_name = |&index: &usize| source.word(index) == name && !source.tokens[index].in_directive;
    let named = source
        .functions_on(position.line)
        .find_map(|function| Some(((function.first..function.open).rfind(is_name)?, function)));
    let around = || {
        let mut functions = source.functions_on(position.line);
        let function = functions.find(|function| (function.name..=function.close).contains(&at))?;
        Some((function.name, function))
    };
    if let Some((index, function)) = named.or_else(around) {
        return (
            source.tokens[index].range(),
            source.tokens[function.close].line,
        );
    }
    // Conditionals may have hidden the definition from the outline. Otherwise a macro made it.
    let body = Some(at).filter(|&at| matches!(source.word(at), "{" | "}"));
    let head = body.and_then(|at| (at.saturating_sub(MOST_HEAD_TOKENS)..at).rfind(is_name));
    let range = head.map_or_else(
        || token_at(source, position),
        |at| source.tokens[at].range(),
    );
    (range, position.line)
}

/// For a compiler that tells no place: a definition of this name, else the longest part of the
/// name among the arguments of macros.
fn definition_of(source: &Source, name: &str) -> (Range, Line) {
    if let Some(function) = source.function_named(name) {
        let last_line = source.tokens[function.close].line;
        return (source.tokens[function.name].range(), last_line);
    }
    let is_part = |&index: &usize| {
        let token = &source.tokens[index];
        let is_outside = || source.functions_on(token.line).next().is_none();
        !token.in_directive && name.contains(source.word(index)) && is_outside()
    };
    let parts = (0..source.tokens.len()).rev().filter(is_part);
    let longest = parts.max_by_key(|&index| source.word(index).len());
    let range = longest.map_or_else(|| file_start(source), |index| source.tokens[index].range());
    (range, range.start.line)
}

/// Without optimisation a kernel's own lines are in a function that it calls.
fn instructions(
    build: &Build,
    kernel: &CompiledKernel,
    own: RangeInclusive<Line>,
) -> BTreeMap<Line, u32> {
    let mut counts = BTreeMap::new();
    let symbols = std::iter::once(&kernel.symbol).chain(&kernel.callees);
    let listings = symbols.filter_map(|symbol| build.listings.get(symbol));
    for row in listings.flat_map(|listing| &listing.rows) {
        if let Some(line) = row
            .line
            .filter(|line| row.class.is_some() && own.contains(line))
        {
            *counts.entry(line).or_default() += 1;
        }
    }
    counts
}

/// A message about a header stands at its include, with a note that leads there.
pub(super) fn diagnostic(message: &Message, input: &Input) -> Diagnostic {
    let source = &input.source;
    let own = note(message, source);
    let mut notes: Vec<Note> = message
        .notes
        .iter()
        .filter_map(|inner| note(inner, source))
        .collect();
    let (range, text) = match own {
        Some(Note {
            path: None, range, ..
        }) => (range, message.text.clone()),
        Some(own) => {
            let path = own.path.as_deref().unwrap_or(&input.path);
            let line = message.included_at.or_else(|| input.included.line_of(path));
            let name = path.file_name().unwrap_or_default().display();
            let text = format!("{name}:{}: {}", own.range.start.line, message.text);
            notes.insert(0, own);
            (
                line.map_or_else(|| file_start(source), |line| source.whole_line(line)),
                text,
            )
        }
        None => (named_in(&message.text, source), message.text.clone()),
    };
    Diagnostic {
        notes,
        remedy: message.remedy,
        ..Diagnostic::new(range, message.severity, message.code, text)
    }
}

/// For a message with no place: the function whose symbol it quotes, as those of ptxas do.
fn named_in(text: &str, source: &Source) -> Range {
    let mut quoted = text.split('\'').skip(1).step_by(2).map(demangle);
    let function = quoted.find_map(|name| source.function_named(base_name(&name)));
    function.map_or_else(
        || file_start(source),
        |function| source.tokens[function.name].range(),
    )
}

fn note(message: &Message, source: &Source) -> Option<Note> {
    let location = message.location.as_ref()?;
    let range = match location.file {
        Some(_) => message.range.unwrap_or(Range::at(location.position)),
        None => {
            let token = token_at(source, location.position);
            message.range.map_or(token, |marked| Range {
                start: marked.start,
                end: marked.end.max(token.end),
            })
        }
    };
    Some(Note {
        path: location.file.as_deref().map(normal),
        range,
        message: message.text.clone(),
    })
}

/// The token at a position, or the one that it follows, as a missing semicolon's does.
fn token_at(source: &Source, position: Position) -> Range {
    let at = source.token_from(position);
    let range = |index: usize| source.tokens.get(index).map(|token| token.range());
    let here = range(at).filter(|range| range.start.line == position.line);
    let before = || range(at.checked_sub(1)?).filter(|range| range.end == position);
    here.or_else(before).unwrap_or(Range::at(position))
}

/// Where a finding about the whole file stands.
pub(super) fn file_start(source: &Source) -> Range {
    source.whole_line(Line::FIRST)
}
