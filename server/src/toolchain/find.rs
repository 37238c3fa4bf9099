//! Where the tools are. The workspace is never searched.

use std::path::{Path, PathBuf};

use super::places::{self, is_program};
use super::sdks::cuda_target_folder;
use crate::config::{ChosenPath, Isa, ToolSetting, Tools};
use crate::source::Remedy;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Tool {
    Clang,
    /// The folder of ROCm's bitcode libraries.
    DeviceLibs,
    Ptxas,
    Nvdisasm,
    /// libclc's bitcode file for NVPTX.
    Libclc,
    /// The root of a CUDA SDK with headers.
    CudaSdk,
    /// It is taken from the CUDA SDK.
    Nvcc,
    /// The file of AMD's compiler library.
    Comgr,
    Nasm,
    /// GNU `as` for x86-64.
    GasX86,
    /// GNU `as` for AArch64.
    GasAarch64,
    /// `llvm-ml`, from beside clang.
    Masm,
    Gcc(Isa),
    Gfortran(Isa),
    Rustc,
    Cargo,
}

/// A tool that is not there, or that cannot do the job.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Missing {
    /// It names the tool, where it was looked for, and how to get it.
    pub reason: String,
    /// Whether `doctor --install` gets the tool.
    pub is_installable: bool,
    /// The setting that names it wrongly, without `tools.`. Installing would not help then.
    pub wrong_setting: Option<&'static str>,
}

impl Missing {
    pub fn remedy(&self) -> Option<Remedy> {
        let setting = self.wrong_setting.map(Remedy::ToolSetting);
        setting.or(self.is_installable.then_some(Remedy::Install))
    }
}

/// The oldest release that kernel-lens is tested with.
pub(crate) const OLDEST_CLANG: u32 = 19;

const LIBCLC_FILE: &str = "nvptx64--nvidiacl.bc";

/// The versions tried for names such as `clang-22`, with room for releases to come.
const CLANG_VERSIONS: std::ops::RangeInclusive<u32> = 14..=40;

/// Starts no process. A path that the user chose is never traded for another.
pub(crate) fn find(tool: Tool, tools: &Tools) -> Result<PathBuf, Missing> {
    match tool.setting(tools).and_then(ToolSetting::chosen) {
        Some(ChosenPath {
            path,
            origin,
            setting,
        }) => tool.at(&path).ok_or_else(|| {
            let reason = format!(
                "cannot find {} at {}, which {origin} names; correct that, or unset it and run \
                 `kernel-lens doctor --install`",
                tool.name(),
                path.display()
            );
            Missing {
                reason,
                is_installable: true,
                wrong_setting: setting,
            }
        }),
        None => search(tool, tools).ok_or_else(|| Missing {
            reason: format!("cannot find {} {}", tool.name(), tool.way_out(tools)),
            is_installable: tool.is_installable(),
            wrong_setting: None,
        }),
    }
}

/// The user's choice that led to a program, if one did.
pub(crate) fn choice_of(program: &Path, tools: &Tools) -> Option<ChosenPath> {
    let mut chosen = [Tool::Clang, Tool::Ptxas, Tool::Nasm].into_iter();
    let tool = chosen.find(|&tool| find(tool, tools).is_ok_and(|found| found == program))?;
    tool.setting(tools)?.chosen()
}

fn search(tool: Tool, tools: &Tools) -> Option<PathBuf> {
    let program =
        |names: &[&str]| places::program_folders().find_map(|folder| first_program(&folder, names));
    match tool {
        Tool::Clang => places::program_folders()
            .filter(|folder| folder.is_dir())
            .find_map(|folder| newest_clang(&folder)),
        Tool::Masm => beside(&find(Tool::Clang, tools).ok()?, "llvm-ml"),
        Tool::Nasm => program(&["nasm"]),
        // The user's own build takes these from PATH, and so do we.
        Tool::Gcc(isa) | Tool::Gfortran(isa) if isa != Isa::OF_THIS_MACHINE => {
            places::on_path(format!("{}-linux-gnu-{}", isa.architecture(), tool.name()))
        }
        Tool::Gcc(_) | Tool::Gfortran(_) | Tool::Rustc | Tool::Cargo => {
            places::on_path(tool.name())
        }
        Tool::GasX86 => program(&["x86_64-linux-gnu-as"]).or_else(|| native_assembler("x86_64")),
        Tool::GasAarch64 => {
            program(&["aarch64-linux-gnu-as"]).or_else(|| native_assembler("aarch64"))
        }
        Tool::Ptxas => program(&["ptxas"]).or_else(|| {
            let chosen = tools.cuda_path.chosen().map(|sdk| sdk.path);
            let roots = chosen.into_iter().chain(places::cuda_roots());
            roots
                .map(|root| root.join("bin/ptxas"))
                .find(|path| is_program(path))
        }),
        Tool::Nvdisasm => {
            let by_ptxas = || beside(&find(Tool::Ptxas, tools).ok()?, "nvdisasm");
            let in_sdk =
                || first_program(&find(Tool::CudaSdk, tools).ok()?.join("bin"), ["nvdisasm"]);
            by_ptxas()
                .or_else(in_sdk)
                .or_else(|| program(&["nvdisasm"]))
        }
        Tool::CudaSdk => places::cuda_roots().find_map(|root| tool.at(&root)),
        Tool::Nvcc => first_program(&find(Tool::CudaSdk, tools).ok()?.join("bin"), ["nvcc"]),
        Tool::Comgr => places::rocm_roots().find_map(|root| tool.at(&root.join("lib"))),
        Tool::DeviceLibs => library_prefixes(tools)
            .flat_map(|prefix| places::device_lib_folders(&prefix))
            .find_map(|folder| tool.at(&folder)),
        Tool::Libclc => library_prefixes(tools)
            .flat_map(|prefix| {
                ["lib/clc", "lib64/clc", "share/clc"].map(|folder| prefix.join(folder))
            })
            .find_map(|folder| tool.at(&folder)),
    }
}

/// Clang's own prefix comes first, as it cannot read bitcode from a later LLVM.
fn library_prefixes(tools: &Tools) -> impl Iterator<Item = PathBuf> {
    let clang = find(Tool::Clang, tools)
        .ok()
        .and_then(|clang| clang.canonicalize().ok());
    let own = clang.and_then(|clang| Some(clang.parent()?.parent()?.to_owned()));
    own.into_iter()
        .chain(places::prefixes())
        .chain(["/usr/local", "/usr"].map(PathBuf::from))
}

/// Where a system has several, the plain name is its default and rarely its newest.
fn newest_clang(folder: &Path) -> Option<PathBuf> {
    let versioned = CLANG_VERSIONS
        .rev()
        .map(|version| format!("clang-{version}"));
    first_program(folder, versioned.chain(["clang".into()]))
}

/// The LLVM tool of clang's own release: `NAME-22` for `clang-22`, or `NAME` where its link leads.
pub(crate) fn beside(clang: &Path, name: &str) -> Option<PathBuf> {
    let sibling = |clang: &Path| {
        let file = clang.file_name()?.to_str()?;
        let version = file
            .strip_prefix("clang-")
            .filter(|rest| rest.parse::<u32>().is_ok());
        let versioned = version.map(|version| format!("{name}-{version}"));
        first_program(clang.parent()?, versioned.into_iter().chain([name.into()]))
    };
    sibling(&clang.canonicalize().ok()?).or_else(|| sibling(clang))
}

/// On Linux, `as` is GNU's, for the machine's own architecture.
fn native_assembler(architecture: &str) -> Option<PathBuf> {
    let native = cfg!(target_os = "linux") && std::env::consts::ARCH == architecture;
    places::program_folders()
        .filter(|_| native)
        .find_map(|folder| first_program(&folder, ["as"]))
}

fn first_program(folder: &Path, names: impl IntoIterator<Item: AsRef<Path>>) -> Option<PathBuf> {
    names
        .into_iter()
        .map(|name| folder.join(name))
        .find(|path| is_program(path))
}

impl Tool {
    pub fn name(self) -> &'static str {
        match self {
            Tool::Clang => "clang",
            Tool::DeviceLibs => "ROCm device libraries",
            Tool::Ptxas => "ptxas",
            Tool::Nvdisasm => "nvdisasm",
            Tool::Libclc => "libclc",
            Tool::CudaSdk => "CUDA SDK",
            Tool::Nvcc => "nvcc",
            Tool::Comgr => "comgr",
            Tool::Nasm => "nasm",
            Tool::GasX86 => "GNU as for x86-64",
            Tool::GasAarch64 => "GNU as for AArch64",
            Tool::Masm => "llvm-ml",
            Tool::Gcc(_) => "gcc",
            Tool::Gfortran(_) => "gfortran",
            Tool::Rustc => "rustc",
            Tool::Cargo => "cargo",
        }
    }

    fn is_installable(self) -> bool {
        !matches!(
            self,
            Tool::Libclc
                | Tool::CudaSdk
                | Tool::Nvcc
                | Tool::Comgr
                | Tool::GasX86
                | Tool::GasAarch64
                | Tool::Gcc(_)
                | Tool::Gfortran(_)
                | Tool::Rustc
                | Tool::Cargo
        )
    }

    fn setting(self, tools: &Tools) -> Option<&ToolSetting> {
        match self {
            Tool::Clang => Some(&tools.clang),
            Tool::DeviceLibs => Some(&tools.device_libs),
            Tool::Ptxas => Some(&tools.ptxas),
            Tool::Libclc => Some(&tools.libclc),
            Tool::CudaSdk => Some(&tools.cuda_path),
            Tool::Nasm => Some(&tools.nasm),
            Tool::Comgr => Some(&tools.comgr),
            Tool::Gcc(_) => Some(&tools.gcc),
            Tool::Gfortran(_) => Some(&tools.gfortran),
            Tool::Rustc => Some(&tools.rustc),
            Tool::Cargo => Some(&tools.cargo),
            Tool::Nvcc | Tool::Nvdisasm | Tool::Masm | Tool::GasX86 | Tool::GasAarch64 => None,
        }
    }

    /// The tool as an absolute path, if `path` leads to it. A program's bare name is one on PATH.
    fn at(self, path: &Path) -> Option<PathBuf> {
        let absolute = std::path::absolute(path).ok()?;
        let holding = |file: &str| absolute.join(file).is_file().then(|| absolute.clone());
        match self {
            Tool::DeviceLibs => holding("ocml.bc"),
            Tool::CudaSdk => cuda_target_folder(&absolute).map(|_| absolute),
            Tool::Comgr => {
                let names = ["libamd_comgr.so", "libamd_comgr.so.3", "libamd_comgr.so.2"];
                let mut files = names
                    .map(|name| absolute.join(name))
                    .into_iter()
                    .chain([absolute]);
                files.find(|file| file.is_file())
            }
            Tool::Libclc => [absolute.join(LIBCLC_FILE), absolute]
                .into_iter()
                .find(|file| file.is_file()),
            _ if path.parent() == Some(Path::new("")) => places::on_path(path),
            _ => is_program(&absolute).then_some(absolute),
        }
    }

    fn way_out(self, tools: &Tools) -> String {
        let variable = self
            .setting(tools)
            .map(ToolSetting::variable)
            .unwrap_or_default();
        let install = "run `kernel-lens doctor --install`";
        let searched = "in the installed toolchain, ROCm, conda or PATH";
        match self {
            Tool::Clang | Tool::Ptxas | Tool::Nasm => {
                format!("{searched}; {install}, or set {variable}")
            }
            Tool::Nvdisasm => format!("beside ptxas, in the CUDA SDK or on PATH; {install}"),
            Tool::Masm => {
                format!("beside clang; {install}, or install the LLVM tools of clang's release")
            }
            Tool::DeviceLibs => format!(
                "beside clang, or in ROCm, conda or /usr; {install}, or set \
                 {variable} to the folder of ocml.bc"
            ),
            Tool::Libclc => format!(
                "beside clang or in /usr; install libclc (Debian: libclc-19), or set \
                 {variable} to {LIBCLC_FILE}"
            ),
            Tool::CudaSdk | Tool::Nvcc => format!(
                "in CUDA_PATH, on PATH or in /usr/local/cuda; run `kernel-lens doctor --install cuda`, or set {}",
                tools.cuda_path.variable()
            ),
            Tool::Comgr => format!(
                "in ROCM_PATH or /opt/rocm; install ROCm, or set {variable} to libamd_comgr.so"
            ),
            Tool::Gcc(isa) | Tool::Gfortran(isa) => {
                format!(
                    "for {} on PATH; install it, or set {variable}",
                    isa.architecture()
                )
            }
            Tool::Rustc | Tool::Cargo => format!("on PATH; install Rust, or set {variable}"),
            Tool::GasX86 => "on PATH; install it (Debian: binutils-x86-64-linux-gnu)".into(),
            Tool::GasAarch64 => "on PATH; install it (Debian: binutils-aarch64-linux-gnu)".into(),
        }
    }
}
