//! Getting the toolchain through the machine's package managers.

use std::collections::BTreeMap;
use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
use clap::ValueEnum;

use crate::cli::output;
use crate::toolchain::{self, OLDEST_CLANG, Tool, installed_cuda, installed_toolchain, on_path};

const LLVM_RELEASE: u32 = 22;

const CUDA_RELEASE: &str = "13.2";

/// What can be installed by itself, named by the language that needs it.
#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(super) enum Part {
    /// Clang and the ROCm device libraries
    #[value(alias = "hip")]
    Opencl,
    /// NVIDIA's nvcc, with its headers and a host compiler
    Cuda,
    /// NVIDIA's ptxas and nvdisasm
    Ptx,
    /// Clang, LLVM's tools and nasm, for macros and assemblers' errors
    Assembly,
}

impl Part {
    /// What `--install` gets when it is given no names.
    pub const USUAL: [Part; 3] = [Part::Opencl, Part::Ptx, Part::Assembly];

    pub fn tools(self) -> &'static [Tool] {
        match self {
            Part::Opencl => &[Tool::Clang, Tool::DeviceLibs],
            Part::Cuda => &[Tool::Nvcc],
            Part::Ptx => &[Tool::Ptxas, Tool::Nvdisasm],
            Part::Assembly => &[Tool::Clang, Tool::Masm, Tool::Nasm],
        }
    }
}

/// Each package of conda-forge, with about how many megabytes it takes on disk with all it needs.
fn packages(part: Part) -> Vec<(String, u32)> {
    let clang = (format!("clang={LLVM_RELEASE}"), 500);
    let named = |name: &str, megabytes| (name.to_owned(), megabytes);
    match part {
        Part::Opencl if toolchain::HAS_GPU_PACKAGES => vec![clang, named("rocm-device-libs", 5)],
        Part::Opencl => vec![clang],
        Part::Ptx if toolchain::HAS_GPU_PACKAGES => {
            vec![named("cuda-nvcc-tools", 250), named("cuda-nvdisasm", 5)]
        }
        Part::Ptx => Vec::new(),
        Part::Assembly => vec![
            clang,
            (format!("llvm-tools={LLVM_RELEASE}"), 150),
            named("nasm", 5),
        ],
        Part::Cuda => vec![
            named("cuda-nvcc", 1350),
            named("cuda-cudart-dev", 10),
            named("cuda-cccl", 20),
            named("libcurand-dev", 130),
            named("cuda-nvdisasm", 5),
            (format!("cuda-version={CUDA_RELEASE}"), 0),
        ],
    }
}

pub(super) fn run(parts: &[Part]) -> Result<()> {
    // A shell that has conda set up may hold only a function of that name, and these variables.
    let named = ["MAMBA_EXE", "CONDA_EXE"]
        .into_iter()
        .filter_map(std::env::var_os)
        .map(PathBuf::from);
    let conda = ["micromamba", "mamba", "conda"]
        .into_iter()
        .filter_map(on_path)
        .chain(named)
        .find(|path| path.is_absolute());
    match (conda, on_path("apt-get")) {
        (Some(conda), _) => {
            let (cuda, others): (Vec<Part>, _) =
                parts.iter().partition(|&&part| part == Part::Cuda);
            say_size(megabytes(&others) + megabytes(&cuda));
            with_conda(&conda, &others, installed_toolchain())?;
            with_conda(&conda, &cuda, installed_cuda())
        }
        (None, _) if parts.contains(&Part::Cuda) => bail!(
            "nvcc comes from conda-forge, and there is no micromamba, mamba or conda on PATH; \
             install one of them, or NVIDIA's CUDA toolkit"
        ),
        (None, Some(_)) if parts == [Part::Ptx] => bail!(
            "ptxas comes from conda-forge, and there is no micromamba, mamba or conda on PATH; \
             install one of them, or NVIDIA's CUDA toolkit"
        ),
        (None, Some(apt)) => with_apt(&apt, parts),
        (None, None) => bail!(
            "there is no micromamba, mamba, conda or apt-get on PATH; install one of them, or get \
             clang {OLDEST_CLANG} or later and rocm-device-libs from your system's packages"
        ),
    }
}

/// A package that several of the parts need counts once.
fn megabytes(parts: &[Part]) -> u32 {
    let packages = BTreeMap::from_iter(parts.iter().flat_map(|&part| packages(part)));
    packages.values().sum()
}

fn say_size(megabytes: u32) {
    output::log(format_args!(
        "This takes up to about {:.1} GB on disk. `--install opencl`, `cuda`, `ptx` or `assembly` \
         gets only what that language needs.",
        f64::from(megabytes) / 1000.0
    ));
}

fn with_conda(conda: &Path, parts: &[Part], prefix: Option<PathBuf>) -> Result<()> {
    let packages: BTreeMap<String, u32> = parts.iter().flat_map(|&part| packages(part)).collect();
    if packages.is_empty() {
        return Ok(());
    }
    let prefix = prefix.context("there is no data folder; set HOME or XDG_DATA_HOME")?;
    let action = if prefix.join("conda-meta").is_dir() {
        "install"
    } else {
        "create"
    };
    let mut command = Command::new(conda);
    command
        .args([
            action,
            "--yes",
            "--override-channels",
            "--channel",
            "conda-forge",
            "--prefix",
        ])
        .arg(&prefix);
    command.args(packages.keys());
    show_and_run(&mut command)
}

/// Debian has ptxas only in `nvidia-cuda-toolkit`, which is not free, so that is left to the user.
fn with_apt(apt: &Path, parts: &[Part]) -> Result<()> {
    let offered = Vec::from_iter(parts.iter().copied().filter(|&part| part != Part::Ptx));
    say_size(megabytes(&offered));
    show_and_run(as_root(apt)?.arg("update"))?;
    let is_offered = |package: &String| {
        let mut trial = Command::new(apt);
        trial
            .args(["install", "--simulate", package])
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        trial.status().is_ok_and(|status| status.success())
    };
    let releases = || (OLDEST_CLANG..=LLVM_RELEASE).rev();
    let release = releases().find(|release| is_offered(&format!("clang-{release}"))).with_context(|| {
        format!("apt offers no clang {OLDEST_CLANG} or later; install micromamba, and run this again")
    })?;
    let libclc = releases()
        .filter(|&older| older <= release)
        .map(|release| format!("libclc-{release}"))
        .find(is_offered);
    let others = [
        (Part::Assembly, Some(format!("llvm-{release}"))),
        (Part::Opencl, Some("rocm-device-libs".into())),
        (Part::Assembly, Some("nasm".into())),
        (Part::Opencl, libclc),
    ];
    let others = others.into_iter().filter(|(part, _)| parts.contains(part));
    let others = others.filter_map(|(_, package)| package).filter(is_offered);
    let mut command = as_root(apt)?;
    command.args([
        "install",
        "--yes",
        "--no-install-recommends",
        &format!("clang-{release}"),
    ]);
    show_and_run(command.args(others))
}

fn as_root(program: &Path) -> Result<Command> {
    if toolchain::is_root() {
        return Ok(Command::new(program));
    }
    let sudo = on_path("sudo")
        .context("apt needs root, and there is no sudo; run this as root, or install micromamba")?;
    let mut command = Command::new(sudo);
    if !std::io::stdin().is_terminal() {
        command.arg("--non-interactive");
    }
    command.arg(program);
    Ok(command)
}

fn show_and_run(command: &mut Command) -> Result<()> {
    let words = std::iter::once(command.get_program()).chain(command.get_args());
    let shown = words
        .map(|word| word.to_string_lossy())
        .collect::<Vec<_>>()
        .join(" ");
    output::log(format_args!("$ {shown}"));
    let status = command
        .stdout(std::io::stderr())
        .status()
        .with_context(|| format!("cannot run `{shown}`"))?;
    ensure!(
        status.success(),
        "`{shown}` failed; mend what it reports above, and run this again"
    );
    Ok(())
}
