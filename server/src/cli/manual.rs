//! `completions` and `man`, both made from the definition of the command line.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::{Args, Command};
use clap_mangen::Man;

use super::files::Destination;
use super::{Status, output};

#[derive(Args)]
pub(super) struct CompletionArguments {
    /// The shell to complete for
    shell: clap_complete::Shell,
}

#[derive(Args)]
pub(super) struct ManArguments {
    /// Write a page for each command into this folder, such as ~/.local/share/man/man1
    #[arg(long, value_name = "FOLDER")]
    out: Option<PathBuf>,
}

pub(super) fn completions(arguments: &CompletionArguments, mut program: Command) -> Result<Status> {
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut program, "kernel-lens", &mut script);
    output::print(script)?;
    Ok(Status::Done)
}

pub(super) fn man(arguments: &ManArguments, program: Command) -> Result<Status> {
    if let Some(folder) = &arguments.out {
        std::fs::create_dir_all(folder)
            .with_context(|| format!("cannot write to {}", folder.display()))?;
        let mut command = program.disable_help_subcommand(true);
        command.build();
        write_pages(&command, folder)?;
    } else {
        output::print(page(&Man::new(program))?)?;
    }
    Ok(Status::Done)
}

fn write_pages(command: &Command, folder: &Path) -> Result<()> {
    let man = Man::new(command.clone());
    Destination::at(&folder.join(man.get_filename()))?.write(page(&man)?)?;
    (command.get_subcommands())
        .filter(|subcommand| !subcommand.is_hide_set())
        .try_for_each(|subcommand| write_pages(subcommand, folder))
}

fn page(man: &Man) -> Result<Vec<u8>> {
    let mut page = Vec::new();
    man.render(&mut page)?;
    Ok(page)
}
