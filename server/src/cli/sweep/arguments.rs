//! The flags of `sweep`.

use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};

use crate::analysis::sweep::Description;
use crate::cli::flags::SettingFlags;
use crate::cli::parallel::Jobs;

#[derive(Args)]
pub(in crate::cli) struct Arguments {
    /// A file of kernels, a .toml file that --save wrote, or Kernel Tuner's T1 .json file
    #[arg(required_unless_present = "merge")]
    pub(super) file: Option<PathBuf>,
    /// Run each combination on a device, check its results, and find the fastest
    #[arg(long)]
    pub(super) time: bool,
    /// A set of build options to try, as in --options '' --options '-O1 -cl-mad-enable'
    #[arg(long, value_name = "SET", allow_hyphen_values = true)]
    pub(super) options: Vec<String>,
    /// How to print the rows [default: by the extension of --out, else text]
    #[arg(long, value_enum)]
    format: Option<Format>,
    /// A name for this sweep, put in each row of CSV and in JSON
    #[arg(long, value_name = "TEXT")]
    pub(super) label: Option<String>,
    /// Leave out the header of CSV; with --out, append to that file
    #[arg(long)]
    pub(super) no_header: bool,
    /// Write the rows to this file, as they finish
    #[arg(short, long, value_name = "FILE")]
    pub(super) out: Option<PathBuf>,
    /// Draw the figures as SVG
    #[arg(long, value_name = "FILE")]
    pub(super) plot: Option<PathBuf>,
    /// The macro or argument along the plot's bottom, or `options` or `target` [default: the first
    /// that varies]
    #[arg(long, value_name = "NAME", requires = "plot")]
    pub(super) plot_by: Option<String>,
    /// Save this sweep, to run it again as `kernel-lens sweep FILE.toml`
    #[arg(long, value_name = "FILE.toml")]
    pub(super) save: Option<PathBuf>,
    /// Let --out, --plot and --save replace a file
    #[arg(long)]
    pub(super) force: bool,
    /// Build only part K of N, counting from 1
    #[arg(long, value_name = "K/N", value_parser = shard)]
    pub(super) shard: Option<(usize, usize)>,
    /// Join the CSV, JSON or T4 files of shards, and mark the best of all
    #[arg(long, value_name = "FILE", num_args = 1.., conflicts_with_all = ["file", "save", "shard", "resume"])]
    pub(super) merge: Vec<PathBuf>,
    /// Keep the rows that this sweep finished before it was interrupted
    #[arg(long)]
    pub(super) resume: bool,
    /// Count the combinations, and --save if asked, but build none
    #[arg(long)]
    pub(super) dry_run: bool,
    #[command(flatten)]
    pub(super) jobs: Jobs,
    #[command(flatten)]
    pub(super) description: Description,
    #[command(flatten)]
    pub(super) settings: SettingFlags,
}

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
pub(super) enum Format {
    #[default]
    Text,
    Json,
    Csv,
    /// The results of a timed sweep, as Kernel Tuner and KTT write them
    T4,
}

fn shard(text: &str) -> Result<(usize, usize), &'static str> {
    let numbers = text
        .split_once('/')
        .and_then(|(part, parts)| part.parse().ok().zip(parts.parse().ok()));
    numbers
        .filter(|&(part, parts)| (1..=parts).contains(&part))
        .ok_or("write it as K/N, with K from 1 to N")
}

impl Arguments {
    /// `None` where neither a flag nor the name of `--out` says.
    pub(super) fn format(&self) -> Option<Format> {
        let extension = self
            .out
            .as_deref()
            .and_then(Path::extension)
            .and_then(|extension| extension.to_str());
        let by_extension = extension.and_then(|name| ValueEnum::from_str(name, true).ok());
        self.format.or(by_extension)
    }
}
