//! Checks that OpenCL kernels have the same figures as the assembly that clang makes of them, and
//! counts the instructions of that assembly that have a cost.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde_json::Value;

use crate::kernels::{Tools, analyze, opencl_files};

const FIGURES: [&str; 9] = [
    "vgprs",
    "agprs",
    "sgprs",
    "lds_bytes",
    "scratch_bytes",
    "vgpr_spills",
    "sgpr_spills",
    "wave_size",
    "occupancy",
];
const LEAST_SHARE_WITH_COST: f64 = 0.995;

#[derive(clap::Args)]
pub struct Arguments {
    /// A folder of `.cl` files that need no flags, such as darktable's kernels.
    folder: PathBuf,
    #[arg(
        long,
        value_delimiter = ',',
        default_value = "gfx90a,gfx942,gfx1030,gfx1100,gfx1201"
    )]
    gpu: Vec<String>,
}

#[derive(Default)]
struct Tally {
    kernels: usize,
    same_figures: usize,
    /// These kernels never have more VGPRs live than they are given.
    live_within_count: usize,
    instructions: usize,
    with_cost: usize,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let tools = Tools::find(None)?;
    let mut is_right = true;
    println!("target   kernels  same figures  live within count  instructions  with a cost");
    for gpu in &arguments.gpu {
        let mut tally = Tally::default();
        for file in opencl_files(&arguments.folder)? {
            compare(&tools, &file, gpu, &mut tally)?;
        }
        let share = tally.with_cost as f64 / tally.instructions as f64;
        println!(
            "{gpu:8} {:7}  {:12}  {:17}  {:12}  {:10.2}%",
            tally.kernels,
            tally.same_figures,
            tally.live_within_count,
            tally.instructions,
            100.0 * share
        );
        is_right &= [tally.same_figures, tally.live_within_count] == [tally.kernels; 2]
            && share >= LEAST_SHARE_WITH_COST;
    }
    ensure!(
        is_right,
        "some kernels differ, or too few instructions have a cost"
    );
    Ok(())
}

fn compare(tools: &Tools, file: &Path, gpu: &str, tally: &mut Tally) -> Result<()> {
    let assembly = tempfile::Builder::new().suffix(".s").tempfile()?;
    std::fs::write(
        &assembly,
        crate::output(&mut tools.direct_clang(file, gpu))?,
    )?;
    let of_assembly = analyze(tools, assembly.path(), gpu)?;
    for source in analyze(tools, file, gpu)? {
        tally.kernels += 1;
        let kernel = of_assembly.iter().find(|it| it["name"] == source["name"]);
        let kernel = kernel.unwrap_or(&Value::Null);
        match FIGURES.iter().find(|&&key| kernel[key] != source[key]) {
            None => tally.same_figures += 1,
            Some(key) => eprintln!(
                "{}: {} on {gpu} differs in {key}",
                file.display(),
                source["name"]
            ),
        }
        let lines = || kernel["lines"].as_array().into_iter().flatten();
        let peak =
            lines().filter_map(|it| Some(it["live_vgprs"].as_u64()? + it["live_agprs"].as_u64()?));
        tally.live_within_count += usize::from(peak.max() <= kernel["vgprs"].as_u64());
        tally.instructions += lines().count();
        tally.with_cost += lines().filter(|line| line["cycles"].is_u64()).count();
    }
    Ok(())
}
