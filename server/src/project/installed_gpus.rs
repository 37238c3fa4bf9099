//! This machine's GPUs, which are the default targets.

use std::path::PathBuf;
use std::sync::{LazyLock, OnceLock};

use crate::config::machine;
use crate::gpu::nvidia;
use crate::toolchain::{Cancel, Run, RunError, amd_gpu_nodes, on_path};

static NVIDIA_GPU: OnceLock<Option<String>> = OnceLock::new();

/// This machine's AMD GPU, else one that every release of the device libraries knows.
pub(crate) fn default_amd_target() -> String {
    static NAME: LazyLock<Option<String>> = LazyLock::new(amd_gpu);
    NAME.as_deref().unwrap_or("gfx1030").to_owned()
}

/// This machine's first NVIDIA GPU, if it has one. It is `None` until `ask_for_nvidia_gpu` has run.
pub(crate) fn nvidia_gpu() -> Option<Option<&'static str>> {
    if NVIDIA_GPU.get().is_none() && nvidia_smi().is_none() {
        NVIDIA_GPU.get_or_init(|| None);
    }
    Some(NVIDIA_GPU.get()?.as_deref())
}

/// Runs `nvidia-smi`, and says whether there is a GPU. Gives `None` only when cancelled.
pub(crate) fn ask_for_nvidia_gpu(cancel: &Cancel) -> Option<bool> {
    let query = ["--query-gpu=compute_cap", "--format=csv,noheader"].map(Into::into);
    let answer = nvidia_smi().map(|program| Run::new(cancel)?.output(&program, &query));
    let text = match answer {
        Some(Err(RunError::Cancelled)) => return None,
        Some(Ok(output)) => String::from_utf8_lossy(&output.stdout).replace('.', ""),
        _ => String::new(),
    };
    let name = text
        .lines()
        .next()
        .map(|number| format!("sm_{}", number.trim()));
    Some(
        NVIDIA_GPU
            .get_or_init(|| name.filter(|name| nvidia::is_target(name)))
            .is_some(),
    )
}

fn nvidia_smi() -> Option<PathBuf> {
    on_path("nvidia-smi").filter(|_| machine::gives_defaults())
}

/// The GPU with the most SIMDs that the kernel driver lists, so a card before an integrated one.
fn amd_gpu() -> Option<String> {
    if !machine::gives_defaults() {
        return None;
    }
    let gpus = amd_gpu_nodes().into_iter();
    gpus.filter_map(|properties| gpu_of_node(&properties))
        .max()
        .map(|(_, name)| name)
}

fn gpu_of_node(properties: &str) -> Option<(u32, String)> {
    let property = |name| -> Option<u32> {
        let mut values = properties
            .lines()
            .filter_map(|line| line.strip_prefix(name));
        values.find_map(|value: &str| value.trim().parse().ok())
    };
    let version = property("gfx_target_version ").filter(|&version| version > 0)?;
    let (major, minor, step) = (version / 10_000, version / 100 % 100, version % 100);
    Some((
        property("simd_count ")?,
        format!("gfx{major}{minor:x}{step:x}"),
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_driver_node_names_its_gpu() {
        let node =
            |version| gpu_of_node(&format!("simd_count 440\ngfx_target_version {version}\n"));
        assert_eq!(node(90010), Some((440, "gfx90a".into())));
        assert_eq!(node(110001), Some((440, "gfx1101".into())));
        assert_eq!(node(0), None);
    }
}
