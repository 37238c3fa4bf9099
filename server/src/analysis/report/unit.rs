//! A unit is a part of a file that has figures. Each sort of figure is a facet, and a unit has
//! those facets that are known for it, whatever its language.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use super::source::SourceLoop;
use crate::analysis::advice::Advice;
use crate::analysis::amdgpu::GpuCode;
use crate::analysis::assembly::{BodyLine, CostedCode, KeptCost};
use crate::asm::program::StatementId;
use crate::build::{Alignment, Build};
use crate::config::CompileCommand;
use crate::gpu::timing::Pass;
use crate::gpu::{
    Class, Executable, Listing, Location, Occupancy, PrivateVariable, Resources, SpillingLoop,
    Vendor, demangle,
};
use crate::measure::loops::Timed;
use crate::source::{Doubt, Figure, Freshness, Line, Range};

#[derive(Clone, Default)]
pub(crate) struct Unit {
    pub kind: UnitKind,
    /// The demangled name of a kernel or a function, a loop's label, or a region's name. It is
    /// empty where there is none.
    pub name: String,
    /// A compiled unit's symbol, which tells overloads apart.
    pub symbol: String,
    /// The function that holds a loop.
    pub function: Option<String>,
    /// Where the unit is pointed at: a kernel's name, or the line of a loop's label. For one that
    /// a macro holds whole, this is the macro's invocation.
    pub range: Range,
    pub last_line: Line,
    /// The CPU or GPU that the figures are for.
    pub target: String,
    pub freshness: Freshness,
    /// Why the figures are less than exact.
    pub doubts: Vec<Doubt>,
    pub compilation: Compilation,
    /// A loop that was read from a binary has this. Its lines are then those of the source file.
    pub in_binary: Option<PlaceInBinary>,
    pub resources: Option<Box<ResourceUse>>,
    pub cycles: Option<LoopCycles>,
    pub wave_cycles: Option<Box<WaveCycles>>,
    /// The part of a profile that was spent in it, from 0 to 1.
    pub share: Option<f64>,
    /// Only a machine loop that was compiled from the analysed file has it.
    pub source_loop: Option<Box<SourceLoop>>,
    /// What a compiler made of each line.
    pub lines: Vec<CompiledLine>,
    /// The instructions that are written on its lines. Only the unit of a whole file has them.
    pub written: Option<Arc<CostedCode>>,
    /// The same, for a file of assembly for an AMD GPU.
    pub gpu_code: Option<GpuCode>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum UnitKind {
    Kernel,
    Function,
    /// An innermost loop.
    Loop,
    /// The code between markers, or that which `--lines` chooses.
    Region,
    /// A whole file of assembly. It has cycles only if it has no loop or region.
    #[default]
    File,
}

#[derive(Clone, Debug)]
pub(crate) struct PlaceInBinary {
    /// The object that holds it, in a static library.
    pub member: Option<String>,
    pub address: u64,
    /// Without DWARF there is none, and a line is the number of an instruction in its function.
    pub source_file: Option<PathBuf>,
}

/// How a unit was compiled. All of it is empty for assembly.
#[derive(Clone, Debug, Default)]
pub(crate) struct Compilation {
    /// Such as `clang 22.1.0`, or the driver and its version.
    pub compiler: String,
    /// The device and platform of an installed driver.
    pub device: Option<String>,
    pub platform: Option<String>,
    /// The user's defines, include folders and flags, as arguments.
    pub options: Vec<String>,
    /// A header or a fragment is compiled through this file.
    pub includer: Option<PathBuf>,
    /// The entry of the compile database that the options come from.
    pub command: Option<CompileCommand>,
}

/// What a kernel takes of a GPU.
#[derive(Clone, Debug, Default)]
pub(crate) struct ResourceUse {
    pub vendor: Vendor,
    pub figures: Resources,
    /// The figures at the last save, for the first target of a document that is being edited.
    pub saved: Option<Resources>,
    pub model: Option<Occupancy>,
    pub spilling_loops: Vec<SpillingLoop>,
    /// The largest first.
    pub private_variables: Vec<PrivateVariable>,
    pub listing: KernelListing,
}

/// What an iteration of a loop costs on a CPU.
#[derive(Clone)]
pub(crate) struct LoopCycles {
    pub code: Arc<CostedCode>,
    /// The assumed path, as indexes of the code's instructions. `cost` indexes this list.
    pub body: Vec<usize>,
    /// What always runs just before the loop, as such indexes too.
    pub lead_in: Vec<usize>,
    pub cost: Arc<KeptCost>,
    /// It is worked out when first asked for, and kept for as long as the loop is not edited.
    pub(in crate::analysis) advice: Arc<OnceLock<Option<Advice>>>,
    /// What came of running it on this CPU, if anyone asked for that.
    pub timed: Option<Timed>,
    /// The place of the loop's label, when that is inside a macro's body.
    pub body_line: Option<BodyLine>,
}

/// What a pass through a loop costs on an AMD GPU.
#[derive(Clone)]
pub(crate) struct WaveCycles {
    pub code: GpuCode,
    /// The assumed path.
    pub body: Vec<StatementId>,
    pub pass: Pass,
    /// How many waves each SIMD holds.
    pub waves: Figure<u32>,
    /// For a loop that a compiler made, the line of the analysed text for each instruction of `body`.
    pub source_lines: Option<Vec<Line>>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct CompiledLine {
    pub line: Line,
    pub instructions: u32,
    pub live_vgprs: Option<u32>,
}

/// The code of a kernel and of the functions that it calls.
#[derive(Clone, Debug, Default)]
pub(crate) struct KernelListing {
    pub(in crate::analysis) build: Arc<Build>,
    /// A disassembler's listings, which take the place of the build's.
    pub(in crate::analysis) machine_code: Option<Arc<HashMap<String, Listing>>>,
    /// The kernel's symbol is the first.
    pub(in crate::analysis) symbols: Vec<String>,
    pub(in crate::analysis) alignment: Arc<Alignment>,
}

/// An instruction or a label of a listing.
pub(crate) struct ListedStatement<'a> {
    pub text: &'a str,
    /// `None` is a label.
    pub class: Option<Class>,
    pub line: Option<Line>,
    /// For inlined code: its places in the text that was compiled, innermost first.
    pub inlined: &'a [Location],
}

impl Unit {
    pub fn first_line(&self) -> Line {
        self.range.start.line
    }

    pub fn holds_line(&self, line: Line) -> bool {
        (self.first_line()..=self.last_line).contains(&line)
    }

    /// The name, if it has one.
    pub fn label(&self) -> Option<&str> {
        Some(self.name.as_str()).filter(|name| !name.is_empty())
    }
}

impl KernelListing {
    pub fn executable(&self) -> Option<&Arc<Executable>> {
        self.build.executable.as_ref()
    }

    /// Whether it is not machine code yet, so that ptxas still optimises it.
    pub fn is_ptx(&self) -> bool {
        self.build.vendor == Vendor::Nvidia && self.machine_code.is_none()
    }

    /// Each function's name and statements, the kernel first.
    pub fn functions(
        &self,
    ) -> impl Iterator<Item = (String, impl Iterator<Item = ListedStatement<'_>>)> {
        let listings = self.machine_code.as_deref().unwrap_or(&self.build.listings);
        self.symbols.iter().filter_map(|symbol| {
            let rows = listings.get(symbol)?.rows.iter();
            let statements = rows.map(|row| ListedStatement {
                text: &row.text,
                class: row.class,
                line: row.line.and_then(|line| self.alignment.line(line)),
                inlined: &row.inlined,
            });
            Some((demangle(symbol), statements))
        })
    }

    pub fn instructions(&self) -> impl Iterator<Item = ListedStatement<'_>> {
        let statements = self.functions().flat_map(|(_, statements)| statements);
        statements.filter(|statement| statement.class.is_some())
    }

    /// The lines of the present text that an inlined statement comes through, innermost first.
    pub fn inlined_lines(&self, statement: &ListedStatement) -> impl Iterator<Item = Line> {
        let in_this_file = statement.inlined.iter().filter(|it| it.file.is_none());
        in_this_file.filter_map(|it| self.alignment.line(it.position.line))
    }

    /// The functions that the kernel calls and that were not inlined, directly or not.
    pub fn callees(&self) -> impl Iterator<Item = String> {
        self.symbols.iter().skip(1).map(|symbol| demangle(symbol))
    }
}
