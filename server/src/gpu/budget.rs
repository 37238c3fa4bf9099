//! How many registers a kernel may use before it must spill, and what sets that number.

use super::occupancy::{Machine, Occupancy};
use super::usage::Usage;

/// A compiler that spills may still leave a few registers unused, for alignment.
const SLACK: u32 = 8;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum RegisterBudget {
    /// All waves of a group of `size` must fit at once. `smaller` is the next size down that allows
    /// more, and what it allows.
    Group {
        size: u32,
        allowed: u32,
        smaller: (u32, u32),
    },
    /// A wave can address no more.
    Hardware(u32),
    /// The kernel uses clearly fewer than its group allows, so something else holds it back.
    Chosen { size: u32, allowed: u32 },
}

impl RegisterBudget {
    pub fn of(model: &Occupancy) -> RegisterBudget {
        let size = *model.work_group_sizes().end();
        let allowed = allowed_by(model, size);
        if model.usage.vgprs + SLACK < allowed {
            return RegisterBudget::Chosen { size, allowed };
        }
        let powers = (5..10).rev().map(|power| 1 << power);
        let mut smaller = (powers.filter(|&it| it < size)).map(|it| (it, allowed_by(model, it)));
        match smaller.find(|&(_, more)| more > allowed) {
            Some(smaller) => RegisterBudget::Group {
                size,
                allowed,
                smaller,
            },
            None => RegisterBudget::Hardware(allowed),
        }
    }
}

/// The most registers with which one whole group of a size fits.
fn allowed_by(model: &Occupancy, size: u32) -> u32 {
    let with_vgprs = |vgprs| Usage {
        vgprs,
        lds_bytes: 0,
        work_group_sizes: size..=size,
        ..model.usage.clone()
    };
    match &model.machine {
        Machine::Amd(unit) => unit.vgprs_for_group(size),
        Machine::Nvidia(multiprocessor) => (1..=model.machine.most_vgprs())
            .rfind(|&vgprs| multiprocessor.warps(&with_vgprs(vgprs)) > 0)
            .unwrap_or(0),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::amd::ComputeUnit;
    use crate::gpu::nvidia::Multiprocessor;

    #[test]
    fn the_budget_follows_the_size_of_a_group() {
        let budget = |machine: &Machine, vgprs, size| {
            let usage = Usage {
                barriers: 1,
                vgprs,
                sgprs: 0,
                lds_bytes: 0,
                work_group_sizes: size..=size,
            };
            RegisterBudget::of(&Occupancy {
                machine: machine.clone(),
                usage,
            })
        };
        let group = |size, allowed, smaller| RegisterBudget::Group {
            size,
            allowed,
            smaller,
        };
        let mi200 = Machine::Amd(ComputeUnit::of("gfx90a", 64, true).unwrap());
        assert_eq!(budget(&mi200, 128, 1024), group(1024, 128, (512, 256)));
        assert_eq!(budget(&mi200, 512, 256), RegisterBudget::Hardware(512));
        let a100 = Machine::Nvidia(Multiprocessor::of("sm_80").unwrap());
        assert_eq!(budget(&a100, 64, 1024), group(1024, 64, (512, 128)));
        let held_back = RegisterBudget::Chosen {
            size: 256,
            allowed: 255,
        };
        assert_eq!(budget(&a100, 32, 256), held_back);
    }
}
