//! What is known of a loop in C, C++, Rust or Fortran, and of the build that it comes from.

use std::path::PathBuf;
use std::sync::Arc;

use serde::Serialize;

use crate::asm::Isa;
use crate::asm::program::Program;
use crate::build::native::{Family, Flags};
use crate::config::CompileCommand;
use crate::cpu::Cycles;
use crate::source::{Diagnostic, Line, TextEdit};

/// How a machine loop stands to the source loop that it comes from.
#[derive(Clone, Debug)]
pub(crate) struct SourceLoop {
    /// The machine loops of one source loop in one function have the same number. They follow each
    /// other in the report, and a main one is the first.
    pub group: usize,
    pub role: Role,
    /// The source's iterations in each of its own, if that is certain.
    pub elements: Option<u32>,
    /// The elements that one vector instruction does.
    pub lanes: Option<u32>,
    pub is_vector: bool,
    /// It runs only where a stride that is not known to the compiler turns out to be 1.
    pub needs_unit_stride: bool,
    /// Other loops are written inside it, so that an iteration is more than one element.
    pub is_outer: bool,
    pub authorship: Authorship,
    /// The line of the call that brought it into its function.
    pub inlined_at: Option<Line>,
    /// The compiler's own reason for not vectorising it.
    pub reason: Option<String>,
    /// Its figure at the last save. Only a group's first loop has this field and those below.
    pub saved: Option<Pace>,
    /// The cures that were compiled and that gain, the fastest first.
    pub trials: Vec<Trial>,
    /// The edits that `SourceCure::Restrict` stands for.
    pub restriction: Vec<TextEdit>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Role {
    Main,
    /// It does the elements that are left before or after the main loop.
    Remainder,
    /// It runs in place of the main loop, as when arrays overlap.
    Fallback,
}

/// Who chose a loop's instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Authorship {
    Compiler,
    /// The source itself works on vectors, so one of its iterations is several elements.
    Intrinsics,
    /// The whole loop is inside an `asm` statement.
    Assembly,
}

/// The cycles of one iteration of the source or, where that is not known, of the machine loop.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Pace {
    pub cycles: Cycles,
    pub is_per_element: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum SourceCure {
    /// `-O3` takes the place of a lower level.
    Level,
    Restrict,
    /// Floating-point sums may be added in another order.
    Reassociation,
    FastMath,
    /// The code is compiled for the core that is modelled.
    Processor,
}

/// What a source loop costs when it is compiled with some cures.
#[derive(Clone, Debug)]
pub(crate) struct Trial {
    pub cures: Vec<SourceCure>,
    /// They are in gcc's spelling.
    pub flags: Vec<String>,
    pub pace: Pace,
}

/// What a report says of a file of source loops as a whole.
#[derive(Clone, Default)]
pub(crate) struct SourceFile {
    /// The name of the core that is modelled.
    pub core: &'static str,
    /// It is that of the figures on show.
    pub build: Option<Arc<NativeBuild>>,
    /// All of the build's code. The origin of each statement is its line in the present text.
    pub program: Option<Arc<Program>>,
    /// Why the latest compile failed. In an editor they are no diagnostics.
    pub errors: Vec<Diagnostic>,
    pub needs_cargo: bool,
    /// The file is not compiled while it is typed.
    pub waits_for_save: bool,
    /// Where an editor tells of the errors, if there are no figures.
    pub line_for_errors: Option<Line>,
    /// The innermost loops that have no machine loop.
    pub absent: Vec<(Line, Absence)>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Absence {
    /// It became a call of the function of this name.
    Call(&'static str),
    /// Its lines have instructions, but no loop is left of them.
    Dissolved,
    NoCode,
}

#[derive(Clone, Debug)]
pub(crate) struct NativeBuild {
    pub family: Family,
    /// Such as `gcc 12.2.0`.
    pub compiler: String,
    pub isa: Isa,
    pub flags: Flags,
    pub repairs: Vec<Repair>,
    /// A header was compiled through this file.
    pub includer: Option<PathBuf>,
    /// The file's entry in a compile database.
    pub command: Option<CompileCommand>,
}

/// What was done to a build that failed as it was given.
#[derive(Clone, Debug)]
pub(crate) enum Repair {
    /// Headers were looked for in all of the project's folders.
    FoundHeaders,
    /// The Fortran modules that it uses were compiled from the project's sources.
    CompiledModules,
    /// Empty files stand for the headers of these names.
    EmptyHeaders(Vec<String>),
    /// The code needs extensions of the ISA, so it is compiled for the modelled core.
    Processor,
    /// Only the `asm` statements were compiled, as the rest has this error.
    AssemblyAlone(String),
}

#[derive(Clone)]
pub(crate) enum SourceIssue {
    Repair(Repair),
    NeedsCargo,
}

impl SourceCure {
    /// The flag for a processor depends on the compiler, and is not among these.
    pub fn flags(self) -> Vec<String> {
        let words = match self {
            SourceCure::Level => "-O3",
            SourceCure::Reassociation => "-fassociative-math -fno-signed-zeros -fno-trapping-math",
            SourceCure::FastMath => "-ffast-math",
            SourceCure::Restrict | SourceCure::Processor => "",
        };
        words.split_whitespace().map(String::from).collect()
    }
}

impl Trial {
    /// Whether the other has all of this one's cures, and more. Fast math includes reassociation.
    pub fn asks_less_than(&self, other: &Trial) -> bool {
        let is_included = |cure: &SourceCure| {
            other.cures.contains(cure)
                || *cure == SourceCure::Reassociation && other.cures.contains(&SourceCure::FastMath)
        };
        self.cures != other.cures && self.cures.iter().all(is_included)
    }
}

impl Repair {
    /// Whether the code may differ from that of the real build in ways that nobody can tell.
    pub fn is_rough(&self) -> bool {
        matches!(self, Repair::EmptyHeaders(_) | Repair::AssemblyAlone(_))
    }
}

impl NativeBuild {
    pub fn is_rough(&self) -> bool {
        self.repairs.iter().any(Repair::is_rough)
    }

    pub fn is_assembly_alone(&self) -> bool {
        matches!(self.repairs.last(), Some(Repair::AssemblyAlone(_)))
    }

    /// Gives the build's flags as its compiler spells them.
    pub fn shown_flags(&self) -> Vec<String> {
        self.spelled(self.flags.given_to(self.family))
    }

    pub fn spelled(&self, flags: &[String]) -> Vec<String> {
        match self.family {
            Family::Clang | Family::Gcc => flags.into(),
            Family::Rustc | Family::Cargo => {
                flags.iter().filter_map(|it| Flags::for_rustc(it)).collect()
            }
        }
    }
}
