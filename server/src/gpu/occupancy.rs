//! How many waves fit at once, what limits that, and what would fit more.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use super::amd::ComputeUnit;
use super::nvidia::Multiprocessor;
use super::usage::Usage;

/// A kernel's use of a machine's resources.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Occupancy {
    pub machine: Machine,
    pub usage: Usage,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Machine {
    Amd(ComputeUnit),
    Nvidia(Multiprocessor),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Limiter {
    Vgprs,
    Sgprs,
    Lds,
    Barriers,
    WorkGroupSize,
}

/// The least change that fits more waves.
#[derive(Debug, PartialEq)]
pub(crate) struct Step {
    /// How much less of each resource, or the new work-group size.
    pub changes: Vec<(Limiter, u32)>,
    pub waves: u32,
}

/// In a work-group, on AMD's GPUs and on NVIDIA's.
pub(crate) const MOST_WORK_ITEMS: u32 = 1024;
const MOST_NVIDIA_REGISTERS: u32 = 255;

impl Occupancy {
    /// Waves per SIMD, or warps per multiprocessor.
    pub fn waves(&self) -> u32 {
        self.machine.waves(&self.usage)
    }

    pub fn work_group_sizes(&self) -> RangeInclusive<u32> {
        self.usage.work_group_sizes.clone()
    }

    pub fn with_more_lds(&self, bytes: u32) -> Occupancy {
        self.with(Limiter::Lds, self.usage.lds_bytes.saturating_add(bytes))
    }

    pub fn with_group_size(&self, work_items: u32) -> Occupancy {
        self.with(Limiter::WorkGroupSize, work_items)
    }

    /// Each of these alone keeps more waves from fitting.
    pub fn limiters(&self) -> Vec<Limiter> {
        let waves = self.waves();
        if waves >= self.machine.most_waves() {
            return Vec::new();
        }
        if self.without_resources().waves() == waves {
            return vec![Limiter::WorkGroupSize];
        }
        let limits = |&limiter: &Limiter| self.waves_by(limiter, self.amount(limiter)) == waves;
        [
            Limiter::Vgprs,
            Limiter::Sgprs,
            Limiter::Lds,
            Limiter::Barriers,
        ]
        .into_iter()
        .filter(limits)
        .collect()
    }

    pub fn next_step(&self) -> Option<Step> {
        let waves = self.waves();
        let mut better = self.clone();
        let mut changes = Vec::new();
        for limiter in self.limiters() {
            let now = self.amount(limiter);
            let (amount, change) = if limiter == Limiter::WorkGroupSize {
                let sizes = (1..=MOST_WORK_ITEMS).filter(|size| size % 32 == 0);
                let fitting = sizes.filter(|&size| self.with(limiter, size).waves() > waves);
                let nearest = fitting.min_by_key(|size| size.abs_diff(now))?;
                (nearest, nearest)
            } else {
                let most = last_where(now, |amount| self.waves_by(limiter, amount) > waves);
                (most, now - most)
            };
            better = better.with(limiter, amount);
            changes.push((limiter, change));
        }
        let step = Step {
            changes,
            waves: better.waves(),
        };
        (step.waves > waves).then_some(step)
    }

    /// Occupancy by registers, all else equal, as (most VGPRs, waves) for each step.
    pub fn steps(&self) -> Vec<(u32, u32)> {
        let mut steps: Vec<(u32, u32)> = Vec::new();
        for vgprs in 1..=self.machine.most_vgprs() {
            let waves = self.with(Limiter::Vgprs, vgprs).waves();
            match steps.last_mut() {
                Some(step) if step.1 == waves => step.0 = vgprs,
                _ => steps.push((vgprs, waves)),
            }
        }
        steps
    }

    fn amount(&self, limiter: Limiter) -> u32 {
        match limiter {
            Limiter::Vgprs => self.usage.vgprs,
            Limiter::Sgprs => self.usage.sgprs,
            Limiter::Lds => self.usage.lds_bytes,
            Limiter::Barriers => self.usage.barriers,
            Limiter::WorkGroupSize => *self.usage.work_group_sizes.end(),
        }
    }

    fn with(&self, limiter: Limiter, amount: u32) -> Occupancy {
        let mut changed = self.clone();
        match limiter {
            Limiter::Vgprs => changed.usage.vgprs = amount,
            Limiter::Sgprs => changed.usage.sgprs = amount,
            Limiter::Barriers => changed.usage.barriers = amount,
            Limiter::Lds => changed.usage.lds_bytes = amount,
            Limiter::WorkGroupSize => changed.usage.work_group_sizes = amount..=amount,
        }
        changed
    }

    fn without_resources(&self) -> Occupancy {
        self.with(Limiter::Vgprs, 0)
            .with(Limiter::Sgprs, 0)
            .with(Limiter::Lds, 0)
            .with(Limiter::Barriers, 0)
    }

    /// The waves that fit if the kernel used nothing but this.
    fn waves_by(&self, limiter: Limiter, amount: u32) -> u32 {
        self.without_resources().with(limiter, amount).waves()
    }
}

impl Machine {
    fn waves(&self, usage: &Usage) -> u32 {
        match self {
            Machine::Amd(unit) => unit.waves(usage),
            Machine::Nvidia(multiprocessor) => multiprocessor.warps(usage),
        }
    }

    fn most_waves(&self) -> u32 {
        match self {
            Machine::Amd(unit) => unit.most_waves,
            Machine::Nvidia(multiprocessor) => multiprocessor.most_warps,
        }
    }

    pub fn most_vgprs(&self) -> u32 {
        match self {
            Machine::Amd(unit) => unit.most_vgprs,
            Machine::Nvidia(_) => MOST_NVIDIA_REGISTERS,
        }
    }
}

/// The largest amount below `end` that passes a test which holds from 0 up to some amount.
fn last_where(mut end: u32, passes: impl Fn(u32) -> bool) -> u32 {
    let mut last = 0;
    while end - last > 1 {
        let middle = last.midpoint(end);
        if passes(middle) {
            last = middle;
        } else {
            end = middle;
        }
    }
    last
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn on(chip: &str, vgprs: u32, sgprs: u32, lds_bytes: u32, size: u32) -> Occupancy {
        Occupancy {
            machine: Machine::Amd(ComputeUnit::of(chip, 64, true).unwrap()),
            usage: Usage {
                vgprs,
                sgprs,
                lds_bytes,
                barriers: 1,
                work_group_sizes: size..=size,
            },
        }
    }

    fn step(occupancy: &Occupancy) -> (Vec<(Limiter, u32)>, u32) {
        let step = occupancy.next_step().unwrap();
        (step.changes, step.waves)
    }

    #[test]
    fn names_each_limiter_and_its_next_step() {
        let vgprs = on("gfx90a", 68, 37, 0, 256);
        assert_eq!(vgprs.waves(), 7);
        assert_eq!(step(&vgprs), (vec![(Limiter::Vgprs, 4)], 8));
        let sgprs = on("gfx900", 8, 90, 0, 256);
        assert_eq!(step(&sgprs), (vec![(Limiter::Sgprs, 10)], 8));
        let lds = on("gfx90a", 8, 8, 33_000, 256);
        assert_eq!(step(&lds), (vec![(Limiter::Lds, 232)], 2));
        let size = on("gfx900", 8, 8, 0, 1024);
        assert_eq!(size.limiters(), [Limiter::WorkGroupSize]);
        assert!(on("gfx90a", 64, 8, 0, 256).next_step().is_none());
    }

    #[test]
    fn hardware_gives_out_whole_blocks_and_whole_groups() {
        assert_eq!(on("gfx90a", 8, 8, 12_800, 256).waves(), 5);
        assert_eq!(on("gfx90a", 8, 8, 13_000, 256).waves(), 4);
        assert_eq!(
            [64, 65, 80, 81, 97].map(|sgprs| on("gfx900", 8, sgprs, 0, 64).waves()),
            [10, 8, 8, 7, 6]
        );
        let large_groups = on("gfx90a", 80, 8, 0, 1024);
        assert_eq!(large_groups.waves(), 4);
        assert_eq!(step(&large_groups), (vec![(Limiter::Vgprs, 16)], 8));
    }

    #[test]
    fn steps_end_at_the_register_budgets() {
        let steps = on("gfx90a", 8, 8, 0, 256).steps();
        assert_eq!(steps[..3], [(64, 8), (72, 7), (80, 6)]);
        assert_eq!(steps.last(), Some(&(512, 1)));
    }

    proptest! {
        #![proptest_config(crate::fuzzing::seeded())]

        #[test]
        fn a_next_step_is_the_least_that_helps(
            vgprs in 1..256u32, sgprs in 1..104u32, lds in 0..65_536u32, size in 1..1024u32,
        ) {
            let occupancy = on("gfx900", vgprs, sgprs, lds, size);
            for (limiter, less) in occupancy.next_step().map_or(Vec::new(), |step| step.changes) {
                if limiter != Limiter::WorkGroupSize {
                    let short = occupancy.amount(limiter) - less + 1;
                    prop_assert_eq!(occupancy.waves_by(limiter, short), occupancy.waves());
                }
            }
        }
    }
}
