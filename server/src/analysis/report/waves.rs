//! A unit that is known to have cycles on an AMD GPU.

use std::collections::BTreeMap;
use std::ops::Deref;

use super::unit::{Unit, WaveCycles};
use crate::analysis::amdgpu::GpuCode;
use crate::asm::program::StatementId;
use crate::gpu::timing::{Limit, Pass};
use crate::source::{Figure, Line, Quantity};

/// A loop or a region of GPU code. The unit's own fields, such as `function`, are reached through it.
#[derive(Clone, Copy)]
pub(crate) struct GpuLoop<'a> {
    pub unit: &'a Unit,
    pub code: &'a GpuCode,
    pub body: &'a [StatementId],
    pub pass: &'a Pass,
    /// How many waves each SIMD holds.
    pub waves: Figure<u32>,
    source_lines: Option<&'a [Line]>,
}

impl Deref for GpuLoop<'_> {
    type Target = Unit;

    fn deref(&self) -> &Unit {
        self.unit
    }
}

impl<'a> GpuLoop<'a> {
    pub fn of(unit: &'a Unit) -> Option<GpuLoop<'a>> {
        let WaveCycles {
            code,
            body,
            pass,
            waves,
            source_lines,
        } = unit.wave_cycles.as_deref()?;
        Some(GpuLoop {
            unit,
            code,
            body,
            pass,
            waves: *waves,
            source_lines: source_lines.as_deref(),
        })
    }

    /// The SIMD's time for one pass of one wave.
    pub fn cycles(self) -> Figure<f64> {
        let (cycles, _) = self.pass.cycles_with(self.waves.value);
        let is_known = (self.unknown_instructions() as usize) < self.body.len();
        Figure::new(is_known.then_some(cycles), Quantity::Cycles, &self.doubts)
    }

    pub fn limit(self) -> Limit {
        self.pass.cycles_with(self.waves.value).1
    }

    pub fn unknown_instructions(self) -> u32 {
        let is_unknown = |&&id: &&StatementId| self.code.instruction(id).is_none();
        self.body.iter().filter(is_unknown).count() as u32
    }

    /// Says whether a compiler made it from the analysed text, which is then not assembly.
    pub fn is_compiled(self) -> bool {
        self.source_lines.is_some()
    }

    /// The line of the analysed text that gives the instruction at an index of `body`.
    pub fn line_at(self, place: usize) -> Line {
        self.source_lines
            .map_or_else(|| self.code.line_of(self.body[place]), |it| it[place])
    }

    /// Its instructions, by the line of the analysed text that gives them.
    pub fn by_line(self) -> BTreeMap<Line, Vec<StatementId>> {
        let mut by_line: BTreeMap<Line, Vec<StatementId>> = BTreeMap::new();
        for (place, &id) in self.body.iter().enumerate() {
            by_line.entry(self.line_at(place)).or_default().push(id);
        }
        by_line
    }
}
