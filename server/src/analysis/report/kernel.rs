//! A unit that is known to have resources.

use std::ops::Deref;

use super::unit::{CompiledLine, ResourceUse, Unit};
use crate::gpu::Resources;
use crate::source::{Figure, Quantity};

/// A kernel on one target. The unit's own fields, such as `name`, are reached through it.
#[derive(Clone, Copy)]
pub(crate) struct Kernel<'a> {
    pub unit: &'a Unit,
    pub usage: &'a ResourceUse,
    pub resources: &'a Resources,
}

impl Deref for Kernel<'_> {
    type Target = Unit;

    fn deref(&self) -> &Unit {
        self.unit
    }
}

impl<'a> Kernel<'a> {
    pub fn of(unit: &'a Unit) -> Option<Kernel<'a>> {
        let usage = unit.resources.as_deref()?;
        Some(Kernel {
            unit,
            usage,
            resources: &usage.figures,
        })
    }

    /// One of its resources, with the certainty that its doubts leave.
    pub fn figure(self, quantity: Quantity, value: Option<u32>) -> Figure<u32> {
        Figure::new(value, quantity, &self.doubts)
    }

    pub fn occupancy(self) -> Figure<u32> {
        self.figure(Quantity::Occupancy, self.resources.occupancy)
    }

    /// Whether it has no figures, as they would be false.
    pub fn is_withheld(self) -> bool {
        self.doubts.iter().any(|doubt| doubt.withholds())
    }

    /// The line with the most live VGPRs; of several, the one with the most code.
    pub fn peak(self) -> Option<&'a CompiledLine> {
        let lines = self.unit.lines.iter().rev();
        lines
            .filter(|line| line.live_vgprs > Some(0))
            .max_by_key(|line| (line.live_vgprs, line.instructions))
    }
}
