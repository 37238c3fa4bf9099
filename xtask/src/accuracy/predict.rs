//! Each tool's cycles per iteration for a list of loops; `None` where it has no answer.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;
use std::process::Command;

use anyhow::Result;
use kernel_lens::engine;
use serde_json::Value;

use super::Loop;
use crate::output;

/// Enough that filling the pipeline adds under 2% to the shortest loops.
const MCA_ITERATIONS: u32 = 1000;

/// A figure that rests on an unknown instruction is no answer.
pub fn kernel_lens(loops: &[Loop]) -> Result<Vec<Option<f64>>> {
    let mut cycles = HashMap::new();
    for cpu in loops.iter().map(|one| &one.cpu).collect::<BTreeSet<_>>() {
        let folder = tempfile::tempdir()?;
        for (index, one) in loops.iter().enumerate().filter(|(_, one)| one.cpu == *cpu) {
            std::fs::write(
                folder.path().join(format!("{index}.s")),
                format!("{}\n", one.asm),
            )?;
        }
        for file in engine::analyze::<Value>(&["--cpu".into(), cpu.into(), folder.path().into()])? {
            let name = Path::new(file["path"].as_str().unwrap_or_default())
                .file_stem()
                .unwrap_or_default();
            let first = &file["loops"][0];
            cycles.insert(
                name.to_string_lossy().parse::<usize>()?,
                first["cycles"]
                    .as_f64()
                    .filter(|_| first["unknown_instructions"] == 0),
            );
        }
    }
    Ok((0..loops.len())
        .map(|index| cycles.remove(&index).flatten())
        .collect())
}

pub fn llvm_mca(loops: &[Loop]) -> Result<Vec<Option<f64>>> {
    let (program, file) = (
        engine::llvm_program("llvm-mca")?,
        tempfile::NamedTempFile::new()?,
    );
    let predict = |one: &Loop| {
        std::fs::write(&file, format!("{}\n", one.asm))?;
        let on = |triple| {
            let mut command = Command::new(&program);
            command.args([
                format!("-mtriple={triple}"),
                format!("-mcpu={}", one.cpu),
                format!("-iterations={MCA_ITERATIONS}"),
            ]);
            let text = output(
                command
                    .args(["-all-views=false", "-summary-view"])
                    .arg(file.path()),
            )
            .ok()?;
            text.lines().find_map(|line| {
                line.strip_prefix("Total Cycles:")?
                    .trim()
                    .parse::<f64>()
                    .ok()
            })
        };
        Ok(["x86_64", "aarch64"]
            .into_iter()
            .find_map(on)
            .map(|total| total / f64::from(MCA_ITERATIONS)))
    };
    loops.iter().map(predict).collect()
}
