//! A setting that names a program or a library. Each also has an environment variable.

use std::path::PathBuf;

use super::machine;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(test, derive(serde::Serialize), serde(transparent))]
pub(crate) struct ToolSetting {
    /// The key without `tools.`.
    #[cfg_attr(test, serde(skip))]
    name: &'static str,
    pub(super) path: Option<PathBuf>,
}

/// A path that the user gave for a tool.
pub(crate) struct ChosenPath {
    pub path: PathBuf,
    /// The setting or the variable that gave it, as a message names it.
    pub origin: String,
    /// The key without `tools.`, if it was a setting that gave it.
    pub setting: Option<&'static str>,
}

impl ToolSetting {
    pub(super) fn unset(name: &'static str) -> ToolSetting {
        ToolSetting { name, path: None }
    }

    /// `KERNEL_LENS_DEVICE_LIBS` for `tools.device-libs`.
    pub fn variable(&self) -> String {
        format!("KERNEL_LENS_{}", self.name.to_uppercase().replace('-', "_"))
    }

    /// The setting's path, else the variable's.
    pub fn chosen(&self) -> Option<ChosenPath> {
        let (path, origin) = match &self.path {
            Some(path) => (path.clone(), format!("the setting `tools.{}`", self.name)),
            None => (machine::variable(&self.variable())?.into(), self.variable()),
        };
        let setting = self.path.as_ref().map(|_| self.name);
        Some(ChosenPath {
            path,
            origin,
            setting,
        })
    }
}
