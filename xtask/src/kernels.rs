//! Checks the figures for a folder of OpenCL files against clang run directly.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use kernel_lens::engine;
use serde_json::Value;

/// Our names for figures, and those of the code object's metadata.
const FIGURES: &[(&str, &str)] = &[
    ("vgprs", ".vgpr_count:"),
    ("sgprs", ".sgpr_count:"),
    ("lds_bytes", ".group_segment_fixed_size:"),
    ("scratch_bytes", ".private_segment_fixed_size:"),
    ("vgpr_spills", ".vgpr_spill_count:"),
    ("sgpr_spills", ".sgpr_spill_count:"),
    ("wave_size", ".wavefront_size:"),
];

#[derive(clap::Args)]
pub struct Arguments {
    /// A folder of `.cl` files that need no flags, such as darktable's kernels.
    folder: PathBuf,
    #[arg(
        long,
        value_delimiter = ',',
        default_value = "gfx900,gfx90a,gfx942,gfx1030,gfx1100,gfx1201"
    )]
    gpu: Vec<String>,
    /// By default, those beside clang.
    #[arg(long)]
    device_libs: Option<PathBuf>,
}

/// By our name for each.
type Figures = Vec<(&'static str, Option<u64>)>;

pub struct Tools {
    clang: PathBuf,
    device_libs: PathBuf,
}

/// Counts of kernels.
#[derive(Default)]
struct Tally {
    all: usize,
    same_figures: usize,
    with_occupancy_model: usize,
    placed: usize,
    with_live_vgprs: usize,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let tools = Tools::find(arguments.device_libs.clone())?;
    let files = opencl_files(&arguments.folder)?;
    let mut is_right = true;
    println!("target   kernels  same figures  with occupancy model  on their line  live VGPRs");
    for gpu in &arguments.gpu {
        let mut tally = Tally::default();
        for file in &files {
            compare(&tools, file, gpu, &mut tally)?;
        }
        println!(
            "{gpu:8} {:7}  {:12}  {:20}  {:13}  {:10}",
            tally.all,
            tally.same_figures,
            tally.with_occupancy_model,
            tally.placed,
            tally.with_live_vgprs
        );
        is_right &=
            tally.all > 0 && [tally.same_figures, tally.with_occupancy_model] == [tally.all; 2];
    }
    ensure!(is_right, "some kernels differ, or there are none");
    Ok(())
}

pub fn opencl_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = folder.read_dir().context("cannot read the folder")?;
    let mut files: Vec<PathBuf> = entries.flatten().map(|entry| entry.path()).collect();
    files.retain(|path| path.extension().is_some_and(|end| end == "cl"));
    files.sort();
    Ok(files)
}

impl Tools {
    pub fn find(device_libs: Option<PathBuf>) -> Result<Tools> {
        Ok(Tools {
            clang: engine::clang()?,
            device_libs: device_libs.map_or_else(engine::device_libraries, Ok)?,
        })
    }

    pub fn direct_clang(&self, file: &Path, gpu: &str) -> Command {
        const TWO_STEPS: &str = r#"
            common="--target=amdgcn-amd-amdhsa -mcpu=$1 -O3 -mcode-object-version=5 -w"
            images=-D__IMAGE_SUPPORT__=1
            case $1 in gfx94* | gfx95*) images= ;; esac
            "$0" $common -x cl -cl-std=CL1.2 -D__OPENCL_VERSION__=200 $images \
                "--rocm-device-lib-path=$2" -mllvm -amdgpu-prelink \
                -Xclang -mlink-builtin-bitcode-postopt -emit-llvm -c -o - "$3" |
            "$0" $common -x ir -nogpulib -mllvm -amdgpu-internalize-symbols -S -o - -"#;
        let mut command = Command::new("sh");
        command.args(["-c", TWO_STEPS]).arg(&self.clang).arg(gpu);
        command.args([&self.device_libs, file]);
        command
    }
}

fn compare(tools: &Tools, file: &Path, gpu: &str, tally: &mut Tally) -> Result<()> {
    let source = String::from_utf8_lossy(&std::fs::read(file)?).into_owned();
    let ours = analyze(tools, file, gpu)?;
    for (name, figures) in compile(tools, file, gpu)? {
        tally.all += 1;
        let Some(kernel) = ours.iter().find(|kernel| kernel["name"] == name) else {
            eprintln!("{}: {name} is not listed on {gpu}", file.display());
            continue;
        };
        let count = |counter: &mut usize, holds: bool, fault: &str| {
            *counter += usize::from(holds);
            if !holds {
                eprintln!("{}: {name} on {gpu} {fault}", file.display());
            }
        };
        let is_same = figures
            .iter()
            .all(|(key, value)| kernel[key].as_u64() == *value);
        count(
            &mut tally.same_figures,
            is_same,
            &format!("differs from {figures:?}"),
        );
        // A kernel has limiters only where our occupancy is at most clang's.
        count(
            &mut tally.with_occupancy_model,
            kernel["limiters"].is_array(),
            "has no occupancy model",
        );
        let line = source
            .lines()
            .nth(kernel["line"].as_u64().unwrap_or(1) as usize - 1);
        // A kernel of an included file stands at the include, and has no lines in this one.
        let is_included = line.is_some_and(|line| line.starts_with("#include"));
        count(
            &mut tally.placed,
            is_included || line.is_some_and(|line| line.contains(&name)),
            "is on a line without its name",
        );
        let mut lines = kernel["lines"].as_array().into_iter().flatten();
        count(
            &mut tally.with_live_vgprs,
            is_included || lines.any(|line| line["live_vgprs"].is_u64()),
            "has no live VGPRs",
        );
    }
    Ok(())
}

pub fn analyze(tools: &Tools, file: &Path, gpu: &str) -> Result<Vec<Value>> {
    let flags = ["--gpu", gpu, "--device-libs"].map(OsString::from);
    let paths = [&*tools.device_libs, file].map(OsString::from);
    let files: Vec<Value> = engine::analyze(&[&flags[..], &paths].concat())?;
    Ok(files[0]["kernels"].as_array().cloned().unwrap_or_default())
}

/// Each kernel's figures, from a plain compile with no line table.
fn compile(tools: &Tools, file: &Path, gpu: &str) -> Result<BTreeMap<String, Figures>> {
    let assembly = crate::output(&mut tools.direct_clang(file, gpu))?;
    let (_, metadata) = assembly
        .split_once("amdhsa.kernels:")
        .context("no metadata")?;
    let kernel = |entry: &str| {
        let name = word_after(entry, "\n    .name:")?;
        let number = |text, key| word_after(text, key)?.parse().ok();
        let figures = FIGURES
            .iter()
            .map(|&(ours, theirs)| (ours, number(entry, theirs)));
        Some((name.to_owned(), figures.collect()))
    };
    Ok(metadata.split("\n  - ").filter_map(kernel).collect())
}

fn word_after<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    text.split_once(key)?.1.split_whitespace().next()
}
