//! What the target picker offers for a file.

use serde::Serialize;

use crate::analysis::kernels::known_targets;
use crate::analysis::{Language, Report, Snapshot};
use crate::config::Layers;
use crate::cpu;

#[derive(Serialize)]
pub(crate) struct Targets {
    /// The key that chooses among them: `cpu` or `gpu`.
    setting: &'static str,
    /// The key of `pickedGpus` for this file.
    language: &'static str,
    current: Vec<String>,
    choices: Vec<Choice>,
    /// A `kernel-lens.toml` or a comment sets the key, so the editor's setting has no effect.
    pinned: bool,
}

#[derive(Serialize)]
struct Choice {
    name: String,
    description: String,
}

pub(crate) fn targets(snapshot: &Snapshot, report: &Report) -> Targets {
    let project = Layers::default().resolve(&snapshot.path, &snapshot.text);
    let (setting, choices, pinned) = match snapshot.language {
        // HIP has the same GPUs.
        Language::Assembly if report.gpu_code().is_some() => {
            ("gpu", gpus(Language::Hip), !project.settings.gpu.is_empty())
        }
        Language::Assembly | Language::Native(_) => {
            ("cpu", cores(report), project.settings.cpu.is_some())
        }
        language => ("gpu", gpus(language), !project.settings.gpu.is_empty()),
    };
    Targets {
        setting,
        language: snapshot.language.name(),
        current: report.targets.clone(),
        choices,
        pinned,
    }
}

/// The cores that run the file's ISA.
fn cores(report: &Report) -> Vec<Choice> {
    let isa = report
        .loops()
        .map(|found| found.code)
        .next()
        .or(report.written_code())
        .map(|code| code.core.isa);
    let choice = |core: &cpu::Known| Choice {
        name: core.name.into(),
        description: match core.borrowed_from {
            Some(lender) => format!("{}, with {lender}'s model", core.description),
            None => core.description.into(),
        },
    };
    let cores = cpu::known().iter();
    let fitting = cores.filter(|core| isa.is_none_or(|isa| isa == core.isa));
    fitting.map(choice).collect()
}

fn gpus(language: Language) -> Vec<Choice> {
    let choice = |(name, description)| Choice { name, description };
    known_targets(language).into_iter().map(choice).collect()
}
