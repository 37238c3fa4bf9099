//! Where a build's kernels stand in the text that was compiled.

use std::collections::{BTreeMap, HashMap};
use std::ops::RangeInclusive;

use crate::build::Build;
use crate::build::Program;
use crate::gpu::{CompiledKernel, Listing, Location, base_name, demangle};
use crate::project::{Launch, launch_of};
use crate::source::c::Source;
use crate::source::{Line, Position, Range};

/// How far a kernel's name may stand before its first instruction.
const MOST_HEAD_TOKENS: usize = 1000;

pub(super) struct Placed {
    pub kernel: CompiledKernel,
    pub name: String,
    pub range: Range,
    pub last_line: Line,
    pub launch: Launch,
    /// By line.
    pub instructions: BTreeMap<Line, u32>,
}

/// In file order. Kernels of preludes belong to other files, and are left out.
pub(super) fn kernels(build: &Build, source: &Source, program: &Program) -> Vec<Placed> {
    let includer = program
        .recipe
        .includer
        .as_deref()
        .and_then(|path| program.included.files.get(path));
    let includer = includer.map(|file| Source::new(file.code().clone()));
    let launch = |name: &str| match (launch_of(name, source, program.settings()), &includer) {
        (own, Some(includer)) if own == Launch::default() => {
            launch_of(name, includer, program.settings())
        }
        (own, _) => own,
    };
    let place = |kernel: &CompiledKernel| {
        let name = demangle(&kernel.symbol);
        let (range, last_line) = match &kernel.location {
            Some(Location {
                file: Some(file), ..
            }) => {
                let line = program.included.lines.line_of(file)?;
                (source.whole_line(line), line)
            }
            Some(location) => definition_at(source, base_name(&name), location.position),
            None if includer.is_some() && source.function_named(base_name(&name)).is_none() => {
                return None;
            }
            None => definition_of(source, base_name(&name)),
        };
        Some(Placed {
            instructions: instructions(&build.listings, kernel, range.start.line..=last_line),
            kernel: kernel.clone(),
            launch: launch(&name),
            name,
            range,
            last_line,
        })
    };
    let mut kernels: Vec<_> = build.kernels.iter().flatten().filter_map(place).collect();
    kernels.sort_by_key(|placed| placed.range.start);
    kernels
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
    let range = head.map_or_else(|| source.token_at(position), |at| source.tokens[at].range());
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
    let range = longest.map_or_else(
        || source.whole_line(Line::FIRST),
        |index| source.tokens[index].range(),
    );
    (range, range.start.line)
}

/// Without optimisation a kernel's own lines are in a function that it calls.
pub(super) fn instructions(
    listings: &HashMap<String, Listing>,
    kernel: &CompiledKernel,
    own: RangeInclusive<Line>,
) -> BTreeMap<Line, u32> {
    let mut counts = BTreeMap::new();
    let symbols = std::iter::once(&kernel.symbol).chain(&kernel.callees);
    let listings = symbols.filter_map(|symbol| listings.get(symbol));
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
