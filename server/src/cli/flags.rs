//! The flags that several commands share: the strongest layer of settings.

use anyhow::{Error, Result};
use clap::Args;
use serde_json::Value;

use super::tool_flags::ToolFlags;
use crate::config::Layers;
use crate::source::Line;

/// For commands that compile.
#[derive(Args)]
#[command(next_help_heading = "Settings")]
pub(super) struct SettingFlags {
    /// GPU: gfx…, sm_…, or opencl:P:D for an installed driver; repeatable
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    gpu: Vec<String>,
    /// Installed OpenCL device, by its number in `kernel-lens devices`; repeatable
    #[arg(short, long, value_name = "N", value_delimiter = ',')]
    device: Vec<usize>,
    /// Add a folder to the include path
    #[arg(short = 'I', value_name = "FOLDER")]
    includes: Vec<String>,
    /// Pass a build option to the compiler, as in -p -cl-fast-relaxed-math; repeatable
    #[arg(
        short = 'p',
        long = "build-option",
        value_name = "OPTION",
        allow_hyphen_values = true
    )]
    build_options: Vec<String>,
    /// Set any key of kernel-lens.toml, as in --set wave-size=64; repeatable
    #[arg(long = "set", value_name = "KEY=VALUE", value_parser = key_and_value)]
    pairs: Vec<(String, String)>,
    #[command(flatten)]
    tools: ToolFlags,
}

/// For commands that take assembly too, and plain macros.
#[derive(Args)]
#[command(next_help_heading = "Settings")]
pub(super) struct AnalysisFlags {
    /// CPU core by LLVM's or OSACA's name; several compare cores [default: this machine's]
    #[arg(
        long,
        visible_alias = "arch",
        value_name = "NAME",
        value_delimiter = ','
    )]
    pub cpu: Vec<String>,
    /// Define a macro
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    defines: Vec<String>,
    #[command(flatten)]
    settings: SettingFlags,
}

fn key_and_value(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) = text.split_once('=').ok_or("write it as KEY=VALUE")?;
    Ok((key.into(), value.into()))
}

impl SettingFlags {
    /// Takes the names `cuda:N` out of `--gpu`. They are devices to run on, and no targets.
    pub fn take_cuda_devices(&mut self) -> Vec<String> {
        let is_device =
            |name: &mut String| crate::measure::kernels::Address::of_cuda(name).is_some();
        self.gpu.extract_if(.., is_device).collect()
    }

    /// The flags that were given, by their keys in `kernel-lens.toml`.
    pub fn entries(&self) -> Result<Vec<(String, Value)>> {
        let mut gpus = self.gpu.clone();
        for name in &gpus {
            crate::gpu::Target::parse(name).map_err(Error::msg)?;
        }
        for &number in &self.device {
            gpus.push(super::devices::target_at(number)?);
        }
        let lists = [
            ("gpu", &gpus),
            ("includes", &self.includes),
            ("flags", &self.build_options),
        ];
        let pairs = self
            .pairs
            .iter()
            .map(|(key, value)| (key.as_str(), value.as_str().into()));
        let lists = lists
            .into_iter()
            .filter(|(_, list)| !list.is_empty())
            .map(|(key, list)| (key, list.clone().into()));
        let tools = self
            .tools
            .0
            .iter()
            .map(|(key, path)| (*key, path.as_str().into()));
        Ok(pairs
            .chain(lists)
            .chain(tools)
            .map(|(key, value)| (key.to_owned(), value))
            .collect())
    }

    pub fn apply(&self, layers: &mut Layers) -> Result<()> {
        self.entries()?
            .into_iter()
            .try_for_each(|(key, value)| layers.set_flag(&key, value).map_err(Error::msg))
    }
}

impl AnalysisFlags {
    /// All layers, with these flags on top. The CPUs are left out, as each needs a run of its own.
    pub fn layers(&self) -> Result<Layers> {
        for name in &self.cpu {
            crate::cpu::find(name).map_err(Error::msg)?;
        }
        let mut layers = Layers::load();
        self.settings.apply(&mut layers)?;
        layers
            .set_flag("defines", self.defines.clone().into())
            .map_err(Error::msg)?;
        Ok(layers)
    }
}

/// Reads `A-B`. OSACA writes `A:B` too.
pub(super) fn line_range(text: &str) -> Result<std::ops::RangeInclusive<Line>, &'static str> {
    let (first, last) = text.split_once(['-', ':']).unwrap_or((text, text));
    let line = |text: &str| Line::from_number(text.trim().parse().ok()?);
    match (line(first), line(last)) {
        (Some(first), Some(last)) if first <= last => Ok(first..=last),
        _ => Err("give a line, or the first and last as in 10-20; lines count from 1"),
    }
}
