//! The instructions in `objdump -d` of the system's libraries.

use std::path::Path;
use std::process::Command;

use anyhow::Result;

use super::{Diagnostic, analyze, print_findings, print_share};

/// A file has a diagnostic for each of its first hundred unknown instructions.
const CHUNK_LINES: usize = 100;

/// An instruction that the core lacks counts as resolved, since its diagnostic names the extension:
/// glibc has code for many cores, and none runs it all.
pub(super) fn measure(library: &str, folder: &Path) -> Result<bool> {
    let path = crate::output(Command::new("cc").arg(format!("-print-file-name={library}")))?;
    let listing = crate::output(Command::new("objdump").args(["-d", path.trim()]))?;
    let lines: Vec<&str> = listing
        .lines()
        .filter(|line| line.split('\t').count() >= 3)
        .collect();
    let chunks = folder.join(library);
    std::fs::create_dir(&chunks)?;
    for (index, chunk) in lines.chunks(CHUNK_LINES).enumerate() {
        std::fs::write(chunks.join(format!("{index}.objdump")), chunk.join("\n"))?;
    }
    let cpu = if cfg!(target_arch = "aarch64") {
        "neoverse-v2"
    } else {
        "sapphirerapids"
    };
    let files = analyze(
        &[chunks],
        &["--cpu", cpu, "--lines", &format!("1-{CHUNK_LINES}")],
    )?;
    let diagnostics = files
        .iter()
        .flat_map(|file| file.diagnostics.iter().map(|it| (&*file.path, it)));
    let (lacking, unresolved): (Vec<(&Path, &Diagnostic)>, Vec<_>) = diagnostics
        .filter(|(_, it)| it.code == "unknown-instruction")
        .partition(|(_, it)| it.message.contains("needs"));
    let read: usize = files.iter().map(|file| file.instructions()).sum();
    let rest = format!(
        "; {} of them need an extension that {cpu} lacks",
        lacking.len()
    );
    let resolves = print_share(library, read - unresolved.len(), lines.len(), &rest);
    print_findings(unresolved.into_iter());
    Ok(resolves)
}
