//! The commands, a file each.

mod analyze;
mod batch;
mod check;
mod concat;
mod devices;
mod doctor;
mod files;
mod flags;
#[cfg(test)]
mod fuzz;
mod inputs;
mod manual;
mod mark;
mod model;
mod output;
mod parallel;
mod profile;
mod selection;
mod status;
mod sweep;
mod targets;
mod time;
mod tool_flags;

use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};

pub(crate) use self::analyze::analyze_to_json;
use self::status::Status;
use crate::config::{Layers, machine};

/// Registers and occupancy per GPU kernel, cycles and ports per assembly loop
#[derive(Parser)]
#[command(name = "kernel-lens", version, after_help = EXIT_STATUS_HELP)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

const EXIT_STATUS_HELP: &str = "Exit status: 0 done; 1 an error diagnostic, such as a compile \
    error or a broken budget; 2 could not do the job (usage, unreadable input, missing tool).";

// Only the command that runs has its flags built, which saves a tenth of a short run.
#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Report on kernels and assembly loops
    Analyze(analyze::Arguments),
    /// Run loops on this CPU, and report measured cycles beside the predicted ones
    Time(analyze::Arguments),
    /// Fail on broken budgets, and on regressions from a baseline
    Check(check::Arguments),
    /// Compile or time every combination of macro values, build options and GPUs
    Sweep(Box<sweep::Arguments>),
    /// Insert or remove markers around an assembly loop
    Mark(mark::Arguments),
    /// List the CPUs and GPUs that can be analysed for
    Targets(targets::Arguments),
    /// List the OpenCL and CUDA devices of this machine
    Devices(devices::Arguments),
    #[command(name = crate::build::driver::CHILD_COMMAND, hide = true)]
    Driver,
    #[command(name = crate::measure::kernels::CHILD_COMMAND, hide = true)]
    KernelRunner,
    #[command(name = crate::build::comgr::CHILD_COMMAND, hide = true)]
    Comgr,
    #[command(name = crate::measure::timer::CHILD_COMMAND, hide = true)]
    Timer,
    /// Calibrate or import a CPU model, or look an instruction up in one
    #[command(subcommand)]
    Model(model::Arguments),
    /// List the tools that were found, and get the rest
    Doctor(doctor::Arguments),
    /// Print a completion script for a shell
    Completions(manual::CompletionArguments),
    /// Print the man page
    Man(manual::ManArguments),
    /// Run the language server on standard input and output
    Lsp {
        /// Accepted for editors that pass it; there is no other transport
        #[arg(long)]
        stdio: bool,
    },
}

pub fn run() -> ExitCode {
    machine::admit();
    crate::toolchain::survive_file_size_limit();
    let command = match Cli::try_parse() {
        Ok(cli) => cli.command,
        Err(help) if !help.use_stderr() => help.exit(),
        // The message quotes arguments, which a shell's wildcard may have made of any file name.
        Err(mistake) => {
            output::log(mistake.to_string().trim_end());
            return ExitCode::from(Status::Unable as u8);
        }
    };
    let result: Result<Status> = match command {
        Command::Lsp { .. } => return crate::lsp::serve(Layers::load()),
        Command::Analyze(arguments) => analyze::run(&arguments),
        Command::Time(arguments) => time::run(&arguments),
        Command::Check(arguments) => check::run(&arguments),
        Command::Sweep(arguments) => sweep::run(*arguments),
        Command::Mark(arguments) => mark::run(&arguments),
        Command::Targets(arguments) => targets::run(&arguments),
        Command::Devices(arguments) => devices::run(&arguments),
        Command::Comgr => devices::run_comgr(),
        Command::Driver => devices::run_driver(),
        Command::KernelRunner => devices::run_kernels(),
        Command::Timer => crate::measure::timer::answer().map(|()| Status::Done),
        Command::Model(arguments) => model::run(&arguments),
        Command::Doctor(arguments) => doctor::run(&arguments),
        Command::Completions(arguments) => manual::completions(&arguments, Cli::command()),
        Command::Man(arguments) => manual::man(&arguments, Cli::command()),
    };
    let status = result.unwrap_or_else(|error| {
        output::complain(&error);
        Status::Unable
    });
    ExitCode::from(status as u8)
}
