//! How much real assembly resolves, and whether our expansion of GAS macros is llvm-mc's.

mod crates;
mod expansion;
mod libraries;

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde::Deserialize;

/// The share of instructions that must resolve, in percent.
const BAR: f64 = 99.5;
const SHOWN_FINDINGS: usize = 15;

#[derive(clap::Args)]
pub struct Arguments {
    /// The checks to run [default: all].
    checks: Vec<Check>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Check {
    /// The loops of the blake3 and rav1e crates, which are also assembled.
    Crates,
    /// The GAS files of those crates against llvm-mc.
    Expansion,
    /// `objdump -d` of this machine's libc and libm.
    Libraries,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let is_chosen = |check| arguments.checks.is_empty() || arguments.checks.contains(&check);
    let folder = tempfile::tempdir()?;
    let mut passes = true;
    if is_chosen(Check::Crates) || is_chosen(Check::Expansion) {
        for corpus in crates::fetch(folder.path())? {
            if is_chosen(Check::Crates) {
                passes &= crates::measure(&corpus)?;
            }
            if is_chosen(Check::Expansion) && corpus.triple.is_some() {
                passes &= expansion::compare(&corpus, folder.path())?;
            }
        }
    }
    if is_chosen(Check::Libraries) {
        for library in ["libc.so.6", "libm.so.6"] {
            passes &= libraries::measure(library, folder.path())?;
        }
    }
    ensure!(passes, "a check missed its bar");
    Ok(())
}

#[derive(Deserialize)]
struct File {
    path: PathBuf,
    loops: Vec<Loop>,
    diagnostics: Vec<Diagnostic>,
}

#[derive(Deserialize)]
struct Loop {
    instructions: usize,
    unknown_instructions: usize,
    cycles: Option<f64>,
}

#[derive(Deserialize)]
struct Diagnostic {
    line: u32,
    severity: String,
    code: String,
    message: String,
}

fn analyze(paths: &[impl AsRef<OsStr>], flags: &[&str]) -> Result<Vec<File>> {
    let paths = paths.iter().map(OsString::from);
    kernel_lens::engine::analyze(&Vec::from_iter(
        flags.iter().map(OsString::from).chain(paths),
    ))
}

impl File {
    /// With `--lines` over the whole file, the largest entry holds every instruction.
    fn instructions(&self) -> usize {
        self.loops
            .iter()
            .map(|it| it.instructions)
            .max()
            .unwrap_or(0)
    }
}

/// Prints a share, and says whether it reaches the bar.
fn print_share(name: &str, resolved: usize, total: usize, rest: &str) -> bool {
    let share = 100.0 * resolved as f64 / total as f64;
    println!("{name:<22} {resolved} of {total} resolve ({share:.3}%){rest}");
    share >= BAR
}

/// Prints the commonest messages, each with a place that has it.
fn print_findings<'a>(findings: impl Iterator<Item = (&'a Path, &'a Diagnostic)>) {
    let mut by_message = BTreeMap::<&str, (usize, String)>::new();
    for (path, diagnostic) in findings {
        let name = path.file_name().unwrap_or_default().display();
        let place = format!("{name}:{}", diagnostic.line);
        by_message
            .entry(&diagnostic.message)
            .or_insert((0, place))
            .0 += 1;
    }
    let mut sorted = Vec::from_iter(by_message);
    sorted.sort_by_key(|(_, (count, _))| std::cmp::Reverse(*count));
    for (message, (count, place)) in sorted.into_iter().take(SHOWN_FINDINGS) {
        println!("    {count} times, as at {place}: {message}");
    }
}
