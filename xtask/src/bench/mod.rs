//! The speed and memory of the release binary, with its peers in the same run.

mod assembly;
mod inputs;
mod kernels;
mod measure;

use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Result, ensure};
use kernel_lens_tests::lsp::{Builder, Session};
use serde_json::Value;

#[derive(clap::Args)]
pub struct Arguments {
    /// darktable's folder of kernels, for the edit to one kernel of `basic.cl`.
    #[arg(long)]
    darktable: Option<PathBuf>,
    /// hashcat's `OpenCL` folder, for the answers during a long compile.
    #[arg(long)]
    hashcat: Option<PathBuf>,
    /// Run only these parts.
    #[arg(long, value_delimiter = ',', value_parser = ["start", "edit", "scale", "memory", "kernels"])]
    only: Vec<String>,
}

struct Bench {
    binary: PathBuf,
    folder: tempfile::TempDir,
    misses: Vec<String>,
}

#[derive(Clone, Copy)]
enum Bar {
    AtLeast(f64),
    AtMost(f64),
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let mut bench = Bench {
        binary: release_binary()?,
        folder: tempfile::tempdir()?,
        misses: Vec::new(),
    };
    let wanted =
        |part: &str| arguments.only.is_empty() || arguments.only.iter().any(|only| only == part);
    let parts = ["start", "edit", "scale", "memory"].into_iter().zip([
        assembly::start,
        assembly::edit,
        assembly::scale,
        assembly::memory,
    ]);
    for (_, part) in parts.filter(|(name, _)| wanted(name)) {
        part(&mut bench)?;
    }
    if wanted("kernels") {
        kernels::first_result(&mut bench)?;
        let sample = crate::root().join("fixtures/kernels/gemm.cl");
        let real = arguments.darktable.iter().map(|it| it.join("basic.cl"));
        for file in [sample].into_iter().chain(real) {
            kernels::second_result(&mut bench, &std::path::absolute(file)?)?;
        }
        match &arguments.darktable {
            Some(folder) => kernels::edit_one_kernel(&mut bench, &std::path::absolute(folder)?)?,
            None => println!("Not run without --darktable: an edit to one kernel"),
        }
        match &arguments.hashcat {
            Some(folder) => kernels::during_a_compile(&mut bench, &std::path::absolute(folder)?)?,
            None => println!("Not run without --hashcat: answers during a compile"),
        }
    }
    ensure!(
        bench.misses.is_empty(),
        "below the bar: {}",
        bench.misses.join("; ")
    );
    Ok(())
}

impl Bench {
    /// The binary, without the user's settings, and with no builds from earlier runs.
    fn command(&self) -> Command {
        let mut command = Command::new(&self.binary);
        command.env("XDG_CONFIG_HOME", self.folder.path());
        command.env("XDG_CACHE_HOME", self.folder.path().join("cache"));
        command
    }

    /// Makes the next result a first one.
    fn empty_cache(&self) {
        let _ = std::fs::remove_dir_all(self.folder.path().join("cache"));
    }

    fn server(&self, settings: Value) -> Session {
        let mut command = self.command();
        command.stderr(Stdio::null());
        Builder::new(command).settings(settings).start()
    }

    fn write(&self, name: &str, text: &str) -> Result<PathBuf> {
        let path = self.folder.path().join(name);
        std::fs::write(&path, text)?;
        Ok(path)
    }

    /// Holds the ratio of two figures in one unit to a bar.
    fn compare(&mut self, work: &str, [first, second]: [f64; 2], unit: &str, bar: Bar) {
        let figures = format!("{first:.1} {unit} / {second:.1} {unit}");
        self.report(work, figures, first / second, bar);
    }

    fn report(&mut self, work: &str, figures: String, value: f64, bar: Bar) {
        let (holds, bar) = match bar {
            Bar::AtLeast(least) => (value >= least, format!("at least {least}")),
            Bar::AtMost(most) => (value <= most, format!("at most {most}")),
        };
        println!(
            "{} {work}: {figures} = {value:.2} ({bar})",
            if holds { "ok  " } else { "MISS" }
        );
        self.misses.extend((!holds).then(|| work.into()));
    }
}

/// The binary to measure: `KERNEL_LENS_BINARY`, else a fresh release build.
fn release_binary() -> Result<PathBuf> {
    if let Some(path) = std::env::var_os("KERNEL_LENS_BINARY") {
        return Ok(std::path::absolute(path)?);
    }
    let mut cargo = Command::new(env!("CARGO"));
    crate::output(
        cargo
            .args(["build", "--release"])
            .current_dir(crate::root()),
    )?;
    Ok(crate::root().join("target/release/kernel-lens"))
}
