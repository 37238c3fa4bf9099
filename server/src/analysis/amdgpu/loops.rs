//! The unit of a loop or a region of GPU code, with its cycles.

use super::code::GpuCode;
use crate::analysis::assembly::{assumed_path, doubts_on_code};
use crate::analysis::{Unit, UnitKind, WaveCycles};
use crate::asm::loops::Cycle;
use crate::asm::program::StatementId;
use crate::gpu::timing::{Latencies, Limit, Pass};
use crate::source::{AssumedPath, Doubt, Figure, Line};

/// All that the cycles of a loop depend on, besides its instructions.
#[derive(Clone, Copy)]
pub(super) struct Conditions<'a> {
    pub code: &'a GpuCode,
    pub latencies: Latencies,
    /// How many waves each SIMD holds.
    pub waves: Figure<u32>,
}

impl Conditions<'_> {
    /// The unit still lacks its place and its target.
    pub fn of_cycle(self, cycle: &Cycle) -> Unit {
        let program = self.code.program();
        let path = (!cycle.forks.is_empty()).then(|| assumed_path(program, cycle));
        let following = cycle.path.iter().cycle().skip(1);
        let steps = cycle.path.iter().zip(following);
        let taken = steps.filter(|&(&from, &to)| program.statement(from).next != Some(to));
        Unit {
            name: program.label_name(cycle.label).into(),
            ..self.unit(
                UnitKind::Loop,
                cycle.path.clone(),
                taken.count() as u32,
                path,
            )
        }
    }

    /// `lines` has the source line of each instruction on the loop's path.
    pub fn of_compiled_cycle(self, cycle: &Cycle, lines: Vec<Line>) -> Unit {
        let mut unit = self.of_cycle(cycle);
        for doubt in &mut unit.doubts {
            if let Doubt::Branches(AssumedPath::Through { turns, .. }) = doubt {
                for ((line, _), fork) in turns.iter_mut().zip(&cycle.forks) {
                    let place = cycle.path.iter().position(|&it| it == fork.statement);
                    *line = place.map_or(*line, |place| lines[place]);
                }
            }
        }
        if let Some(cycles) = &mut unit.wave_cycles {
            cycles.source_lines = Some(lines);
        }
        unit
    }

    /// A region runs from its first instruction to its last, whatever its branches say.
    pub fn of_region(self, kind: UnitKind, body: Vec<StatementId>) -> Unit {
        let jumps = |&id: &StatementId| self.code.program().statement(id).flow.jumps();
        let has_branches = body[..body.len() - 1].iter().any(jumps);
        self.unit(kind, body, 0, has_branches.then_some(AssumedPath::Straight))
    }

    fn unit(
        self,
        kind: UnitKind,
        body: Vec<StatementId>,
        taken_branches: u32,
        path: Option<AssumedPath>,
    ) -> Unit {
        let (code, program) = (self.code, self.code.program());
        let known = Vec::from_iter(body.iter().filter_map(|&id| code.instruction(id)));
        let pass = Pass::of(code.chip, &known, taken_branches, self.latencies);
        let mut doubts = doubts_on_code(
            program,
            body.iter().map(|it| it.index()),
            (body.len() - known.len()) as u32,
            path,
        );
        if pass.cycles_with(self.waves.value).1 == Limit::Latency {
            doubts.push(Doubt::AssumedLatency);
        }
        let function = program.function_of(body[0]);
        Unit {
            kind,
            function: function.map(|it| program.label_name(program.functions[it]).into()),
            doubts,
            wave_cycles: Some(Box::new(WaveCycles {
                code: code.clone(),
                body,
                pass,
                waves: self.waves,
                source_lines: None,
            })),
            ..Unit::default()
        }
    }
}
