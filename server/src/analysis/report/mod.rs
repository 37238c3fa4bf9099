//! All that is known about one file: its units, such as kernels and loops, and the findings on it.

mod finding;
mod gate;
mod gpu_issue;
mod kernel;
mod loops;
mod profile;
mod source;
mod unit;
mod waves;

use std::path::PathBuf;

pub(crate) use finding::*;
pub(crate) use gate::*;
pub(crate) use gpu_issue::GpuIssue;
pub(crate) use kernel::{Kernel, Spill};
pub(crate) use loops::{Loop, LoopIdentity};
pub(crate) use profile::{FileProfile, ProfileIssue};
pub(crate) use source::*;
pub(crate) use unit::*;
pub(crate) use waves::GpuLoop;

use super::amdgpu::GpuCode;
use super::assembly::CostedCode;
use super::wording;
use crate::source::{Diagnostic, Figure};

#[derive(Clone, Default)]
pub(crate) struct Report {
    /// Units of one kind are in file order. A kernel has a unit for each target, in the order of
    /// the settings.
    pub units: Vec<Unit>,
    /// An error with the code `toolchain` means that the job could not be done.
    pub findings: Vec<Finding>,
    /// The CPU or GPUs that the figures are for.
    pub targets: Vec<String>,
    /// The files that this one includes, directly or not.
    pub includes: Vec<PathBuf>,
    pub profile: Option<FileProfile>,
    /// Only a file of C, C++, Rust or Fortran has it.
    pub source_file: Option<SourceFile>,
}

impl Unit {
    /// Its cycles, on a CPU or on a GPU.
    pub fn cycle_figure(&self) -> Option<Figure<f64>> {
        (Loop::of(self).map(Loop::cycles)).or_else(|| GpuLoop::of(self).map(GpuLoop::cycles))
    }
}

impl Report {
    /// The units that have resources.
    pub fn kernels(&self) -> impl Iterator<Item = Kernel<'_>> + Clone {
        self.units.iter().filter_map(Kernel::of)
    }

    /// The units that have cycles.
    pub fn loops(&self) -> impl Iterator<Item = Loop<'_>> + Clone {
        self.units.iter().filter_map(Loop::of)
    }

    /// The units that have cycles on an AMD GPU.
    pub fn gpu_loops(&self) -> impl Iterator<Item = GpuLoop<'_>> + Clone {
        self.units.iter().filter_map(GpuLoop::of)
    }

    /// The loops of a GPU that budgets and baselines hold for: those that are written in assembly.
    /// A compiler may unroll the others, which changes their cycles and not their speed.
    pub fn gated_gpu_loops(&self) -> impl Iterator<Item = GpuLoop<'_>> {
        self.gpu_loops().filter(|found| !found.is_compiled())
    }

    /// The instructions of the file, if it is assembly for an AMD GPU.
    pub fn gpu_code(&self) -> Option<&GpuCode> {
        self.units.iter().find_map(|unit| unit.gpu_code.as_ref())
    }

    /// The instructions that are written in the file itself, if it is assembly.
    pub fn written_code(&self) -> Option<&CostedCode> {
        self.units.iter().find_map(|unit| unit.written.as_deref())
    }

    /// The findings in words, in file order. A file can have hundreds, so call this when they are
    /// to be shown, and not at every key.
    pub fn diagnostics(&self) -> Vec<Diagnostic> {
        let mut diagnostics: Vec<Diagnostic> =
            self.findings.iter().map(wording::diagnostic).collect();
        // The expansions of a macro on one line say the same.
        diagnostics.dedup();
        diagnostics.sort_by_key(|diagnostic| diagnostic.range.start);
        diagnostics
    }
}
