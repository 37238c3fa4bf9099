//! The folders where tools are looked for. None depends on the working folder.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use crate::config::machine;

/// Where `doctor --install` puts the tools.
pub(crate) fn installed_toolchain() -> Option<PathBuf> {
    dirs::data_dir()
        .map(|data| data.join("kernel-lens/toolchain"))
        .filter(|folder| folder.is_absolute())
}

/// Where `doctor --install cuda` puts nvcc. It has a C++ compiler of its own, so it is kept apart.
pub(crate) fn installed_cuda() -> Option<PathBuf> {
    Some(installed_toolchain()?.with_file_name("cuda"))
}

/// The first program of this name on PATH.
pub(crate) fn on_path(name: impl AsRef<Path>) -> Option<PathBuf> {
    path_folders()
        .map(|folder| folder.join(&name))
        .find(|path| is_program(path))
}

pub(super) fn is_program(path: &Path) -> bool {
    path.metadata()
        .is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
}

/// Installations with `bin` and `lib` folders, best first.
pub(super) fn prefixes() -> impl Iterator<Item = PathBuf> {
    installed_toolchain()
        .into_iter()
        .chain(rocm_roots().map(|root| root.join("llvm")))
        .chain(folder_in("CONDA_PREFIX"))
}

pub(super) fn program_folders() -> impl Iterator<Item = PathBuf> {
    prefixes()
        .map(|prefix| prefix.join("bin"))
        .chain(path_folders())
}

pub(super) fn rocm_roots() -> impl Iterator<Item = PathBuf> {
    folder_in("ROCM_PATH")
        .into_iter()
        .chain(usual_places(["/opt/rocm"]))
}

/// The user's own SDK comes before the one that we installed, as it builds their programs.
pub(super) fn cuda_roots() -> impl Iterator<Item = PathBuf> {
    let named = ["CUDA_PATH", "CUDA_HOME"].into_iter().filter_map(folder_in);
    let around_nvcc = || {
        Some(
            on_path("nvcc")?
                .canonicalize()
                .ok()?
                .parent()?
                .parent()?
                .to_owned(),
        )
    };
    let in_use = [around_nvcc(), folder_in("CONDA_PREFIX")]
        .into_iter()
        .flatten();
    let others = in_use
        .chain(usual_places(["/usr/local/cuda", "/opt/cuda"]))
        .chain(installed_cuda());
    named.chain(others.filter(|_| machine::gives_defaults()))
}

/// Where an SDK installs itself, unless this machine's SDKs are to be ignored.
fn usual_places<const N: usize>(folders: [&str; N]) -> impl Iterator<Item = PathBuf> {
    let folders = folders.map(PathBuf::from).into_iter();
    folders.filter(|_| machine::gives_defaults())
}

/// Where an LLVM prefix keeps ROCm's bitcode, by the layouts of conda, ROCm and Linux distributions.
pub(super) fn device_lib_folders(prefix: &Path) -> Vec<PathBuf> {
    let mut parents = vec![prefix.join("lib"), prefix.join("lib64")];
    // ROCm has clang under `llvm` or `lib/llvm`, and the libraries at its root.
    parents.extend(prefix.ancestors().take(3).map(PathBuf::from));
    parents.push(prefix.join(format!("lib/{}-linux-gnu", std::env::consts::ARCH)));
    for resources in prefix
        .join("lib/clang")
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
    {
        parents.extend([resources.path().join("lib"), resources.path()]);
    }
    parents
        .iter()
        .map(|parent| parent.join("amdgcn/bitcode"))
        .collect()
}

/// A relative entry, or an empty one, would search the workspace.
fn path_folders() -> impl Iterator<Item = PathBuf> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let folders: Vec<PathBuf> = std::env::split_paths(&path).collect();
    folders.into_iter().filter(|folder| folder.is_absolute())
}

fn folder_in(variable: &str) -> Option<PathBuf> {
    machine::variable(variable)
        .map(PathBuf::from)
        .filter(|folder| folder.is_absolute())
}
