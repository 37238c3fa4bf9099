//! A sweep as a file. It is trusted no more than `kernel-lens.toml`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Error, Result, bail, ensure};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::analysis::sweep::Description;
use crate::cli::{files, inputs};
use crate::config::{self, Layers};

const VERSION: i64 = 1;
/// The other keys are those of the description.
const OWN_KEYS: [&str; 5] = ["version", "file", "label", "options", "settings"];

/// In the file, paths start at its own folder; in memory, at the working folder.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(in crate::cli) struct Saved {
    version: i64,
    pub file: PathBuf,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    #[serde(flatten, skip_deserializing)]
    pub description: Description,
    pub options: Vec<String>,
    /// Keys of `kernel-lens.toml`.
    settings: BTreeMap<String, Value>,
}

pub(super) fn has_extension(path: &Path, wanted: &str) -> bool {
    path.extension()
        .is_some_and(|extension| extension.eq_ignore_ascii_case(wanted))
}

impl Saved {
    pub fn of_file(kernels: &Path) -> Saved {
        Saved {
            version: VERSION,
            file: kernels.into(),
            ..Saved::default()
        }
    }

    /// Reads the text of the file at `path`, and adds its settings to the layers.
    pub fn parse(text: &str, path: &Path, layers: &mut Layers) -> Result<Saved> {
        let table: toml::Table = text.parse()?;
        match table.get("version").and_then(toml::Value::as_integer) {
            Some(VERSION) => {}
            Some(other) => {
                bail!("it has version {other}, and this release reads version {VERSION}")
            }
            None => bail!("it needs `version = {VERSION}`"),
        }
        // Serde cannot refuse unknown keys beside a flattened field, so the table is read in parts.
        let (own, rest): (toml::Table, toml::Table) = table
            .into_iter()
            .partition(|(key, _)| OWN_KEYS.contains(&key.as_str()));
        let mut saved = Saved {
            description: rest.try_into()?,
            ..own.try_into()?
        };
        ensure!(
            saved.file != Path::new(""),
            "it needs `file`, the path of the kernels"
        );
        saved.apply_settings(path, layers).map_err(Error::msg)?;
        let folder = path.parent().unwrap_or(path);
        saved.move_paths(|path| Ok(folder.join(path).display().to_string()))?;
        Ok(saved)
    }

    pub fn write(&self, path: &Path) -> Result<()> {
        ensure!(
            has_extension(path, "toml"),
            "--save needs a name that ends in .toml"
        );
        ensure!(
            !inputs::is_stream(&self.file),
            "--save needs the kernels in a file"
        );
        let folder = files::folder_of(path)?;
        let mut saved = self.clone();
        saved.settings.retain(|key, _| !config::names_tool(key));
        // A file may not choose a driver, and a device's number means nothing on another machine.
        let names_driver = |gpus: &Value| gpus.to_string().to_ascii_lowercase().contains("opencl:");
        saved
            .settings
            .retain(|key, value| key != "gpu" || !names_driver(value));
        saved.move_paths(|path| files::relative(path, &folder))?;
        // Better now than on the day that it is run.
        let mut layers = Layers::default();
        (saved.options.iter())
            .try_for_each(|set| layers.set_from_file(path, "flags", set.as_str().into()))
            .and_then(|()| saved.apply_settings(path, &mut layers))
            .map_err(Error::msg)
            .context("a saved sweep is trusted no more than kernel-lens.toml")?;
        files::Destination::at(path)?.write(toml::to_string(&saved)?)
    }

    /// As layers do: some lists add up, and other values replace.
    pub fn add_setting(&mut self, key: String, value: Value) {
        let value = match self.settings.remove(&key) {
            Some(old) => config::combine(&key, old, value),
            None => value,
        };
        self.settings.insert(key, value);
    }

    fn apply_settings(&self, path: &Path, layers: &mut Layers) -> Result<(), String> {
        let mut settings = self.settings.iter();
        settings.try_for_each(|(key, value)| layers.set_from_file(path, key, value.clone()))
    }

    fn move_paths(&mut self, moved: impl Fn(&Path) -> Result<String>) -> Result<()> {
        self.file = moved(&self.file)?.into();
        self.description.move_paths(&moved)?;
        for (key, value) in &mut self.settings {
            if config::holds_paths(key) {
                let paths = items(value.take());
                let paths = paths.iter().filter_map(Value::as_str).map(Path::new);
                *value = paths.map(&moved).collect::<Result<_>>()?;
            }
        }
        Ok(())
    }
}

fn items(value: Value) -> Vec<Value> {
    match value {
        Value::Array(items) => items,
        one => vec![one],
    }
}
