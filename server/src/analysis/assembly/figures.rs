//! Puts figures on a program's instructions, loops and regions.

use std::ops::RangeInclusive;

use rustc_hash::FxHashSet;

use super::costs::{CostedLoop, Costs};
use super::regions::{self, Marked};
use super::{BodyLine, Function, Loop, LoopKind};
use crate::analysis::Caveat;
use crate::asm::flow::Flow;
use crate::asm::loops::{self, Cycle};
use crate::asm::program::Program;
use crate::source::Line;

/// A sentence on the assumed path names this many branches.
const NAMED_FORKS: usize = 4;

pub(super) fn functions(program: &Program) -> Vec<Function> {
    let starts = program
        .functions
        .iter()
        .map(|&it| program.label(it).position);
    let ends = starts.skip(1).chain([program.statements.len() as u32]);
    let function = |(&label, end): (&u32, u32)| {
        let first_line = program.label(label).origin.range.start.line;
        Function {
            name: program.label_name(label).into(),
            first_line,
            last_line: program
                .statement(end - 1)
                .origin
                .range
                .start
                .line
                .max(first_line),
        }
    };
    program.functions.iter().zip(ends).map(function).collect()
}

pub(super) struct Figures<'a> {
    pub program: &'a Program,
    pub costs: &'a mut Costs,
}

impl Figures<'_> {
    /// The innermost loops and the regions, or else the whole file.
    pub fn loops(&mut self, marked: &[Marked], lines: &[RangeInclusive<Line>]) -> Vec<Loop> {
        let program = self.program;
        let cycles = loops::innermost(program);
        let mut loops: Vec<Loop> = cycles.iter().map(|cycle| self.cycle(cycle)).collect();
        let chosen =
            (!lines.is_empty()).then(|| ("", regions::statements_on_lines(program, lines)));
        let marked = marked
            .iter()
            .map(|it| (it.name.as_str(), it.statements(program)));
        let mut listed: Option<FxHashSet<_>> = None;
        for (name, body) in marked.chain(chosen).filter(|(_, body)| !body.is_empty()) {
            let listed =
                listed.get_or_insert_with(|| loops.iter().map(|it| extent(&it.body)).collect());
            let is_contiguous = body[body.len() - 1] - body[0] + 1 == body.len();
            if !is_contiguous || listed.insert(extent(&body)) {
                let label = (!name.is_empty()).then(|| name.into());
                loops.push(self.straight(LoopKind::Region, label, body));
            }
        }
        if loops.is_empty() && !program.statements.is_empty() && lines.is_empty() {
            let body = (0..program.statements.len()).collect();
            loops.push(self.straight(LoopKind::File, None, body));
        }
        loops.sort_by_key(|it| it.first_line);
        loops
    }

    fn cycle(&mut self, cycle: &Cycle) -> Loop {
        let program = self.program;
        let origin = program.label(cycle.label).origin;
        let [lead_in, body] = [&cycle.lead_in, &cycle.path]
            .map(|it| Vec::from_iter(it.iter().map(|&index| index as usize)));
        let path = (!cycle.forks.is_empty()).then(|| describe_path(program, cycle));
        Loop {
            label: Some(program.label_name(cycle.label).into()),
            first_line: origin.range.start.line,
            body_line: program.frames_of(origin).next().map(BodyLine::of),
            ..self.entry(LoopKind::Loop, &lead_in, body, path)
        }
    }

    /// A region runs from its first instruction to its last, whatever its branches say.
    fn straight(&mut self, kind: LoopKind, label: Option<String>, body: Vec<usize>) -> Loop {
        let leaves = |&index: &usize| {
            let flow = self.program.statements[index].flow;
            !matches!(flow, Flow::Next | Flow::Call)
        };
        let has_branches = body[..body.len() - 1].iter().any(leaves);
        let path =
            has_branches.then(|| "Assumes that every instruction runs once, in order.".into());
        Loop {
            label,
            ..self.entry(kind, &[], body, path)
        }
    }

    fn entry(
        &mut self,
        kind: LoopKind,
        lead_in: &[usize],
        body: Vec<usize>,
        path: Option<String>,
    ) -> Loop {
        let program = self.program;
        let statements = || body.iter().map(|&index| &program.statements[index]);
        let CostedLoop {
            cost,
            unknown_instructions,
        } = self.costs.of_loop(lead_in, &body);
        let is_rough = program.needs_preprocessor || statements().any(|it| it.doubtful);
        let caveats = [
            (Caveat::UnknownInstruction, unknown_instructions > 0),
            (Caveat::Call, statements().any(|it| it.flow == Flow::Call)),
            (Caveat::Branches, path.is_some()),
            (
                Caveat::BorrowedModel,
                self.costs.core.borrowed_from.is_some(),
            ),
            (Caveat::Estimate, cost.estimated || is_rough),
        ];
        let (first, last) = extent(&body);
        let function = program.function_of(first as u32);
        Loop {
            kind,
            label: None,
            function: function.map(|it| program.label_name(program.functions[it]).into()),
            first_line: program.statements[first].origin.range.start.line,
            last_line: program.statements[last].origin.range.start.line,
            body_line: None,
            body,
            cost,
            unknown_instructions,
            caveats: caveats
                .into_iter()
                .filter(|it| it.1)
                .map(|it| it.0)
                .collect(),
            path,
        }
    }
}

fn extent(body: &[usize]) -> (usize, usize) {
    (body[0], body[body.len() - 1])
}

fn describe_path(program: &Program, cycle: &Cycle) -> String {
    let forks = cycle.forks.iter().take(NAMED_FORKS).map(|fork| {
        let statement = program.statement(fork.statement);
        let line = program.written_line(statement.origin);
        match (statement.flow, fork.taken) {
            (Flow::IndirectJump, _) => format!("the jump on line {line} takes its first case"),
            (_, true) => format!("the branch on line {line} is taken"),
            (_, false) => format!("the branch on line {line} is not taken"),
        }
    });
    let mut clauses: Vec<String> = forks.collect();
    clauses.dedup();
    if cycle.forks.len() > NAMED_FORKS {
        clauses.push("the others fall through where they can".into());
    }
    let share = match cycle.path.len() {
        length if length == cycle.size => format!("all {length}"),
        length => format!("{length} of the {}", cycle.size),
    };
    format!(
        "Assumes that {}: {share} instructions of the loop run.",
        clauses.join(", and ")
    )
}
