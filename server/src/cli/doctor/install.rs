//! Getting the toolchain through the machine's package managers.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};

use crate::cli::output;
use crate::toolchain::{OLDEST_CLANG, installed_toolchain, on_path};

const LLVM_RELEASE: u32 = 22;

pub(super) fn run() -> Result<()> {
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
        (Some(conda), _) => with_conda(&conda),
        (None, Some(apt)) => with_apt(&apt),
        (None, None) => bail!(
            "there is no micromamba, mamba, conda or apt-get on PATH; install one of them, or get \
             clang {OLDEST_CLANG} or later and rocm-device-libs from your system's packages"
        ),
    }
}

fn with_conda(conda: &Path) -> Result<()> {
    let prefix =
        installed_toolchain().context("there is no data folder; set HOME or XDG_DATA_HOME")?;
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
    command.args([
        format!("clang={LLVM_RELEASE}"),
        format!("llvm-tools={LLVM_RELEASE}"),
        "nasm".into(),
    ]);
    if cfg!(target_os = "linux") {
        command.args(["rocm-device-libs", "cuda-nvcc-tools"]);
    }
    output::log(format_args!(
        "Installing about 1.6 GB into {}",
        prefix.display()
    ));
    show_and_run(&mut command)
}

/// Debian has ptxas only in `nvidia-cuda-toolkit`, which is not free, so that is left to the user.
fn with_apt(apt: &Path) -> Result<()> {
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
        format!("llvm-{release}"),
        "rocm-device-libs".into(),
        "nasm".into(),
    ]
    .into_iter()
    .filter(is_offered);
    let mut command = as_root(apt)?;
    command.args([
        "install",
        "--yes",
        "--no-install-recommends",
        &format!("clang-{release}"),
    ]);
    show_and_run(command.args(others).args(libclc))
}

fn as_root(program: &Path) -> Result<Command> {
    // SAFETY: the call takes no argument, and cannot fail.
    if unsafe { libc::geteuid() } == 0 {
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
