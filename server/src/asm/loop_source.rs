//! Finds the source lines of a machine loop, through inlining.
//!
//! A loop's instructions come from many functions: its own, the helpers that it calls, and the
//! library's iterators. Its lines are those of the function that the loop is written in.

use std::path::Path;

use super::program::{Program, StatementId};
use super::source_map::{FileId, Location, LocationId};
use crate::source::Line;

/// These parts of a path mark the standard libraries of C, C++ and Rust.
const LIBRARY_FOLDERS: [&str; 6] = [
    "/rustc/",
    "/rustlib/",
    "/usr/include/",
    "/include/c++/",
    "/lib/gcc/",
    "/lib/clang/",
];

pub(crate) struct LoopSource {
    pub file: FileId,
    /// A line for each statement of the body. One that has none takes that of a neighbour.
    pub lines: Vec<Line>,
}

/// One inlined copy of a function, or the function that all are inlined into.
type Instance = (FileId, Option<LocationId>);

/// `body` ends with the loop's closing branch. There is no result without a source map.
pub(crate) fn of_loop(program: &Program, body: &[StatementId]) -> Option<LoopSource> {
    let instance = |location: &Location| (location.file, location.inlined_at);
    let line_in = |wanted: Instance, statement| {
        let mut stack = program.inline_stack(statement);
        Some(stack.find(|it| instance(it) == wanted)?.line)
    };
    let located = || {
        body.iter()
            .copied()
            .filter(|&it| program.statement(it).location.is_some())
    };
    let count = located().count();
    let holds_most =
        |&wanted: &Instance| 2 * located().filter_map(|it| line_in(wanted, it)).count() > count;
    let around_branch: Vec<Instance> = program
        .inline_stack(located().next_back()?)
        .map(instance)
        .collect();
    let mut holders = around_branch.iter().copied().filter(holds_most);
    let of_user = holders
        .clone()
        .find(|&(file, _)| !is_library(&program.source_map.files[file]));
    let chosen = of_user
        .or_else(|| holders.next())
        .or(around_branch.last().copied())?;
    let mut line = body.iter().find_map(|&it| line_in(chosen, it))?;
    let lines = body.iter().map(|&statement| {
        line = line_in(chosen, statement).unwrap_or(line);
        line
    });
    Some(LoopSource {
        file: chosen.0,
        lines: lines.collect(),
    })
}

fn is_library(path: &Path) -> bool {
    let path = path.to_string_lossy().replace('\\', "/");
    LIBRARY_FOLDERS.iter().any(|folder| path.contains(folder))
}
