//! The settings in force for one file.

use crate::source::Line;
use std::collections::BTreeMap;
use std::path::PathBuf;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Settings {
    /// As the user wrote it; `analysis` checks CPU and GPU names.
    pub cpu: Option<String>,
    /// Empty means the default. The first is the one in the hint.
    pub gpu: Vec<String>,
    pub isa: Option<Isa>,
    pub dialect: Option<Dialect>,
    /// `NAME` or `NAME=VALUE`.
    pub defines: Vec<String>,
    /// Absolute folders.
    pub includes: Vec<PathBuf>,
    /// Other compiler flags, one argument each, past the allow-list where their layer needs it.
    pub flags: Vec<String>,
    /// Files that the host program joins in front of this one.
    pub preludes: Vec<PathBuf>,
    /// Such as `1.2`.
    pub opencl_version: String,
    pub work_group_size: Option<u32>,
    pub wave_size: Option<u32>,
    /// Bytes of `__local` arguments or dynamic shared memory: by kernel name, or `*` for all.
    pub local_bytes: BTreeMap<String, u32>,
    /// Whether to run the dialect's assembler. Unset: in the editor, and not in the CLI.
    pub assemble: Option<bool>,
    pub debounce_ms: u32,
    pub hints: Hints,
    pub thresholds: Thresholds,
    pub budgets: Budgets,
    /// Where comments give one budget several values: the budgets in force above each such line,
    /// from the top down. `budgets` holds from the last one on.
    pub budgets_above: Vec<(Line, Budgets)>,
    pub tools: Tools,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Isa {
    X86,
    Aarch64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Dialect {
    /// GAS, with AT&T operands on x86.
    Gas,
    /// GAS with Intel operands.
    Intel,
    Apple,
    Nasm,
    Masm,
    Listing,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Hints {
    pub kernels: bool,
    pub kernel_lines: bool,
    pub loops: bool,
    pub instructions: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Thresholds {
    /// Warn when the port bound is this many times both other bounds.
    pub port_pressure: f64,
    /// Warn when the latency bound is this many times both other bounds.
    pub carried_dependency: f64,
    /// Warn when occupancy is below this share of the target's most.
    pub low_occupancy: f64,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Budgets {
    pub max_vgprs: Option<u32>,
    pub max_spills: Option<u32>,
    pub min_occupancy: Option<u32>,
    pub max_cycles: Option<f64>,
}

/// Paths of programs. Only the user's config, `initializationOptions`, flags and the environment
/// set these.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Tools {
    pub clang: Option<PathBuf>,
    pub device_libs: Option<PathBuf>,
    pub ptxas: Option<PathBuf>,
    pub nasm: Option<PathBuf>,
    pub cuda_path: Option<PathBuf>,
    pub libclc: Option<PathBuf>,
}

impl Settings {
    /// The budgets for a kernel or loop that ends on this line.
    pub fn budgets_at(&self, line: Line) -> &Budgets {
        let passed = self
            .budgets_above
            .partition_point(|&(change, _)| change <= line);
        self.budgets_above
            .get(passed)
            .map_or(&self.budgets, |(_, budgets)| budgets)
    }

    /// Takes the place of an earlier definition or `-U` of the same macro.
    pub fn define(&mut self, definition: &str) {
        let name = macro_name(definition);
        self.defines.retain(|earlier| macro_name(earlier) != name);
        self.flags
            .retain(|flag| flag.strip_prefix("-U") != Some(name));
        self.defines.push(definition.into());
    }
}

/// The `NAME` of `NAME`, `NAME=1` or `NAME(x)=x`.
pub(super) fn macro_name(definition: &str) -> &str {
    definition.split(['=', '(']).next().unwrap_or_default()
}

impl Default for Settings {
    fn default() -> Settings {
        Settings {
            cpu: None,
            gpu: Vec::new(),
            isa: None,
            dialect: None,
            defines: Vec::new(),
            includes: Vec::new(),
            flags: Vec::new(),
            preludes: Vec::new(),
            opencl_version: "1.2".into(),
            work_group_size: None,
            wave_size: None,
            local_bytes: BTreeMap::new(),
            assemble: None,
            debounce_ms: 250,
            hints: Hints {
                kernels: true,
                kernel_lines: true,
                loops: true,
                instructions: true,
            },
            thresholds: Thresholds {
                port_pressure: 2.0,
                carried_dependency: 2.0,
                low_occupancy: 0.5,
            },
            budgets: Budgets::default(),
            budgets_above: Vec::new(),
            tools: Tools::default(),
        }
    }
}
