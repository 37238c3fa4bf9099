//! What the reports add for a loop in C, C++, Rust or Fortran.

use serde_json::{Map, Value, json};

use super::{BOLD, FileReport, wrapped};
use crate::analysis::wording::source_loops;
use crate::analysis::{Loop, NativeBuild, Role, SourceLoop, Trial};
use crate::cpu::Cycles;

/// Two decimals would lose most of a figure such as 0.031.
fn rounded(cycles: Cycles) -> Cycles {
    (cycles * 1e4).round() / 1e4
}

pub(super) fn cycles_per_element(found: Loop) -> Option<Cycles> {
    found
        .pace()
        .filter(|it| it.is_per_element)
        .map(|it| rounded(it.cycles))
}

pub(super) fn json_fields(found: Loop, source: &SourceLoop) -> Map<String, Value> {
    let trial = |trial: &Trial| json!({"cures": trial.cures, "flags": trial.flags, "cycles_per_element": rounded(trial.pace.cycles)});
    let fields = [
        ("role", json!(source.role)),
        ("elements", json!(source.elements)),
        ("cycles_per_element", json!(cycles_per_element(found))),
        ("lanes", json!(source.lanes)),
        ("inlined_at", json!(source.inlined_at)),
        ("not_vectorised", json!(source.reason)),
        ("trials", source.trials.iter().map(trial).collect()),
        ("symbol", json!(found.symbol)),
        ("compiler", json!(found.compilation.compiler)),
        ("build_options", json!(found.compilation.options)),
    ];
    fields
        .into_iter()
        .map(|(name, value)| (name.into(), value))
        .collect()
}

/// Gives the lines that stand before the report on the machine loop.
pub(super) fn introduction(file: &FileReport, found: Loop) -> Option<String> {
    let (source, build) = (found.source()?, build_for(file, &found.target)?);
    let mut sentences = vec![source_loops::extent(found, source)];
    sentences.extend(source_loops::reason(source));
    sentences.extend(source_loops::share_of_peak(found).filter(|_| source.role == Role::Main));
    let mut text = format!("{BOLD}{}{BOLD:#}\n", source_loops::summary(found, source));
    text += &wrapped(&sentences.join(" "));
    let trials = source.trials.iter().zip(found.pace().into_iter().cycle());
    text.extend(
        trials.map(|(trial, pace)| wrapped(&source_loops::trial(trial, pace, source, build))),
    );
    text.extend(
        source_loops::prices(&source.trials)
            .into_iter()
            .map(wrapped),
    );
    Some(text + "\n")
}

/// Says how the file was compiled, and which of its loops have no machine loop.
pub(super) fn remarks(file: &FileReport) -> Option<String> {
    let mut text = String::new();
    for report in &file.reports {
        let source_file = report.source_file.as_ref()?;
        let (build, core) = (source_file.build.as_ref()?, source_file.core);
        text += &wrapped(&source_loops::build(build, core).join(" "));
    }
    for &(line, absence) in &file.reports.first()?.source_file.as_ref()?.absent {
        text += &wrapped(&format!(
            "{}:{line}: {}",
            file.path,
            source_loops::absence(absence).1
        ));
    }
    Some(text)
}

fn build_for<'a>(file: &'a FileReport, core: &str) -> Option<&'a NativeBuild> {
    let mut compiled = file.reports.iter().flat_map(|it| &it.source_file);
    compiled.find(|it| it.core == core)?.build.as_deref()
}
