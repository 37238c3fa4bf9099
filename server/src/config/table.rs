//! Every setting, once. The `Settings` struct, its defaults, parsing, the cache keys, the tools'
//! flags, `docs/settings.md`, the JSON schema and VS Code's settings page all come from this table.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::path::PathBuf;

use super::choices::{Compiler, Dialect, Isa};
use super::command::CompileCommand;
use super::declare::declare_settings;
use super::tool::ToolSetting;
use crate::source::Line;

pub(super) struct Setting {
    /// In kebab case, with a dot after its group.
    pub key: &'static str,
    pub kind: Kind,
    pub help: &'static str,
}

/// How a value is checked and stored.
pub(super) enum Kind {
    Cpu,
    Gpus,
    Defines,
    Includes,
    Flags,
    Preludes,
    Instantiations,
    LocalBytes,
    /// A file that is only read.
    File(fn(&mut Settings, Option<PathBuf>)),
    /// The function gets one of the names.
    Choice(&'static [&'static str], fn(&mut Settings, &'static str)),
    Switch(fn(&mut Settings, bool)),
    Whole(RangeInclusive<u32>, fn(&mut Settings, u32)),
    Number(RangeInclusive<f64>, fn(&mut Settings, f64)),
    /// A path, or a name on PATH.
    Program(fn(&mut Tools) -> &mut ToolSetting),
    /// A file or folder that a program loads.
    Library(fn(&mut Tools) -> &mut ToolSetting),
}

declare_settings! {
    /// The settings in force for one file. Paths are absolute, and `flags` holds one argument an
    /// item. Names of CPUs and GPUs are as the user wrote them: `analysis` checks those.
    struct Settings {
        report cpu: Option<String> = None, "cpu",
            Kind::Cpu,
            "The CPU core for assembly, by LLVM's or OSACA's name (`znver4`, `SPR`); `kernel-lens \
             targets` lists them. Unset: this machine's if it runs the file's ISA, else \
             `sapphirerapids` or `neoverse-v2`.";
        report gpu: Vec<String> = Vec::new(), "gpu",
            Kind::Gpus,
            "The GPUs to compile for: `gfx90a`, `sm_80`, or `opencl:P:D` for an installed driver. \
             The first is in the hint, all are in the hover. Unset: this machine's, else `gfx1030`, \
             or `sm_80` for CUDA.";
        tool compiler: Option<Compiler> = None, "compiler",
            Kind::Choice(
                &["auto", "clang", "gcc", "nvcc", "comgr"],
                |s, name| s.compiler = Compiler::named(name),
            ),
            "The family of compilers. `auto` takes the one that the compile database names, else \
             nvcc for CUDA where there is an SDK, comgr for OpenCL where ROCm is installed, else \
             clang.";
        tool defines: Vec<String> = Vec::new(), "defines",
            Kind::Defines,
            "Macros, as `NAME` or `NAME=VALUE`.";
        tool includes: Vec<PathBuf> = Vec::new(), "includes",
            Kind::Includes,
            "Folders to search for included files.";
        tool flags: Vec<String> = Vec::new(), "flags",
            Kind::Flags,
            "More compiler flags, such as `-cl-fast-relaxed-math`. Those from a project or an editor \
             must be on the allow-list.";
        tool preludes: Vec<PathBuf> = Vec::new(), "preludes",
            Kind::Preludes,
            "Files that the host program joins in front of this one, in order.";
        tool instantiations: Vec<String> = Vec::new(), "instantiations",
            Kind::Instantiations,
            "Template kernels to compile although nothing launches them, such as `gemm<float, 16>`.";
        tool opencl_version: String = "1.2".into(), "opencl-version",
            Kind::Choice(
                &["1.0", "1.1", "1.2", "2.0", "3.0"],
                |s, name| s.opencl_version = name.into(),
            ),
            "The version of OpenCL C.";
        tool work_group_size: Option<u32> = None, "work-group-size",
            Kind::Whole(1..=1024, |s, size| s.work_group_size = Some(size)),
            "Work-items in a group, for kernels that neither state it nor are launched with a \
             constant. It bears on occupancy, and for OpenCL on AMD it sets the register budget.";
        tool wave_size: Option<u32> = None, "wave-size",
            Kind::Choice(&["auto", "32", "64"], |s, name| s.wave_size = name.parse().ok()),
            "Lanes in a wave, on AMD GPUs that offer both sizes.";
        report local_bytes: BTreeMap<String, u32> = BTreeMap::new(), "local-bytes",
            Kind::LocalBytes,
            "Bytes of `__local` arguments or dynamic shared memory: one number, or a number for each \
             kernel's name, with `*` for the rest. Unset: such a kernel's occupancy is an upper \
             bound.";
        report memory_latency: u32 = 320, "memory-latency",
            Kind::Whole(1..=100_000, |s, cycles| s.memory_latency = cycles),
            "Cycles that an access to vector memory is assumed to take, in loops on AMD GPUs.";
        tool isa: Option<Isa> = None, "isa",
            Kind::Choice(&["auto", "x86", "aarch64", "amdgpu"], |s, name| s.isa = Isa::named(name)),
            "The instruction set of assembly, where it is not detected rightly.";
        tool dialect: Option<Dialect> = None, "dialect",
            Kind::Choice(
                &["auto", "gas", "intel", "apple", "nasm", "masm", "listing"],
                |s, name| s.dialect = Dialect::named(name),
            ),
            "The dialect of assembly, where it is not detected rightly. `gas` has AT&T operands on \
             x86, and `intel` is GAS with Intel operands.";
        tool assemble: Option<bool> = None, "assemble",
            Kind::Switch(|s, on| s.assemble = Some(on)),
            "Run the dialect's assembler, and show its errors. In the terminal it is off unless \
             set.";
        report profile: Option<PathBuf> = None, "profile",
            Kind::File(|s, path| s.profile = path),
            "A profile from perf, callgrind, Nsight Compute, rocprofv3 or GPGPU-Sim, whose counts \
             are shown on the lines.";
        report compile_while_typing: Option<bool> = None, "compile-while-typing",
            Kind::Choice(
                &["auto", "always", "never"],
                |s, name| s.compile_while_typing = (name != "auto").then_some(name == "always"),
            ),
            "Whether C, C++, Rust and Fortran are compiled after each edit, and not only when they \
             are opened and saved. `auto` does so for a file that compiles quickly.";
        report debounce_ms: u32 = 250, "debounce-ms",
            Kind::Whole(0..=60_000, |s, pause| s.debounce_ms = pause),
            "Milliseconds after the last edit before a compiler or assembler starts. Saving starts \
             it at once, and an edited kernel of a large file waits half as long.";
    }

    hints: struct Hints {
        report kernels: bool = true, "hints.kernels",
            Kind::Switch(|s, on| s.hints.kernels = on),
            "Show registers, memory and occupancy for each kernel.";
        report kernel_lines: bool = true, "hints.kernel-lines",
            Kind::Switch(|s, on| s.hints.kernel_lines = on),
            "Show instructions and live registers for each line of a kernel.";
        report loops: bool = true, "hints.loops",
            Kind::Switch(|s, on| s.hints.loops = on),
            "Show cycles per iteration for each assembly loop.";
        report source_loops: bool = true, "hints.source-loops",
            Kind::Switch(|s, on| s.hints.source_loops = on),
            "Compile C, C++, Rust and Fortran in the editor, and show cycles per element for each \
             loop.";
        report instructions: bool = true, "hints.instructions",
            Kind::Switch(|s, on| s.hints.instructions = on),
            "Show throughput and latency for each instruction.";
        report outside_loops: bool = false, "hints.outside-loops",
            Kind::Switch(|s, on| s.hints.outside_loops = on),
            "Also show them for the instructions outside loops, in a file that has loops.";
    }

    thresholds: struct Thresholds {
        report port_pressure: f64 = 2.0, "thresholds.port-pressure",
            Kind::Number(1.0..=1e6, |s, ratio| s.thresholds.port_pressure = ratio),
            "Warn when a loop's port bound is this many times both other bounds.";
        report carried_dependency: f64 = 2.0, "thresholds.carried-dependency",
            Kind::Number(1.0..=1e6, |s, ratio| s.thresholds.carried_dependency = ratio),
            "Warn when a loop's latency bound is this many times both other bounds.";
        report low_occupancy: f64 = 0.5, "thresholds.low-occupancy",
            Kind::Number(0.0..=1.0, |s, share| s.thresholds.low_occupancy = share),
            "Warn when a kernel's occupancy is below this share of the target's most. 0 turns the \
             warning off.";
    }

    budgets: struct Budgets {
        report max_vgprs: Option<u32> = None, "budgets.max-vgprs",
            Kind::Whole(0..=u32::MAX, |s, most| s.budgets.max_vgprs = Some(most)),
            "The most VGPRs that a kernel may use; on NVIDIA, registers per thread.";
        report max_spills: Option<u32> = None, "budgets.max-spills",
            Kind::Whole(0..=u32::MAX, |s, most| s.budgets.max_spills = Some(most)),
            "The most VGPR and SGPR spills, together, that a kernel may have.";
        report min_occupancy: Option<u32> = None, "budgets.min-occupancy",
            Kind::Whole(0..=u32::MAX, |s, least| s.budgets.min_occupancy = Some(least)),
            "The fewest waves per SIMD that a kernel may reach; on NVIDIA, warps per SM.";
        report max_cycles: Option<f64> = None, "budgets.max-cycles",
            Kind::Number(0.0..=1e9, |s, most| s.budgets.max_cycles = Some(most)),
            "The most cycles per iteration that a loop or marked region may take.";
    }

    /// Only the user's config, `initializationOptions`, flags and the environment set these.
    tools: struct Tools {
        tool clang: ToolSetting = ToolSetting::unset("clang"), "tools.clang",
            Kind::Program(|tools| &mut tools.clang),
            "The clang to compile with. `llvm-ml` is taken from beside it.";
        tool device_libs: ToolSetting = ToolSetting::unset("device-libs"), "tools.device-libs",
            Kind::Library(|tools| &mut tools.device_libs),
            "The folder of ROCm's device libraries, which holds `ocml.bc`.";
        tool ptxas: ToolSetting = ToolSetting::unset("ptxas"), "tools.ptxas",
            Kind::Program(|tools| &mut tools.ptxas),
            "NVIDIA's `ptxas`.";
        tool cuda_path: ToolSetting = ToolSetting::unset("cuda-path"), "tools.cuda-path",
            Kind::Library(|tools| &mut tools.cuda_path),
            "The root of a CUDA SDK, or a conda prefix that holds one, for nvcc and its headers.";
        tool comgr: ToolSetting = ToolSetting::unset("comgr"), "tools.comgr",
            Kind::Library(|tools| &mut tools.comgr),
            "AMD's compiler library, `libamd_comgr.so`.";
        tool libclc: ToolSetting = ToolSetting::unset("libclc"), "tools.libclc",
            Kind::Library(|tools| &mut tools.libclc),
            "libclc's `nvptx64--nvidiacl.bc`, for OpenCL on NVIDIA targets.";
        tool gcc: ToolSetting = ToolSetting::unset("gcc"), "tools.gcc",
            Kind::Program(|tools| &mut tools.gcc),
            "The gcc for C and C++, where `compiler` or the compile database asks for gcc.";
        tool gfortran: ToolSetting = ToolSetting::unset("gfortran"), "tools.gfortran",
            Kind::Program(|tools| &mut tools.gfortran),
            "The gfortran to compile Fortran with.";
        tool rustc: ToolSetting = ToolSetting::unset("rustc"), "tools.rustc",
            Kind::Program(|tools| &mut tools.rustc),
            "The rustc to compile Rust with, where cargo is not used.";
        tool cargo: ToolSetting = ToolSetting::unset("cargo"), "tools.cargo",
            Kind::Program(|tools| &mut tools.cargo),
            "The cargo that builds a package's dependencies, such as `cargo`. It runs the project's \
             build scripts and macros, so it is used only where this is set.";
        tool nasm: ToolSetting = ToolSetting::unset("nasm"), "tools.nasm",
            Kind::Program(|tools| &mut tools.nasm),
            "The `nasm` that expands and checks NASM files.";
    }

    @derived {
        /// Where comments give one budget several values: the budgets in force above each such
        /// line, from the top down. `budgets` holds from the last one on.
        budgets_above: Vec<(Line, Budgets)>,
        /// The file's entry in a compile database.
        command: Option<CompileCommand>,
        /// The editor's workspace folder or the terminal's working folder, if it holds the file.
        workspace: Option<PathBuf>,
    }
}
