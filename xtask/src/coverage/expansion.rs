//! Our expansion of GAS files against that of clang's preprocessor and llvm-mc.
//!
//! Both must have as many instructions, and the same loops. A loop's cycles depend on its operands,
//! so equal cycles check the substituted arguments too.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, bail};

use super::crates::Corpus;
use super::{File, analyze};

pub(super) fn compare(corpus: &Corpus, folder: &Path) -> Result<bool> {
    let (mut compared, mut instructions) = (0, 0);
    let mut differences = Vec::new();
    for path in &corpus.files {
        let expanded = folder.join("expanded.s");
        let text = expand(corpus, path, folder)?;
        let expected = text.lines().filter(|line| is_instruction(line)).count();
        std::fs::write(&expanded, text)?;
        if expected == 0 {
            continue;
        }
        compared += 1;
        let flags = [
            "--cpu",
            corpus.cpu,
            "-I",
            &corpus.config,
            "--lines",
            "1-10000000",
        ];
        let files = analyze(&[path, &expanded], &flags)?;
        instructions += expected;
        let [ours, theirs] = &files[..] else {
            bail!("{} could not be analysed", path.display());
        };
        let difference = difference(ours, theirs, expected);
        differences.extend(difference.map(|it| format!("    {}: {it}", path.display())));
    }
    let (name, agreeing) = (corpus.name, compared - differences.len());
    println!(
        "{name:<22} {agreeing} of {compared} files expand as with llvm-mc ({instructions} instructions)"
    );
    differences.iter().for_each(|it| println!("{it}"));
    Ok(differences.is_empty())
}

fn expand(corpus: &Corpus, path: &Path, folder: &Path) -> Result<String> {
    let triple = corpus.triple.context("llvm-mc reads GAS only")?;
    let preprocessed = folder.join("preprocessed.s");
    let mut clang = Command::new(kernel_lens::engine::clang()?);
    clang
        .args(["-E", "-P", "-target", triple, "-I", &corpus.config, "-I"])
        .arg(&corpus.root);
    crate::output(clang.arg(path).arg("-o").arg(&preprocessed))?;
    let mut llvm_mc = Command::new(kernel_lens::engine::llvm_program("llvm-mc")?);
    crate::output(
        llvm_mc
            .args(["-filetype=asm", "-triple", triple])
            .arg(preprocessed),
    )
}

fn is_instruction(line: &str) -> bool {
    let statement = line.strip_prefix('\t');
    statement.is_some_and(|it| it.starts_with(|first: char| first.is_ascii_alphabetic()))
}

fn difference(ours: &File, theirs: &File, expected: usize) -> Option<String> {
    let figures = |file: &File| {
        let figures = file
            .loops
            .iter()
            .map(|it| format!("{} instructions, {:?} cycles", it.instructions, it.cycles));
        let mut figures = Vec::from_iter(figures);
        // The loops of one invocation share a line.
        figures.sort();
        figures
    };
    if ours.instructions() != expected {
        return Some(format!(
            "{} instructions for {expected}",
            ours.instructions()
        ));
    }
    let (ours, theirs) = (figures(ours), figures(theirs));
    let unequal = ours
        .iter()
        .zip(&theirs)
        .find(|(ours, theirs)| ours != theirs);
    let unequal = unequal.map(|(ours, theirs)| format!("a loop of {ours} for one of {theirs}"));
    unequal.or_else(|| {
        (ours.len() != theirs.len()).then(|| format!("{} loops for {}", ours.len(), theirs.len()))
    })
}
