//! What fails the gate although `analyze` only warns of it, or says nothing.

use crate::analysis::{AssemblyIssue, Finding, GateIssue, Issue};
use crate::cli::output::FileReport;
use crate::config::{Budgets, Layers};
use crate::source::c::Source;
use crate::source::{Code, Diagnostic, Line, Severity, Text};

pub(super) fn tighten(files: &mut [FileReport], layers: &Layers) {
    let is_any_analysed = files.iter().any(has_figures);
    for file in files {
        let findings = file.reports.iter_mut().flat_map(|it| &mut it.findings);
        // A misspelt budget would open the gate, and a misspelt target would have another one judged.
        for mistake in findings.filter(|it| it.code() == Code::Config) {
            if mistake.severity == Severity::Warning {
                mistake.severity = Severity::Error;
            }
        }
        let budgets = &file.settings.budgets;
        let has_failed = file.findings().any(|it| it.severity == Severity::Error);
        if has_failed || has_figures(file) || *budgets == Budgets::default() {
            continue;
        }
        // A project's budget also holds for its files of data and helpers, which have no figures.
        let is_for_kernels = Budgets {
            max_cycles: None,
            ..budgets.clone()
        } != Budgets::default();
        if !is_any_analysed
            || has_own_budget(file, layers)
            || is_for_kernels && hides_kernels(file)
            || budgets.max_cycles.is_some() && hides_loops(file)
        {
            fail_as_not_analysed(file);
        }
    }
}

/// For a file that has entries in the baseline.
pub(super) fn fail_if_code_is_hidden(file: &mut FileReport) {
    if !has_figures(file) && (hides_kernels(file) || hides_loops(file)) {
        fail_as_not_analysed(file);
    }
}

fn fail_as_not_analysed(file: &mut FileReport) {
    file.reports[0].findings.push(Finding {
        range: file.text.trimmed_range(Line::FIRST),
        severity: Severity::Error,
        issue: Issue::Gate(GateIssue::NothingAnalysed),
    });
}

/// Errors and warnings, and the notes that bear on the gate.
pub(super) fn shown(file: &FileReport) -> Vec<Diagnostic> {
    let mut shown = file.diagnostics();
    shown.retain(|it| {
        it.severity != Severity::Info || matches!(it.code, Code::Budget | Code::Config)
    });
    shown
}

pub(super) fn has_figures(file: &FileReport) -> bool {
    file.kernels().next().is_some() || !file.loops().is_empty() || file.gpu_loops().next().is_some()
}

fn has_own_budget(file: &FileReport, layers: &Layers) -> bool {
    let without_comments = |path: std::path::PathBuf| layers.resolve(&path, &Text::default());
    let resolved = std::path::absolute(&file.path).map(without_comments);
    resolved.is_ok_and(|resolved| resolved.settings.budgets != file.settings.budgets)
}

fn hides_kernels(file: &FileReport) -> bool {
    let source = Source::new(file.text.clone());
    (source.functions.iter()).any(|function| function.kernel_keyword(&source).is_some())
}

fn hides_loops(file: &FileReport) -> bool {
    file.findings().any(|finding| {
        matches!(finding.issue, Issue::Assembly(AssemblyIssue::Foreign(_)))
            || matches!(
                finding.code(),
                Code::UnknownInstruction | Code::Limit | Code::Toolchain
            )
    })
}
