//! The units of an assembly file: the file itself, its functions, and its loops and regions.

use std::ops::RangeInclusive;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::code::{BodyLine, CostedCode};
use super::costs::{CostedLoop, Costs};
use super::regions;
use crate::analysis::{LoopCycles, Unit, UnitKind};
use crate::asm::flow::Flow;
use crate::asm::loops::{self, Cycle};
use crate::asm::program::{Program, StatementId};
use crate::source::{AssumedPath, Doubt, Line, Text, Turn};

pub(super) struct UnitBuilder<'a> {
    pub code: &'a Arc<CostedCode>,
    pub text: &'a Text,
    pub costs: &'a mut Costs,
}

impl UnitBuilder<'_> {
    /// `lines` are to be analysed together, as one more region.
    pub fn all(&mut self, lines: &[RangeInclusive<Line>]) -> Vec<Unit> {
        let mut units = self.loops_and_regions(lines);
        let count = self.code.instructions.len();
        let mut file = match units.is_empty() && count > 0 && lines.is_empty() {
            true => self.straight(UnitKind::File, (0..count).collect()),
            false => self.spanning(UnitKind::File, Line::FIRST, self.text.last_line()),
        };
        file.written = Some(self.code.clone());
        // Only an editor's outline needs the functions, and they take as much memory as the loops.
        let count = match self.costs.keeps_details {
            true => self.code.program.functions.len(),
            false => 0,
        };
        units.reserve_exact(1 + count);
        units.splice(..0, [file].into_iter().chain(self.functions().take(count)));
        units
    }

    /// Gives the unit that holds the instructions, and then the loops.
    pub fn of_excerpt(&mut self) -> Vec<Unit> {
        let file = Unit {
            written: Some(self.code.clone()),
            ..self.spanning(UnitKind::File, Line::FIRST, self.text.last_line())
        };
        [file]
            .into_iter()
            .chain(self.loops_and_regions(&[]))
            .collect()
    }

    fn spanning(&self, kind: UnitKind, first_line: Line, last_line: Line) -> Unit {
        Unit {
            kind,
            range: self.text.trimmed_range(first_line),
            last_line,
            target: self.code.core.name.into(),
            freshness: self.code.freshness,
            ..Unit::default()
        }
    }

    fn functions(&self) -> impl Iterator<Item = Unit> {
        let program = &*self.code.program;
        let starts = (program.functions.iter()).map(|&it| program.label(it).position);
        let ends = starts.skip(1).chain([program.statements.next_idx()]);
        (program.functions.iter().zip(ends)).map(move |(&label, end)| {
            let first_line = program.label(label).origin.range.start.line;
            let last_line = program.statement(end - 1).origin.range.start.line;
            Unit {
                name: program.label_name(label).into(),
                ..self.spanning(UnitKind::Function, first_line, last_line.max(first_line))
            }
        })
    }

    fn loops_and_regions(&mut self, lines: &[RangeInclusive<Line>]) -> Vec<Unit> {
        let code = self.code;
        let program = &*code.program;
        let cycles = loops::innermost(program);
        self.costs.prepare(cycles.iter().map(lead_in_and_body));
        let mut loops: Vec<Unit> = cycles.iter().map(|cycle| self.cycle(cycle)).collect();
        let chosen =
            (!lines.is_empty()).then(|| ("", regions::statements_on_lines(program, lines)));
        let marked = (code.marked.iter()).map(|it| (it.name.as_str(), it.statements(program)));
        // A region that is just a loop, or just another region, is listed once.
        let mut listed: Option<FxHashSet<_>> = None;
        for (name, body) in marked.chain(chosen).filter(|(_, body)| !body.is_empty()) {
            let listed = listed.get_or_insert_with(|| {
                let costed = loops.iter().flat_map(|unit| &unit.cycles);
                costed.map(|cycles| extent(&cycles.body)).collect()
            });
            let is_contiguous = body[body.len() - 1] - body[0] + 1 == body.len();
            if !is_contiguous || listed.insert(extent(&body)) {
                loops.push(Unit {
                    name: name.into(),
                    ..self.straight(UnitKind::Region, body)
                });
            }
        }
        loops.sort_by_cached_key(Unit::first_line);
        loops
    }

    pub fn cycle(&mut self, cycle: &Cycle) -> Unit {
        let program = &*self.code.program;
        let origin = program.label(cycle.label).origin;
        let [lead_in, body] = lead_in_and_body(cycle);
        let path = (!cycle.forks.is_empty()).then(|| assumed_path(program, cycle));
        let mut unit = self.costed(UnitKind::Loop, &lead_in, body, path);
        unit.name = program.label_name(cycle.label).into();
        unit.range = self.text.trimmed_range(origin.range.start.line);
        if let Some(cycles) = &mut unit.cycles {
            cycles.body_line = program.frames_of(origin).next().map(BodyLine::of);
        }
        unit
    }

    /// A region runs from its first instruction to its last, whatever its branches say.
    fn straight(&mut self, kind: UnitKind, body: Vec<usize>) -> Unit {
        let leaves = |&index: &usize| {
            let flow = self.code.program.statements[index].flow;
            !matches!(flow, Flow::Next | Flow::Call)
        };
        let has_branches = body[..body.len() - 1].iter().any(leaves);
        let path = has_branches.then_some(AssumedPath::Straight);
        self.costed(kind, &[], body, path)
    }

    fn costed(
        &mut self,
        kind: UnitKind,
        lead_in: &[usize],
        body: Vec<usize>,
        path: Option<AssumedPath>,
    ) -> Unit {
        let program = &*self.code.program;
        let CostedLoop {
            cost,
            advice,
            unknown_instructions: unknown,
        } = self.costs.of_loop(lead_in, &body);
        let mut doubts = doubts_on_code(program, body.iter().copied(), unknown, path);
        doubts.extend(self.code.model_doubt());
        doubts.extend(cost.is_least.then_some(Doubt::RepeatedString));
        doubts.extend(cost.estimated.then_some(Doubt::GuessedTiming));
        doubts.sort();
        let (first, last) = extent(&body);
        let line = |index: usize| program.statements[index].origin.range.start.line;
        let function = program.function_of(StatementId::new(first));
        Unit {
            function: function.map(|it| program.label_name(program.functions[it]).into()),
            doubts,
            cycles: Some(LoopCycles {
                code: self.code.clone(),
                body,
                lead_in: lead_in.into(),
                cost,
                advice,
                timed: None,
                body_line: None,
            }),
            ..self.spanning(kind, line(first), line(last))
        }
    }
}

fn lead_in_and_body(cycle: &Cycle) -> [Vec<usize>; 2] {
    [&cycle.lead_in, &cycle.path].map(|it| Vec::from_iter(it.iter().map(|&index| index.index())))
}

fn extent(body: &[usize]) -> (usize, usize) {
    (body[0], body[body.len() - 1])
}

/// The doubts that follow from the code alone, whatever it runs on.
pub(in crate::analysis) fn doubts_on_code(
    program: &Program,
    body: impl Iterator<Item = usize> + Clone,
    unknown: u32,
    path: Option<AssumedPath>,
) -> Vec<Doubt> {
    let mut statements = body.map(|index| &program.statements[index]);
    let is_rough = program.is_rough() || statements.clone().any(|it| it.doubtful);
    let doubts = [
        (unknown > 0).then_some(Doubt::UnknownInstructions(unknown)),
        (statements.any(|it| it.flow == Flow::Call)).then_some(Doubt::Call),
        path.map(Doubt::Branches),
        is_rough.then_some(Doubt::UnevaluatedSource),
    ];
    doubts.into_iter().flatten().collect()
}

pub(in crate::analysis) fn assumed_path(program: &Program, cycle: &Cycle) -> AssumedPath {
    let turns = cycle.forks.iter().map(|fork| {
        let statement = program.statement(fork.statement);
        let turn = match (statement.flow, fork.taken) {
            (Flow::IndirectJump, _) => Turn::FirstCase,
            (_, true) => Turn::Taken,
            (_, false) => Turn::NotTaken,
        };
        (program.written_line(statement.origin), turn)
    });
    AssumedPath::Through {
        turns: turns.collect(),
        length: cycle.path.len(),
        size: cycle.size,
    }
}
