//! `model import`: keeping what the importer makes of uops.info's XML among the user's models.

use std::fmt::Write;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::analysis::wording::counted;
use crate::cli::output::{self};
use crate::cli::{Status, files};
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

    let path = user::imported_path(import.core)
        .context("there is no home folder to keep the model in; set XDG_CONFIG_HOME")?;
    let folder = files::folder_of(&path)?;
    std::fs::create_dir_all(&folder)
        .with_context(|| format!("cannot create {}", folder.display()))?;
    let backup = files::Destination::at(&path)?.write_with_backup(&import.text)?;

    let mut report = format!(
        "Imported {} of {} for {}: {} measured, {} from IACA\nSkipped {}{skipped}\nWrote {}\n",
        counted(forms, "form"),
        import.architecture,
        import.core,
        import.measured,
        import.from_iaca,
        import.skipped.values().sum::<usize>(),
        path.display(),
    );
    if let Some(backup) = backup {
        writeln!(
            report,
            "The model that was there is now {}",
            backup.display()
        )?;
    }
    output::print(report)?;
    Ok(Status::Done)
}
