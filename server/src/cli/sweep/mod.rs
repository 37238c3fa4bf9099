//! `sweep`: one file's resources, or its times, for every combination of macros, build options and
//! targets.

mod arguments;
mod journal;
mod merge;
mod out_file;
mod outputs;
mod plot;
mod record;
mod results;
mod run;
pub(super) mod saved;
mod setup;
pub(super) mod t1;
mod t4;

use anyhow::Result;

pub(super) use arguments::Arguments;

use super::Status;

pub(super) fn run(mut arguments: Arguments) -> Result<Status> {
    match arguments.file.clone() {
        Some(file) => {
            let cuda_devices = arguments.settings.take_cuda_devices();
            run::run(&arguments, &file, cuda_devices)
        }
        None => merge::run(&arguments),
    }
}
