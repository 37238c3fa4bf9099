//! A unit that is known to have resources.

use std::cmp::Reverse;
use std::ops::Deref;

use super::unit::{CompiledLine, ResourceUse, Unit};
use crate::gpu::{RegisterBudget, Resources, SpillingLoop, Vendor};
use crate::source::{Figure, Line, Quantity};

/// A kernel on one target. The unit's own fields, such as `name`, are reached through it.
#[derive(Clone, Copy)]
pub(crate) struct Kernel<'a> {
    pub unit: &'a Unit,
    pub usage: &'a ResourceUse,
    pub resources: &'a Resources,
}

/// The registers that a kernel spills, and why.
#[derive(Clone)]
pub(crate) struct Spill {
    pub vgprs: u32,
    pub sgprs: u32,
    /// The loops that spill, the worst first.
    pub loops: Vec<SpillingLoop>,
    /// The line with the most live VGPRs, and how many.
    pub peak: Option<(Line, u32)>,
    pub budget: Option<RegisterBudget>,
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

    pub fn spill(self) -> Option<Spill> {
        let vgprs = self.resources.vgpr_spills.unwrap_or(0);
        let sgprs = self.resources.sgpr_spills.unwrap_or(0);
        if vgprs == 0 && sgprs == 0 {
            return None;
        }
        let mut loops = self.usage.spilling_loops.clone();
        loops.sort_by_key(|found| Reverse(found.spills + found.reloads));
        // NVIDIA's live registers are those that are left after the spills.
        let demand = self.peak().filter(|_| self.usage.vendor != Vendor::Nvidia);
        Some(Spill {
            vgprs,
            sgprs,
            loops,
            peak: demand.and_then(|it| Some((it.line, it.live_vgprs?))),
            budget: self.usage.model.as_ref().map(RegisterBudget::of),
        })
    }

    /// The line with the most live VGPRs; of several, the one with the most code.
    pub fn peak(self) -> Option<&'a CompiledLine> {
        let lines = self.unit.lines.iter().rev();
        lines
            .filter(|line| line.live_vgprs > Some(0))
            .max_by_key(|line| (line.live_vgprs, line.instructions))
    }
}
