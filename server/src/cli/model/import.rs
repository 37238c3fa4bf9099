//! `model import`: keeping what the importer makes of uops.info's XML among the user's models.

use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::layer;
use crate::analysis::wording::counted;
use crate::cli::Status;
use crate::cli::output::{self};
use crate::cpu::{import, user};

pub(super) fn run(file: &Path, cpu: Option<&str>, architecture: Option<&str>) -> Result<Status> {
    let failure = || format!("cannot import {}", file.display());
    let import = import::read(file, cpu, architecture).with_context(failure)?;
    let skipped: String = import
        .skipped
        .iter()
        .map(|(reason, count)| format!("\n  {count:>6}  {reason}"))
        .collect();
    let forms = import.measured + import.from_iaca;
    ensure!(forms > 0, "{}: every entry was skipped{skipped}", failure());

    let written = layer::keep(user::imported_path(import.core), &import.text)?;
    let report = format!(
        "Imported {} of {} for {}: {} measured, {} from IACA\nSkipped {}{skipped}\n{written}",
        counted(forms, "form"),
        import.architecture,
        import.core,
        import.measured,
        import.from_iaca,
        import.skipped.values().sum::<usize>(),
    );
    output::print(report)?;
    Ok(Status::Done)
}
