//! Each GPU vendor's words for the same things, and the phrases on occupancy that use them.

use super::numbers::counted;
use crate::analysis::Kernel;
use crate::gpu::{Limiter, Occupancy, Vendor};

pub(crate) struct Terms {
    pub register: &'static str,
    pub registers: &'static str,
    pub lds: &'static str,
    pub scratch: &'static str,
    pub wave: &'static str,
    pub waves: &'static str,
    /// What occupancy is counted for.
    pub unit: &'static str,
    pub work_group: &'static str,
    /// The same, for short.
    pub group: &'static str,
}

const AMD: Terms = Terms {
    register: "VGPR",
    registers: "VGPRs",
    lds: "LDS",
    scratch: "scratch",
    wave: "wave",
    waves: "waves",
    unit: "SIMD",
    work_group: "work-group",
    group: "group",
};

const NVIDIA: Terms = Terms {
    register: "register",
    registers: "registers",
    lds: "shared memory",
    scratch: "stack",
    wave: "warp",
    waves: "warps",
    unit: "SM",
    work_group: "block",
    group: "block",
};

const OPENCL: Terms = Terms {
    register: "register",
    registers: "registers",
    lds: "local memory",
    scratch: "private",
    unit: "unit",
    ..AMD
};

impl Terms {
    pub fn of(vendor: Vendor) -> Terms {
        match vendor {
            Vendor::Amd => AMD,
            Vendor::Nvidia => NVIDIA,
            Vendor::Other => OPENCL,
        }
    }

    /// What keeps more waves from fitting, such as `VGPRs and LDS`.
    pub fn limiter(&self, model: &Occupancy) -> Option<String> {
        let name = |limiter| match limiter {
            Limiter::Vgprs => self.registers.to_owned(),
            Limiter::Sgprs => "SGPRs".to_owned(),
            Limiter::Barriers => "barriers".to_owned(),
            Limiter::Lds => self.lds.to_owned(),
            Limiter::WorkGroupSize => format!("{} size", self.work_group),
        };
        let names: Vec<String> = model.limiters().into_iter().map(name).collect();
        (!names.is_empty()).then(|| names.join(" and "))
    }

    /// The least change that fits more waves, such as `4 fewer VGPRs: 8 waves`.
    pub fn next_step(&self, model: &Occupancy) -> Option<String> {
        let step = model.next_step()?;
        let words = |&(limiter, amount): &(Limiter, u32)| {
            let fewer = |thing: &str| counted(amount, &format!("fewer {thing}"));
            match limiter {
                Limiter::Vgprs => fewer(self.register),
                Limiter::Sgprs => fewer("SGPR"),
                Limiter::Barriers => fewer("barrier"),
                Limiter::Lds => format!("{} of {}", fewer("byte"), self.lds),
                Limiter::WorkGroupSize => format!("a {} size of {amount}", self.work_group),
            }
        };
        let changes: Vec<String> = step.changes.iter().map(words).collect();
        let waves = counted(step.waves, self.wave);
        Some(format!("{}: {waves}", changes.join(" and ")))
    }
}

impl Kernel<'_> {
    pub fn terms(self) -> Terms {
        Terms::of(self.usage.vendor)
    }

    pub fn limiter(self) -> Option<String> {
        self.terms().limiter(self.usage.model.as_ref()?)
    }

    /// The next step, unless the kernel spills: it would only spill more with fewer registers.
    pub fn advised_step(self) -> Option<String> {
        self.next_step()
            .filter(|_| self.resources.vgpr_spills <= Some(0))
    }

    pub fn next_step(self) -> Option<String> {
        self.terms().next_step(self.usage.model.as_ref()?)
    }
}
