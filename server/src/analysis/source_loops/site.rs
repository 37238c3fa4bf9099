//! Which loop of the source a machine loop belongs to.
//!
//! Each instruction has a *trail*: the written loops and the lines of the user's file that it comes
//! through, from its function inwards through all inlined calls. A machine loop's *site* is the
//! start that the trails of its instructions share. One that ends in a line is a loop without a
//! keyword: a call of `std::accumulate`, an iterator, a macro, or a statement on whole arrays.

use super::outline::{LoopId, Outline};
use crate::asm::program::StatementId;
use crate::build::native::{Family, MachineCode, Remark};
use crate::source::Line;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Step {
    Loop(LoopId),
    Line(Line),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Site {
    /// It is without the suffix of a copy, such as `.constprop.0`, which differs between builds.
    pub symbol: String,
    /// It is never empty.
    pub steps: Vec<Step>,
    /// One call may bring in several loops of another file. This line there tells them apart.
    line_in_callee: Option<Line>,
}

struct Trail {
    steps: Vec<Step>,
    /// The loops in whose heads the instruction stands.
    heads: Vec<LoopId>,
}

impl Site {
    pub fn last(&self) -> Step {
        self.steps[self.steps.len() - 1]
    }

    /// Whether the two are one loop of the source, wherever it was inlined.
    pub fn is_same_loop(&self, other: &Site) -> bool {
        (self.last(), self.line_in_callee) == (other.last(), other.line_in_callee)
    }

    /// Gives the first and the last line of the loop.
    pub fn lines(&self, outline: &Outline) -> (Line, Line) {
        match self.last() {
            Step::Line(line) => (line, line),
            Step::Loop(id) => {
                let written = outline.loops[id];
                (written.line, written.range.end.line)
            }
        }
    }

    /// Gives the line of the outermost call, if the loop was inlined from another function.
    pub fn inlined_at(&self) -> Option<Line> {
        self.steps[..self.steps.len() - 1]
            .iter()
            .find_map(|step| match step {
                Step::Line(line) => Some(*line),
                Step::Loop(_) => None,
            })
    }

    /// Whether a remark is about a loop around this one.
    pub fn is_inside(&self, remark: &Remark, outline: &Outline) -> bool {
        let about = outline.around(remark.position).next_back().map(Step::Loop);
        let outer = &self.steps[..self.steps.len() - 1];
        remark.file.is_none() && about.is_some_and(|it| outer.contains(&it))
    }

    /// Whether a remark is about this loop. One in a library is told by the loop's instructions.
    pub fn is_subject_of(
        &self,
        remark: &Remark,
        outline: &Outline,
        code: &MachineCode,
        body: &[StatementId],
    ) -> bool {
        let program = &code.program;
        match (&remark.file, self.last()) {
            (None, Step::Line(line)) => remark.position.line == line,
            (None, Step::Loop(id)) => outline.around(remark.position).next_back() == Some(id),
            (Some(file), _) => (body.iter().flat_map(|&it| program.inline_stack(it))).any(|it| {
                it.line == remark.position.line && program.source_map.path(it).ends_with(file)
            }),
        }
    }
}

/// Gives the sites that a machine loop may belong to, the likeliest first. There is none for a
/// loop of another file. `body` ends with the closing branch.
pub(super) fn candidates(code: &MachineCode, outline: &Outline, body: &[StatementId]) -> Vec<Site> {
    let mut trails: Vec<Trail> = body.iter().map(|&it| trail(code, outline, it)).collect();
    trails.retain(|it| !it.steps.is_empty());
    let located = body
        .iter()
        .filter(|&&it| code.program.statement(it).location.is_some());
    let Some(closing) = trails
        .last()
        .filter(|_| 3 * trails.len() >= located.count())
    else {
        return Vec::new();
    };
    // gcc gives no line to the step of a loop that OpenMP shares out among threads.
    let is_stepped_by_openmp = |id: LoopId| {
        outline.loops[id].is_openmp
            && outline.is_innermost(id)
            && body
                .iter()
                .any(|&it| code.program.inline_stack(it).count() == 1)
    };
    let has_head = |step: &Step| match step {
        Step::Loop(id) => {
            is_stepped_by_openmp(*id) || trails.iter().any(|it| it.heads.contains(id))
        }
        Step::Line(_) => false,
    };
    let is_certain = |start: &[Step]| match start {
        [.., last @ Step::Loop(_)] => has_head(last),
        // A few moves may have come from elsewhere, but not the step of a loop around the line.
        _ => {
            let sharing = trails
                .iter()
                .filter(|it| it.steps.starts_with(start))
                .count();
            10 * sharing >= 9 * trails.len() && !start.iter().any(has_head)
        }
    };
    let mut starts: Vec<&[Step]> = (1..=closing.steps.len())
        .map(|it| &closing.steps[..it])
        .collect();
    starts.sort_by_cached_key(|start| {
        let depth = start.len() as isize;
        match (is_certain(start), start.last()) {
            (true, _) => (0, -depth),
            (false, Some(Step::Loop(_))) => (1, -depth),
            (false, _) => (2, depth),
        }
    });
    let symbol = without_copy_suffix(code.symbol_of(body[0]));
    // gcc gives the copies of one loop branches on different lines.
    let last = body
        .iter()
        .rfind(|&&it| code.own_places(it).next().is_some());
    let branch = last.filter(|_| code.family != Family::Gcc);
    let line_in_callee = branch.and_then(|&it| code.line_in_callee(it));
    let site = |steps: &[Step]| Site {
        symbol: symbol.into(),
        line_in_callee: line_in_callee.filter(|_| matches!(steps, [.., Step::Line(_)])),
        steps: steps.into(),
    };
    starts.into_iter().map(site).collect()
}

/// Rust's symbols have dots of their own, and end in a hash that depends on the flags.
fn without_copy_suffix(symbol: &str) -> &str {
    match symbol
        .rfind("17h")
        .filter(|at| symbol.len() >= at + 20 && symbol.starts_with("_ZN"))
    {
        Some(hash) => &symbol[..hash],
        None => symbol.split('.').next().unwrap_or(symbol),
    }
}

fn trail(code: &MachineCode, outline: &Outline, statement: StatementId) -> Trail {
    let (mut steps, mut heads) = (Vec::new(), Vec::new());
    for position in Vec::from_iter(code.own_places(statement)).into_iter().rev() {
        // The body of a lambda stands inside the same loops as its call.
        for step in outline.around(position).map(Step::Loop) {
            if !steps.contains(&step) {
                steps.push(step);
            }
        }
        let line = Step::Line(position.line);
        match outline.around(position).next_back() {
            Some(id) if outline.is_in_head(id, position) => heads.push(id),
            _ if steps.last() == Some(&line) => {}
            _ => steps.push(line),
        }
    }
    Trail { steps, heads }
}
