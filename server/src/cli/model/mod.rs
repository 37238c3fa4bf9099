//! `model`: the commands for CPU models.

mod calibrate;
mod import;
mod layer;
mod show;

use std::path::PathBuf;

use anyhow::Result;

use super::Status;

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub(super) enum Arguments {
    /// Time this CPU's instructions, and correct its model with the results
    Calibrate(calibrate::Arguments),
    /// Make a model of one x86 core from uops.info's XML, to lie over the built-in one
    Import {
        /// instructions.xml from uops.info
        file: PathBuf,
        /// The core to make it for [default: the file's only one, else this machine's]
        #[arg(long, alias = "arch", value_name = "NAME")]
        cpu: Option<String>,
        /// The data to take, by uops.info's name, such as ICL [default: the core's own]
        #[arg(long, value_name = "NAME")]
        architecture: Option<String>,
    },
    /// Print an instruction's ports and latencies, and where they come from
    Show {
        /// In AT&T, Intel or AArch64 syntax, such as 'vaddpd ymm0, ymm1, ymm2'
        #[arg(required = true)]
        instruction: Vec<String>,
        /// The core; repeat it to compare [default: as for analyze]
        #[arg(long, alias = "arch", value_name = "NAME", value_delimiter = ',')]
        cpu: Vec<String>,
    },
}

pub(super) fn run(arguments: &Arguments) -> Result<Status> {
    match arguments {
        Arguments::Calibrate(arguments) => calibrate::run(arguments),
        Arguments::Import {
            file,
            cpu,
            architecture,
        } => import::run(file, cpu.as_deref(), architecture.as_deref()),
        Arguments::Show { instruction, cpu } => show::run(&instruction.join(" "), cpu),
    }
}
