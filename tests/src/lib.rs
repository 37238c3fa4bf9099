//! Helpers for tests that drive the real binary. A missing tool fails its test.

pub mod lsp;

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::LazyLock;

use serde_json::Value;

/// All that a test's processes get of the environment: where things are, and aids to debugging.
const KEPT_VARIABLES: &[&str] = &[
    "HOME",
    "LD_LIBRARY_PATH",
    "LLVM_PROFILE_FILE",
    "PATH",
    "RUST_BACKTRACE",
    "TMPDIR",
    "XDG_CACHE_HOME",
    "XDG_DATA_HOME",
];

/// What scripts/install-test-tools put in a prefix of its own, such as `editors`.
pub fn test_tools(path: &str) -> PathBuf {
    let cache = dirs::cache_dir().expect("a home folder");
    existing(cache.join("kernel-lens-dev").join(path))
}

fn existing(path: PathBuf) -> PathBuf {
    assert!(
        path.exists(),
        "{} is missing: run scripts/test",
        path.display()
    );
    path
}

pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .parent()
        .expect("the package is in the workspace")
}

pub fn fixture(name: &str) -> PathBuf {
    root().join("fixtures").join(name)
}

/// The binary in the tests' own target folder. `cargo build` must have run.
pub fn binary() -> &'static Path {
    static BINARY: LazyLock<PathBuf> = LazyLock::new(|| {
        let test = std::env::current_exe().expect("a test knows its path");
        let profile = test
            .ancestors()
            .nth(2)
            .expect("tests are in target/PROFILE/deps");
        let binary = profile.join(format!("kernel-lens{}", std::env::consts::EXE_SUFFIX));
        assert!(
            binary.is_file(),
            "{} is missing: run `cargo build` first",
            binary.display()
        );
        binary
    });
    &BINARY
}

/// A program or folder of the toolchain that `kernel-lens doctor --install` gets: `bin/clang`.
pub fn toolchain(path: &str) -> PathBuf {
    let data = dirs::data_dir().expect("a home folder");
    existing(data.join("kernel-lens/toolchain").join(path))
}

/// A temporary folder to run in, with a user config folder of its own (`.config`).
pub struct Project {
    folder: tempfile::TempDir,
}

impl Default for Project {
    fn default() -> Project {
        Project {
            folder: tempfile::tempdir().expect("a temporary folder"),
        }
    }
}

impl Project {
    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        std::fs::create_dir_all(path.parent().expect("a folder")).expect("a writable folder");
        std::fs::write(&path, content).expect("a writable file");
        path
    }

    pub fn command(&self) -> Command {
        self.command_for(binary())
    }

    /// A program that runs in the project. A kernel-lens that it starts sees the installed
    /// toolchain and PoCL, but not this machine's CPU, GPUs or SDKs, nor its user's settings. It
    /// keeps no builds on disk.
    pub fn command_for(&self, program: impl AsRef<OsStr>) -> Command {
        let kept = (KEPT_VARIABLES.iter()).filter_map(|name| Some((name, std::env::var_os(name)?)));
        let mut command = Command::new(program);
        command
            .current_dir(self.folder.path())
            .env_clear()
            .envs(kept)
            .env("KERNEL_LENS_CACHE_MIB", "0")
            .env("KERNEL_LENS_IGNORE_MACHINE", "1")
            .env("OCL_ICD_VENDORS", fixture("opencl-vendors"))
            .env("XDG_CONFIG_HOME", self.path(".config"));
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Output {
        self.command()
            .args(arguments)
            .output()
            .expect("the binary starts")
    }

    /// The first entry of `files` from `analyze --format json`.
    pub fn analyze(&self, path: impl AsRef<Path>, flags: &[&str]) -> Value {
        let mut command = self.command();
        command
            .args(["analyze", "--format", "json"])
            .arg(path.as_ref())
            .args(flags);
        let output = command.output().expect("the binary starts");
        let report: Value = serde_json::from_slice(&output.stdout)
            .unwrap_or_else(|_| panic!("no JSON: {}", String::from_utf8_lossy(&output.stderr)));
        report["files"][0].clone()
    }
}

/// Analyses `text` as a file of this name.
pub fn analyze_text(name: &str, text: impl AsRef<[u8]>, flags: &[&str]) -> Value {
    let project = Project::default();
    project.write(name, text);
    project.analyze(name, flags)
}
