//! The figures for a kernel on one target.

use std::sync::Arc;

use crate::analysis::Caveat;
use crate::build::Alignment;
use crate::gpu::{
    Build, Class, Doubt, Limiter, Occupancy, PrivateVariable, Resources, SpillingLoop, Vendor,
    demangle,
};
use crate::source::{Line, Range};

#[derive(Clone, Debug, Default)]
pub(crate) struct Kernel {
    /// Demangled.
    pub name: String,
    /// It tells overloads apart.
    pub symbol: String,
    /// The kernel's name, or the invocation of the macro that defines it.
    pub range: Range,
    pub last_line: Line,
    pub target: String,
    /// Such as `clang 22.1.0`, or the driver and its version.
    pub compiler: String,
    pub vendor: Vendor,
    /// The device and platform of an installed driver.
    pub device: Option<String>,
    pub platform: Option<String>,
    /// The user's defines, include folders and flags, as arguments.
    pub build_options: Vec<String>,
    pub resources: Resources,
    /// The figures at the last save, for the first target of a document that is being edited.
    pub saved: Option<Resources>,
    pub model: Option<Occupancy>,
    pub caveats: Vec<Caveat>,
    /// The causes of the caveats.
    pub doubts: Vec<Doubt>,
    pub lines: Vec<KernelLine>,
    pub spilling_loops: Vec<SpillingLoop>,
    /// The largest first.
    pub private_variables: Vec<PrivateVariable>,
    pub isa: Isa,
    /// The figures come from an older text.
    pub stale: bool,
    /// The figures come from a compile without the file's other kernels.
    pub provisional: bool,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct KernelLine {
    pub line: Line,
    pub instructions: u32,
    pub live_vgprs: Option<u32>,
}

/// The code of a kernel and of the functions that it calls.
#[derive(Clone, Debug, Default)]
pub(crate) struct Isa {
    pub(super) build: Arc<Build>,
    /// The kernel's first.
    pub(super) symbols: Vec<String>,
    pub(super) alignment: Arc<Alignment>,
}

pub(crate) struct IsaRow<'a> {
    pub text: &'a str,
    /// `None` is a label.
    pub class: Option<Class>,
    pub line: Option<Line>,
}

/// A vendor's words for the same things.
pub(crate) struct Terms {
    pub registers: &'static str,
    pub lds: &'static str,
    pub scratch: &'static str,
    pub waves: &'static str,
    /// What occupancy is counted for.
    pub unit: &'static str,
    pub work_group: &'static str,
}

impl Kernel {
    /// The line with the most live VGPRs; of several, the one with the most code.
    pub fn peak(&self) -> Option<&KernelLine> {
        let lines = self.lines.iter().rev();
        lines
            .filter(|line| line.live_vgprs > Some(0))
            .max_by_key(|line| (line.live_vgprs, line.instructions))
    }

    /// The functions that it calls and that were not inlined, directly or not.
    pub fn callees(&self) -> impl Iterator<Item = String> {
        self.isa
            .symbols
            .iter()
            .skip(1)
            .map(|symbol| demangle(symbol))
    }

    /// Why the figures are not yet those of the present text, if they are not.
    pub fn state(&self) -> Option<&'static str> {
        match (self.stale, self.provisional) {
            (true, _) => Some("stale"),
            (_, true) => Some("provisional"),
            _ => None,
        }
    }

    pub fn terms(&self) -> Terms {
        let (registers, lds, scratch, waves, unit, work_group) = match self.vendor {
            Vendor::Amd => ("VGPRs", "LDS", "scratch", "waves", "SIMD", "work-group"),
            Vendor::Nvidia => (
                "registers",
                "shared memory",
                "stack",
                "warps",
                "SM",
                "block",
            ),
            Vendor::Other => (
                "registers",
                "local memory",
                "private",
                "waves",
                "unit",
                "work-group",
            ),
        };
        Terms {
            registers,
            lds,
            scratch,
            waves,
            unit,
            work_group,
        }
    }

    /// What keeps more waves from fitting: `VGPRs and LDS`.
    pub fn limiter(&self) -> Option<String> {
        let terms = self.terms();
        let name = |limiter| match limiter {
            Limiter::Vgprs => terms.registers.to_owned(),
            Limiter::Sgprs => "SGPRs".to_owned(),
            Limiter::Lds => terms.lds.to_owned(),
            Limiter::WorkGroupSize => format!("{} size", terms.work_group),
        };
        let names: Vec<String> = self
            .model
            .as_ref()?
            .limiters()
            .into_iter()
            .map(name)
            .collect();
        (!names.is_empty()).then(|| names.join(" and "))
    }

    /// The least change that fits more waves: `4 fewer VGPRs: 8 waves`.
    pub fn next_step(&self) -> Option<String> {
        let (terms, step) = (self.terms(), self.model.as_ref()?.next_step()?);
        let words = |&(limiter, amount): &(Limiter, u32)| {
            let fewer = |things: &str| format!("{amount} fewer {}", counted(amount, things));
            match limiter {
                Limiter::Vgprs => fewer(terms.registers),
                Limiter::Sgprs => fewer("SGPRs"),
                Limiter::Lds => format!("{} of {}", fewer("bytes"), terms.lds),
                Limiter::WorkGroupSize => format!("a {} size of {amount}", terms.work_group),
            }
        };
        let changes: Vec<String> = step.changes.iter().map(words).collect();
        Some(format!(
            "{}: {} {}",
            changes.join(" and "),
            step.waves,
            counted(step.waves, terms.waves)
        ))
    }
}

/// A plural noun in the form that follows this number.
pub(crate) fn counted(count: u32, things: &str) -> &str {
    things
        .strip_suffix('s')
        .filter(|_| count == 1)
        .unwrap_or(things)
}

impl Isa {
    pub fn executable(&self) -> Option<&Arc<crate::gpu::Executable>> {
        self.build.executable.as_ref()
    }

    /// Each function's name and rows, the kernel first.
    pub fn functions(&self) -> impl Iterator<Item = (String, impl Iterator<Item = IsaRow<'_>>)> {
        self.symbols.iter().filter_map(|symbol| {
            let rows = self
                .build
                .listings
                .get(symbol)?
                .rows
                .iter()
                .map(|row| IsaRow {
                    text: &row.text,
                    class: row.class,
                    line: row.line.and_then(|line| self.alignment.line(line)),
                });
            Some((demangle(symbol), rows))
        })
    }
}
