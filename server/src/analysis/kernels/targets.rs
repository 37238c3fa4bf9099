//! The GPUs that a file is compiled for.

use std::sync::OnceLock;

use crate::analysis::{Language, Snapshot};
use crate::build::{Input, driver};
use crate::gpu::{self, Target};
use crate::project;
use crate::source::{Code, Diagnostic, Line, Severity};
use crate::toolchain::Cancel;

/// The names that suit a language, each with its family.
pub(crate) fn known_targets(language: Language) -> Vec<(String, String)> {
    let suits = |name| Target::parse(name).is_ok_and(|target| language.compiles_for(&target));
    (gpu::known_targets().into_iter())
        .filter(|known| suits(known.name))
        .map(|known| (known.name.to_owned(), known.family.to_owned()))
        .collect()
}

/// The settings' targets that can compile the file, else the default. `None` while this machine's
/// NVIDIA GPU is still to be asked for.
pub(super) fn choose(
    snapshot: &Snapshot,
    input: &Input,
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<Vec<Target>> {
    let language = input.recipe.language;
    let (mut targets, mut unsuited) = (Vec::new(), None);
    for name in &snapshot.settings.gpu {
        match Target::parse(name) {
            Ok(target) if targets.contains(&target) => {}
            Ok(target) if language.compiles_for(&target) => targets.push(target),
            Ok(_) => unsuited = unsuited.or(Some(name)),
            Err(message) => {
                diagnostics.push(at_setting(snapshot, name, Severity::Warning, message))
            }
        }
    }
    if targets.is_empty() {
        let target = default(input)?;
        diagnostics.extend(unsuited.map(|name| {
            let message =
                format!("{name} cannot compile this language, so the figures are for {target}");
            at_setting(snapshot, name, Severity::Info, message)
        }));
        targets.push(target);
    }
    Some(targets)
}

/// The device of NVIDIA's OpenCL driver, once `ask_for_nvidia_gpu` has looked for it.
static NVIDIA_DRIVER: OnceLock<Option<Target>> = OnceLock::new();

/// Finds this machine's NVIDIA GPU, and its OpenCL driver if `for_opencl`. `None` when cancelled.
pub(super) fn ask_for_nvidia_gpu(for_opencl: bool, cancel: &Cancel) -> Option<()> {
    let has_gpu = project::ask_for_nvidia_gpu(cancel)?;
    if for_opencl {
        NVIDIA_DRIVER.get_or_init(|| {
            let platforms = has_gpu.then(driver::platforms)?.ok()?;
            let is_nvidias =
                |it: &driver::PlatformInfo| it.name.contains("NVIDIA") && !it.devices.is_empty();
            let platform = platforms.iter().position(is_nvidias)?;
            Some(Target::Driver {
                platform,
                device: 0,
            })
        });
    }
    Some(())
}

/// This machine's GPU, unless the compile database builds for others only.
fn default(input: &Input) -> Option<Target> {
    let (language, source) = (input.recipe.language, input.source());
    let amd = || Target::Amd(project::default_amd_target());
    let own = match language {
        Language::Cuda | Language::Ptx => {
            Target::Nvidia(project::nvidia_gpu()?.unwrap_or("sm_80").into())
        }
        Language::OpenCl => match project::nvidia_gpu()? {
            Some(gpu) => NVIDIA_DRIVER
                .get()?
                .clone()
                .unwrap_or(Target::Nvidia(gpu.into())),
            None => amd(),
        },
        _ => amd(),
    };
    if language == Language::Ptx {
        let directive = (0..source.tokens.len()).find(|&index| source.word(index) == "target");
        return directive
            .and_then(|index| Target::of_ptx(source.word(index + 1)))
            .or(Some(own));
    }
    let built = input
        .recipe
        .settings
        .command
        .iter()
        .flat_map(|command| &command.gpus);
    let built = built.filter_map(|name| Target::parse(name).ok());
    let built = Vec::from_iter(built.filter(|target| language.compiles_for(target)));
    Some(
        built
            .first()
            .filter(|_| !built.contains(&own))
            .cloned()
            .unwrap_or(own),
    )
}

/// At the comment that names the GPU, if there is one.
fn at_setting(snapshot: &Snapshot, name: &str, severity: Severity, message: String) -> Diagnostic {
    let lines = &snapshot.text;
    let found = lines
        .numbered_lines()
        .find(|(_, text)| text.contains("kernel-lens:") && text.contains(name));
    Diagnostic::new(
        lines.trimmed_range(found.map_or(Line::FIRST, |(line, _)| line)),
        severity,
        Code::Config,
        message,
    )
}
