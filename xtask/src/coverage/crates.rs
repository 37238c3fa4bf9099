//! The hand-written assembly of the blake3 and rav1e crates, which cargo fetches.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::{Diagnostic, analyze, print_findings, print_share};

const MANIFEST: &str = r#"
[package]
name = "corpus"
edition = "2021"

[lib]
path = "lib.rs"

[workspace]

[dependencies]
blake3 = "=1.8.9"
rav1e = { version = "=0.8.1", default-features = false }
"#;

/// The settings that rav1e's build writes for its assembly.
const NASM_CONFIG: &str = "%pragma preproc sane_empty_expansion true
%define private_prefix rav1e
%define ARCH_X86_32 0
%define ARCH_X86_64 1
%define PIC 1
%define STACK_ALIGNMENT 16
%define HAVE_AVX512ICL 1
";
const C_CONFIG: &str =
    "#define PRIVATE_PREFIX rav1e_\n#define ARCH_AARCH64 1\n#define ARCH_ARM 0\n";

/// It uses the macros of the file that includes it, so nasm cannot take it alone.
const FRAGMENT: &str = "filmgrain_common.asm";

pub(super) struct Corpus {
    pub name: &'static str,
    pub cpu: &'static str,
    /// For the files that llvm-mc reads.
    pub triple: Option<&'static str>,
    pub root: PathBuf,
    /// The folder of the generated headers.
    pub config: String,
    pub files: Vec<PathBuf>,
}

pub(super) fn fetch(folder: &Path) -> Result<Vec<Corpus>> {
    for (name, text) in [
        ("Cargo.toml", MANIFEST),
        ("lib.rs", ""),
        ("config.asm", NASM_CONFIG),
        ("config.h", C_CONFIG),
    ] {
        std::fs::write(folder.join(name), text)?;
    }
    let mut cargo = Command::new(env!("CARGO"));
    cargo
        .args(["metadata", "--format-version", "1"])
        .current_dir(folder);
    let metadata: Value = serde_json::from_str(&crate::output(&mut cargo)?)?;
    let corpus = |name, package: &str, within: &str, extension: &str, cpu, triple| {
        let root = root_of(package, &metadata)?;
        Ok(Corpus {
            name,
            cpu,
            triple,
            files: files_in(&root.join(within), extension)?,
            root,
            config: folder.to_string_lossy().into_owned(),
        })
    };
    let (x86, aarch64) = (Some("x86_64-linux-gnu"), Some("aarch64-linux-gnu"));
    Result::from_iter([
        corpus("blake3, GAS", "blake3", "c", "S", "icelake-server", x86),
        corpus("blake3, MASM", "blake3", "c", "asm", "icelake-server", None),
        corpus(
            "rav1e, AArch64",
            "rav1e",
            "src/arm/64",
            "S",
            "neoverse-v2",
            aarch64,
        ),
        corpus(
            "rav1e, NASM",
            "rav1e",
            "src/x86",
            "asm",
            "icelake-server",
            None,
        ),
    ])
}

fn root_of(package: &str, metadata: &Value) -> Result<PathBuf> {
    let mut packages = metadata["packages"].as_array().into_iter().flatten();
    let manifest = packages
        .find(|it| it["name"] == package)
        .and_then(|it| it["manifest_path"].as_str());
    let root = manifest.and_then(|it| Path::new(it).parent());
    Ok(root
        .with_context(|| format!("cargo did not fetch {package}"))?
        .into())
}

fn files_in(folder: &Path, extension: &str) -> Result<Vec<PathBuf>> {
    let mut files: Vec<PathBuf> = folder
        .read_dir()?
        .map(|entry| Ok(entry?.path()))
        .collect::<Result<_>>()?;
    files.retain(|it| it.extension().is_some_and(|it| it == extension) && !it.ends_with(FRAGMENT));
    files.sort();
    ensure!(
        !files.is_empty(),
        "{} has no .{extension} files",
        folder.display()
    );
    Ok(files)
}

/// The files are all correct, so any error, limit or missing tool fails the check.
pub(super) fn measure(corpus: &Corpus) -> Result<bool> {
    let flags = ["--assemble", "--cpu", corpus.cpu, "-I", &corpus.config];
    let files = analyze(&corpus.files, &flags)?;
    let loops = || files.iter().flat_map(|file| &file.loops);
    let total: usize = loops().map(|it| it.instructions).sum();
    let unknown: usize = loops().map(|it| it.unknown_instructions).sum();
    let is_false =
        |it: &Diagnostic| it.severity == "error" || matches!(&*it.code, "limit" | "toolchain");
    let diagnostics = || {
        files
            .iter()
            .flat_map(|file| file.diagnostics.iter().map(|it| (&*file.path, it)))
    };
    let errors = diagnostics().filter(|(_, it)| is_false(it)).count();
    let rest = format!(
        " in {} loops of {} files; {errors} false errors",
        loops().count(),
        files.len()
    );
    let resolves = print_share(corpus.name, total - unknown, total, &rest);
    print_findings(
        diagnostics().filter(|(_, it)| is_false(it) || it.code == "unknown-instruction"),
    );
    Ok(resolves && errors == 0)
}
