//! The layouts of NVIDIA's and AMD's SDKs.

use std::path::{Path, PathBuf};

use super::places::{self, is_program};

/// NVIDIA's installer has the headers at the root, and conda has them under `targets`.
pub(crate) fn cuda_target_folder(root: &Path) -> Option<PathBuf> {
    let targets = root
        .join("targets")
        .read_dir()
        .into_iter()
        .flatten()
        .flatten();
    let mut folders = [root.to_owned()]
        .into_iter()
        .chain(targets.map(|entry| entry.path()));
    folders.find(|folder| folder.join("include/cuda_runtime.h").is_file())
}

/// The host compiler that nvcc must be told of: that of a conda prefix, on a machine with no other.
pub(crate) fn cuda_host_compiler(root: &Path) -> Option<PathBuf> {
    let own = root.join(format!(
        "bin/{}-conda-linux-gnu-g++",
        std::env::consts::ARCH
    ));
    (is_program(&own) && places::on_path("g++").is_none()).then_some(own)
}

/// An installation of ROCm that has HIP's headers.
pub(crate) struct Rocm {
    pub root: PathBuf,
    pub clang: Option<PathBuf>,
    pub device_libraries: Option<PathBuf>,
}

impl Rocm {
    /// `device_libraries` are those that were found or chosen, which may lie in an installation.
    pub fn find(device_libraries: Option<&Path>) -> Option<Rocm> {
        let around = device_libraries.into_iter().flat_map(Path::ancestors);
        let mut roots = around.map(Path::to_owned).chain(places::rocm_roots());
        let root = roots.find(|root| root.join("include/hip/hip_runtime.h").is_file())?;
        let llvm = ["llvm", "lib/llvm"].map(|folder| root.join(folder));
        let mut libraries = llvm
            .iter()
            .flat_map(|prefix| places::device_lib_folders(prefix));
        Some(Rocm {
            clang: llvm
                .iter()
                .map(|it| it.join("bin/clang"))
                .find(|it| is_program(it)),
            device_libraries: libraries.find(|folder| folder.join("ocml.bc").is_file()),
            root,
        })
    }
}
