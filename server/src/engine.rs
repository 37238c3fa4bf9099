//! What xtask calls. The machine's CPU, SDKs and user settings play no part in the results.

use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Result, anyhow};
use serde::de::DeserializeOwned;

pub use crate::asm::instruction::Role;
use crate::config::Tools;
use crate::toolchain::{self, Tool};

/// The `files` of the report that `kernel-lens analyze --format json` gives for these arguments.
pub fn analyze<File: DeserializeOwned>(arguments: &[OsString]) -> Result<Vec<File>> {
    let files = crate::cli::analyze_to_json(arguments)?;
    let parsed = files.iter().map(|file| Ok(serde_json::from_str(file)?));
    parsed.collect()
}

/// The times that `sweep --tries` would meet, in order, in a space whose times are all known. Each
/// row has a combination's values, and its time unless it fails.
pub fn replay_search(
    rows: &[(Vec<String>, Option<f64>)],
    tries: usize,
    seed: u64,
) -> Vec<Option<f64>> {
    crate::analysis::sweep::replay(rows, tries, seed)
}

/// The clang that `analyze` compiles with.
pub fn clang() -> Result<PathBuf> {
    find(Tool::Clang)
}

/// The folder of the ROCm device libraries that `analyze` links.
pub fn device_libraries() -> Result<PathBuf> {
    find(Tool::DeviceLibs)
}

/// A program of the same LLVM release as `clang`, such as `llvm-mca`.
pub fn llvm_program(name: &str) -> Result<PathBuf> {
    toolchain::beside(&clang()?, name)
        .ok_or_else(|| anyhow!("{name} is not beside clang: run `kernel-lens doctor --install`"))
}

fn find(tool: Tool) -> Result<PathBuf> {
    toolchain::find(tool, &Tools::default()).map_err(|missing| anyhow!(missing.reason))
}
