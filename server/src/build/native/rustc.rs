//! Running rustc on a file or on its crate, directly or through cargo.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::clang::NO_PARTIAL_UNROLLING;
use super::compiler::{Family, NativeCompiler};
use super::flags::Flags;
use crate::build::clang::{arguments, joined};
use crate::build::includes::make_rule;
use crate::build::mirror::Mirror;
use crate::project::{CrateRoot, Package};
use crate::source::Disk;
use crate::toolchain::{Output, Run, RunError};

/// Cargo keeps a build for each set of arguments, so they name no temporary folder. rustc writes
/// this file into its working folder.
const ASSEMBLY: &str = "kernel-lens-output.s";

const REPORTING: [&str; 6] = [
    "--emit=asm=kernel-lens-output.s",
    "-Cdebuginfo=line-tables-only",
    "-Ccodegen-units=1",
    // Otherwise a small public function has no code until another crate calls it.
    "-Cincremental=kernel-lens-incremental",
    "-Cremark=loop-vectorize",
    "--cap-lints=allow",
];

pub(super) struct Invocation<'a> {
    pub compiler: &'a NativeCompiler,
    pub path: &'a Path,
    pub run: &'a Run,
    pub mirror: &'a Mirror,
}

impl Invocation<'_> {
    /// The output's `stdout` is the assembly.
    pub fn compile(
        &self,
        flags: &Flags,
        more_flags: &[String],
        is_scalar: bool,
    ) -> Result<Output, RunError> {
        let given = flags
            .given_to(self.compiler.family)
            .iter()
            .chain(more_flags);
        let mut words = arguments(given.filter_map(|word| Flags::for_rustc(word)));
        words.extend(arguments(REPORTING));
        if is_scalar {
            words.extend(arguments(["-Cno-vectorize-loops", "-Cno-vectorize-slp"]));
            words.extend(arguments(
                NO_PARTIAL_UNROLLING.map(|it| format!("-Cllvm-args={it}")),
            ));
        }
        let package = Package::around(self.path);
        match (&package, self.compiler.family) {
            (Some(package), Family::Cargo) => self.run_cargo(package, &words),
            (Some(package), _) => {
                let root = package.root_of(self.path);
                let whole = self.run_rustc(Some(package), &root, &words)?;
                if whole.success || root.path == self.path {
                    return Ok(whole);
                }
                // The crate may need dependencies that this module does not.
                let alone = self.run_rustc(Some(package), &CrateRoot::alone(self.path), &words)?;
                Ok(if alone.success { alone } else { whole })
            }
            (None, _) => self.run_rustc(None, &CrateRoot::alone(self.path), &words),
        }
    }

    fn run_rustc(
        &self,
        package: Option<&Package>,
        root: &CrateRoot,
        flags: &[OsString],
    ) -> Result<Output, RunError> {
        let source = self.mirror.path(&root.path);
        let text = Disk::read_bytes(&source).unwrap_or_default();
        let has_main = (text.split(|&byte| byte == b'\n')).any(|it| it.starts_with(b"fn main("));
        let stem = root.path.file_stem().unwrap_or_default().to_string_lossy();
        let name = package.map_or(&*stem, |it| &it.name);
        let name = name.replace(|it: char| !it.is_ascii_alphanumeric(), "_");
        let mut words = arguments([
            "--error-format=short",
            if has_main {
                "--crate-type=bin"
            } else {
                "--crate-type=lib"
            },
            &format!("--crate-name={name}"),
            &format!("--emit=dep-info={}", make_rule("rustc")),
        ]);
        if !flags
            .iter()
            .any(|it| it.as_encoded_bytes().starts_with(b"--edition"))
        {
            words.push(format!("--edition={}", package.map_or("2021", |it| &it.edition)).into());
        }
        let features = package.iter().flat_map(|it| &it.default_features);
        words.extend(features.map(|name| format!("--cfg=feature={name:?}").into()));
        words.extend(self.target_argument());
        words.extend_from_slice(flags);
        words.push(source.into());
        self.output(&words, self.run.folder())
    }

    fn run_cargo(&self, package: &Package, flags: &[OsString]) -> Result<Output, RunError> {
        let manifest = self.mirror.path(&package.manifest);
        let mut words = arguments(["rustc", "--release", "--quiet", "--message-format=short"]);
        words.extend(arguments(package.root_of(self.path).cargo_arguments));
        words.push(joined("--manifest-path=", &manifest));
        words.push(joined("--target-dir=", &self.cargo_target_folder()));
        words.extend(package.config_files().map(|it| joined("--config=", &it)));
        // With link-time optimisation, loops are vectorised only when they are linked.
        words.push("--config=profile.release.lto=\"off\"".into());
        words.extend(self.target_argument());
        words.push("--".into());
        words.extend_from_slice(flags);
        let output = self.output(&words, &manifest)?;
        let modules = package.modules().into_iter();
        let names = modules.map(|it| it.to_string_lossy().replace(' ', "\\ "));
        let rule = format!("crate: {}", Vec::from_iter(names).join(" "));
        self.run.write(&make_rule("cargo"), rule)?;
        Ok(output)
    }

    /// The dependencies are built once, apart from the user's own builds and their lock.
    fn cargo_target_folder(&self) -> PathBuf {
        let cache = dirs::cache_dir().map(|it| it.join("kernel-lens"));
        cache.unwrap_or(self.run.folder().into()).join("cargo")
    }

    fn target_argument(&self) -> Option<OsString> {
        let triple = format!(
            "--target={}-unknown-linux-gnu",
            self.compiler.architecture()
        );
        (!self.compiler.compiles_for_this_machine()).then(|| triple.into())
    }

    /// Cargo runs rustc in the workspace's root, which is some folder above `start`.
    fn output(&self, words: &[OsString], start: &Path) -> Result<Output, RunError> {
        let mut output = self.run.output(&self.compiler.path, words)?;
        let folders = start
            .ancestors()
            .take_while(|it| it.starts_with(self.run.folder()));
        let written = folders.map(|it| it.join(ASSEMBLY)).find(|it| it.is_file());
        match written.map(|path| (std::fs::read(&path), std::fs::remove_file(&path))) {
            Some((Ok(assembly), Ok(()))) => output.stdout = with_whole_paths(&assembly),
            _ => output.success = false,
        }
        Ok(output)
    }
}

/// `.file` names a folder and a path from there. The mirror's root may lie across the two.
fn with_whole_paths(assembly: &[u8]) -> Vec<u8> {
    static FILE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?m)^(\t\.file\t[0-9]+ "/[^"]*)" "([^/])"#).expect("the pattern is valid")
    });
    FILE.replace_all(assembly, b"$1/$2").into_owned()
}
