//! What a sweep works on, from the command line and from a saved sweep or a T1 file.

use std::path::Path;

use anyhow::{Context, Error, Result, ensure};

use super::arguments::Arguments;
use super::saved::{Saved, has_extension};
use super::t1;
use crate::analysis::sweep::{Plan, choose_devices};
use crate::analysis::{Options, Snapshot};
use crate::cli::{inputs, output};
use crate::config::Layers;
use crate::measure::kernels::Address;
use crate::toolchain::Cancel;

pub(super) struct Setup {
    pub saved: Saved,
    pub plan: Plan,
    /// The devices of a timed sweep, each with its name.
    pub devices: Vec<(String, Address)>,
}

impl Setup {
    /// Flags go over what a file holds. `cuda_devices` are the names `cuda:N` among the flags.
    pub fn new(
        arguments: &Arguments,
        file: &Path,
        cuda_devices: Vec<String>,
        cancel: &Cancel,
    ) -> Result<Setup> {
        ensure!(
            arguments.time || cuda_devices.is_empty() && arguments.description.tries.is_none(),
            "--tries and --gpu cuda:N are for running kernels, so they need --time"
        );
        let mut layers = Layers::load();
        let mut saved = match file {
            _ if has_extension(file, "toml") => {
                Saved::parse(&inputs::read(file)?, file, &mut layers)
            }
            _ if has_extension(file, "json") => {
                t1::parse(&inputs::read(file)?, file).map(|(saved, warnings)| {
                    warnings
                        .iter()
                        .for_each(|warning| output::log(format_args!("warning: {warning}")));
                    saved
                })
            }
            _ => Ok(Saved::of_file(file)),
        }
        .with_context(|| format!("cannot run the sweep in {}", file.display()))?;
        arguments.settings.apply(&mut layers)?;
        let entries = arguments.settings.entries()?;
        let names_gpus = entries.iter().any(|(key, _)| key == "gpu");
        entries
            .into_iter()
            .for_each(|(key, value)| saved.add_setting(key, value));
        saved.label = arguments.label.clone().or(saved.label);
        saved.description = arguments.description.clone().over(saved.description);
        let options_origin =
            Some(file).filter(|_| saved.file != file && arguments.options.is_empty());
        if options_origin.is_none() {
            saved.options = arguments.options.clone();
        }
        let snapshots = snapshots(&saved, &layers, options_origin)?;
        let (snapshot, mut devices) = (&snapshots[0].1, Vec::new());
        let mut targets = snapshot.settings.gpu.clone();
        if arguments.time && !arguments.dry_run {
            let are_binding = names_gpus || !cuda_devices.is_empty();
            targets.retain(|_| names_gpus || !are_binding);
            devices = choose_devices(
                &[cuda_devices, targets].concat(),
                are_binding,
                snapshot.language,
                cancel,
            )
            .map_err(Error::msg)?;
            targets = devices.iter().map(|(name, _)| name.clone()).collect();
        }
        let plan = Plan::new(
            saved.description.clone(),
            snapshots,
            targets,
            arguments.time,
        );
        Ok(Setup {
            plan: plan.map_err(Error::msg)?,
            saved,
            devices,
        })
    }

    pub fn path(&self) -> String {
        self.saved.file.display().to_string()
    }

    pub fn title(&self) -> String {
        let label = self.saved.label.as_ref();
        label.map_or_else(|| self.path(), |label| format!("{label}: {}", self.path()))
    }
}

/// `origin` is the saved sweep that the option sets come from, if they do.
fn snapshots(
    saved: &Saved,
    layers: &Layers,
    origin: Option<&Path>,
) -> Result<Vec<(String, Snapshot)>> {
    let text = inputs::read(&saved.file)?;
    let none = [String::new()];
    let mut snapshots: Vec<(String, Snapshot)> = Vec::new();
    for options in if saved.options.is_empty() {
        &none
    } else {
        &saved.options[..]
    } {
        let mut layers = layers.clone();
        match origin {
            Some(path) => layers.set_from_file(path, "flags", options.as_str().into()),
            None => layers.set_flag("flags", options.as_str().into()),
        }
        .map_err(Error::msg)?;
        let snapshot = inputs::snapshot(&saved.file, &text, &layers, &Options::default())?;
        ensure!(
            !snapshot.language.is_for_cpu(),
            "sweep builds GPU kernels, and {} holds none; for assembly, `analyze --cpu A,B` \
             compares cores",
            saved.file.display()
        );
        if snapshots.iter().all(|(earlier, _)| earlier != options) {
            snapshots.push((options.clone(), snapshot));
        }
    }
    Ok(snapshots)
}
