//! The GPUs that a file is compiled for.

use crate::analysis::{Language, Snapshot};
use crate::gpu::{self, Target};
use crate::project;
use crate::source::c::Source;
use crate::source::{Code, Diagnostic, Line, Severity};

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
    source: &Source,
    diagnostics: &mut Vec<Diagnostic>,
) -> Option<Vec<Target>> {
    let language = snapshot.language;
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
        let target = default(language, source)?;
        diagnostics.extend(unsuited.map(|name| {
            let message =
                format!("{name} cannot compile this language, so the figures are for {target}");
            at_setting(snapshot, name, Severity::Info, message)
        }));
        targets.push(target);
    }
    Some(targets)
}

fn default(language: Language, source: &Source) -> Option<Target> {
    let nvidia = || project::default_nvidia_target().map(Target::Nvidia);
    match language {
        Language::OpenCl | Language::Hip | Language::Assembly | Language::Other => {
            Some(Target::Amd(project::default_amd_target()))
        }
        Language::Cuda => nvidia(),
        Language::Ptx => {
            let directive = (0..source.tokens.len()).find(|&index| source.word(index) == "target");
            directive
                .and_then(|index| Target::of_ptx(source.word(index + 1)))
                .or_else(nvidia)
        }
    }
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
