//! What is wrong with a file, as data. `wording::diagnostic` turns it into a diagnostic.

use std::path::PathBuf;

use super::gate::GateIssue;
use super::gpu_issue::GpuIssue;
use super::kernel::Spill;
use super::loops::Loop;
use super::profile::ProfileIssue;
use super::source::SourceIssue;
use super::unit::Unit;
use crate::asm::problem::{self, ProblemKind};
use crate::asm::reader::Foreign;
use crate::asm::{Isa, Unknown};
use crate::build::binaries::Flaw;
use crate::config::Problem;
use crate::gpu::{Occupancy, Vendor};
use crate::project::Lack;
use crate::source::{Code, Diagnostic, Doubt, Freshness, Line, Note, Range, Remedy, Severity};

#[derive(Clone)]
pub(crate) struct Finding {
    /// A range of the analysed file. A finding in a header stands at its include.
    pub range: Range,
    pub severity: Severity,
    pub issue: Issue,
}

#[derive(Clone)]
pub(crate) enum Issue {
    /// Words that come from elsewhere, such as a compiler, and that are only passed on.
    Message {
        code: Code,
        text: String,
        notes: Vec<Note>,
        remedy: Option<Remedy>,
    },
    /// A compiler's error, whose cause is that the settings lack a part of the file's build.
    UnknownBuild {
        text: String,
        notes: Vec<Note>,
        lack: Lack,
    },
    /// The template kernel of this name has no instance.
    Uninstantiated(String),
    /// A layer of the settings has a bad key or value.
    Setting(Problem),
    Kernel(KernelName, KernelIssue),
    /// The busiest ports hold this loop far above its other bounds.
    PortPressure(Box<Unit>),
    /// A chain from iteration to iteration holds this loop far above its other bounds.
    CarriedDependency(Box<Unit>),
    Assembly(AssemblyIssue),
    Gpu(GpuIssue),
    /// Part of an assembly text could not be read.
    Reading(ProblemKind),
    Built(BuiltIssue),
    Gate(GateIssue),
    /// It is about the profile at this path.
    Profile(PathBuf, ProfileIssue),
    Source(SourceIssue),
}

/// What keeps the kernels of a binary from having figures.
#[derive(Clone)]
pub(crate) enum BuiltIssue {
    Flaw(Flaw),
    /// The settings name a GPU that it has no code for.
    OtherGpus {
        name: String,
        built: Vec<String>,
    },
}

/// The kernel that a finding is about.
#[derive(Clone)]
pub(crate) struct KernelName {
    pub name: String,
    pub target: String,
    pub vendor: Vendor,
    pub freshness: Freshness,
}

#[derive(Clone)]
pub(crate) enum KernelIssue {
    /// It has no figures, for a reason that lies in its own code.
    Withheld(Doubt),
    /// It asks for a work-group of this size, which no GPU can launch.
    OversizedGroup(u32),
    Spills {
        spill: Spill,
        /// The text of each of its worst loops' lines, and that of its peak.
        loop_ranges: Vec<Range>,
        peak_range: Option<Range>,
    },
    Scratch {
        bytes: u32,
        /// The largest first.
        variables: Vec<ScratchVariable>,
        callees: Vec<String>,
        /// Nothing tells how much of it is spills.
        may_be_spills: bool,
    },
    LowOccupancy {
        waves: u32,
        most: u32,
        model: Option<Occupancy>,
    },
}

#[derive(Clone)]
pub(crate) struct ScratchVariable {
    pub name: String,
    pub bytes: u32,
    /// `None` is the analysed file.
    pub path: Option<PathBuf>,
    pub range: Range,
}

#[derive(Clone)]
pub(crate) enum AssemblyIssue {
    UnknownInstruction {
        reason: Unknown,
        /// For one that a macro gives: its text, and its line in the macro's body.
        expanded: Option<(Box<str>, Line)>,
    },
    /// This line and `count` more have unknown instructions, which get no findings of their own.
    MoreUnknownInstructions {
        count: usize,
        core: &'static str,
    },
    ThirtyTwoBitCode,
    /// The file is assembly of a kind that we do not read.
    Foreign(Foreign),
    /// The chosen core does not run the file's ISA, so the figures are for `stand_in`.
    CoreOfOtherIsa {
        isa: Isa,
        chosen: &'static str,
        stand_in: &'static str,
    },
    /// The catalogue has no core of the chosen name, so the figures are for `stand_in`.
    UnknownCore {
        problem: String,
        stand_in: &'static str,
    },
    /// Markers from here on are past this limit on regions.
    TooManyRegions(usize),
    RegionWithoutEnd {
        runs_to_end_of_file: bool,
    },
    EndWithoutRegion,
}

impl Finding {
    pub fn warning(range: Range, issue: Issue) -> Finding {
        Finding {
            range,
            severity: Severity::Warning,
            issue,
        }
    }

    pub fn note(range: Range, issue: Issue) -> Finding {
        Finding {
            range,
            severity: Severity::Info,
            issue,
        }
    }

    pub fn code(&self) -> Code {
        match &self.issue {
            Issue::Message { code, .. } => *code,
            Issue::Source(_) => Code::Compiler,
            Issue::Gpu(issue) => issue.code(),
            Issue::Built(BuiltIssue::Flaw(Flaw::NoMachineCode) | BuiltIssue::OtherGpus { .. }) => {
                Code::Config
            }
            Issue::Built(BuiltIssue::Flaw(_)) => Code::Toolchain,
            Issue::Gate(_) => Code::Budget,
            Issue::Profile(..) => Code::Profile,
            Issue::UnknownBuild { .. } => Code::Compiler,
            Issue::Setting(_) | Issue::Uninstantiated(_) => Code::Config,
            Issue::Kernel(_, issue) => match issue {
                KernelIssue::Withheld(_) | KernelIssue::OversizedGroup(_) => Code::Compiler,
                KernelIssue::Spills { .. } => Code::Spill,
                KernelIssue::Scratch { .. } => Code::Scratch,
                KernelIssue::LowOccupancy { .. } => Code::LowOccupancy,
            },
            Issue::PortPressure(_) => Code::PortPressure,
            Issue::CarriedDependency(_) => Code::CarriedDependency,
            Issue::Reading(problem) => match problem {
                ProblemKind::PastLimit(_) | ProblemKind::UnreadableInclude { .. } => Code::Limit,
                ProblemKind::MissingInclude { .. } | ProblemKind::UnendedBlock => Code::Compiler,
                ProblemKind::JumpWithoutAddress
                | ProblemKind::Gaps { .. }
                | ProblemKind::Fragment { .. }
                | ProblemKind::NotAssembledAlone { .. } => Code::Config,
            },
            Issue::Assembly(issue) => match issue {
                AssemblyIssue::UnknownInstruction { .. }
                | AssemblyIssue::MoreUnknownInstructions { .. }
                | AssemblyIssue::ThirtyTwoBitCode => Code::UnknownInstruction,
                AssemblyIssue::Foreign(_)
                | AssemblyIssue::CoreOfOtherIsa { .. }
                | AssemblyIssue::UnknownCore { .. } => Code::Config,
                AssemblyIssue::TooManyRegions(_) => Code::Limit,
                AssemblyIssue::RegionWithoutEnd { .. } | AssemblyIssue::EndWithoutRegion => {
                    Code::Marker
                }
            },
        }
    }

    /// The loop whose limit it warns of.
    pub fn limited_loop(&self) -> Option<Loop<'_>> {
        match &self.issue {
            Issue::PortPressure(unit) | Issue::CarriedDependency(unit) => Loop::of(unit),
            _ => None,
        }
    }

    pub fn remedy(&self) -> Option<Remedy> {
        match self.issue {
            Issue::Message { remedy, .. } => remedy,
            _ => None,
        }
    }
}

impl From<problem::Problem> for Finding {
    fn from(problem::Problem { range, kind }: problem::Problem) -> Finding {
        match kind {
            ProblemKind::JumpWithoutAddress
            | ProblemKind::Gaps { .. }
            | ProblemKind::Fragment { .. }
            | ProblemKind::NotAssembledAlone { .. } => Finding::note(range, Issue::Reading(kind)),
            _ => Finding::warning(range, Issue::Reading(kind)),
        }
    }
}

impl From<Diagnostic> for Finding {
    fn from(diagnostic: Diagnostic) -> Finding {
        Finding {
            range: diagnostic.range,
            severity: diagnostic.severity,
            issue: Issue::Message {
                code: diagnostic.code,
                text: diagnostic.message,
                notes: diagnostic.notes,
                remedy: diagnostic.remedy,
            },
        }
    }
}
