//! A finding as the diagnostic that both front ends show.

use super::numbers::capitalised;
use super::{
    built_findings, gate_findings, kernel_findings, lacks, loop_findings, profile, reader_problems,
};
use crate::analysis::{AssemblyIssue, Finding, Issue, Loop};
use crate::asm::Isa;
use crate::asm::reader::Foreign;
use crate::source::{Diagnostic, Line};

pub(crate) fn diagnostic(finding: &Finding) -> Diagnostic {
    diagnostic_with_line_names(finding, &|line| line.to_string())
}

/// `line_name` gives what follows the word "line" where a kernel's message points at one. That is
/// its number, unless the analysed text was joined from several files.
pub(crate) fn diagnostic_with_line_names(
    finding: &Finding,
    line_name: &dyn Fn(Line) -> String,
) -> Diagnostic {
    let (message, notes) = match &finding.issue {
        Issue::Message { text, notes, .. } => (text.clone(), notes.clone()),
        Issue::UnknownBuild { text, notes, lack } => {
            (format!("{text}. {}", lacks::describe(lack)), notes.clone())
        }
        Issue::Uninstantiated(name) => (
            format!(
                "Nothing instantiates the template `{name}`, so it has no figures. Name its arguments \
                 with the `instantiations` setting, as in the comment `kernel-lens: instantiations={name}<…>`."
            ),
            Vec::new(),
        ),
        Issue::Setting(problem) => (problem.message.clone(), Vec::new()),
        Issue::Kernel(kernel, issue) => kernel_findings::describe(kernel, issue, line_name),
        Issue::PortPressure(unit) => Loop::of(unit)
            .map(|it| it.briefly(loop_findings::port_pressure))
            .unwrap_or_default(),
        Issue::CarriedDependency(unit) => Loop::of(unit)
            .and_then(|it| it.briefly(loop_findings::carried_dependency))
            .unwrap_or_default(),
        Issue::Reading(problem) => (reader_problems::describe(problem), Vec::new()),
        Issue::Source(issue) => (super::source_loops::issue(issue), Vec::new()),
        Issue::Gpu(issue) => (super::amdgpu::describe(issue), Vec::new()),
        Issue::Built(issue) => (built_findings::describe(issue), Vec::new()),
        Issue::Gate(issue) => (gate_findings::describe(issue), Vec::new()),
        Issue::Profile(path, issue) => (profile::describe(path, issue), Vec::new()),
        Issue::Assembly(issue) => (on_assembly(issue), Vec::new()),
    };
    Diagnostic {
        notes,
        remedy: finding.remedy(),
        ..Diagnostic::new(finding.range, finding.severity, finding.code(), message)
    }
}

fn on_assembly(issue: &AssemblyIssue) -> String {
    match issue {
        AssemblyIssue::UnknownInstruction { reason, expanded } => {
            let origin = expanded.as_ref();
            let origin = origin.map(|(text, line)| format!(" (`{text}`, from line {line})"));
            let (reason, origin) = (capitalised(&reason.0), origin.unwrap_or_default());
            format!("{reason}{origin}. The figures leave it out.")
        }
        AssemblyIssue::MoreUnknownInstructions { count, core } => format!(
            "This line and {count} more after it have instructions that are unknown on {core}. If \
             they are for another core, choose it with the `cpu` setting."
        ),
        AssemblyIssue::ThirtyTwoBitCode => "This looks like 32-bit x86. The figures leave out the \
            instructions that x86-64 lacks, such as this one."
            .into(),
        AssemblyIssue::Foreign(Foreign::Go) => "This is Go's assembly, which has no figures here. \
            Build the program, and run `kernel-lens analyze PROGRAM --function NAME`."
            .into(),
        AssemblyIssue::Foreign(Foreign::M4) => {
            "This file is written for m4, so it has no figures. \
            Analyse what m4 makes of it, or the object file."
                .into()
        }
        AssemblyIssue::Foreign(Foreign::Isa(name)) => format!(
            "This looks like code for {name}, so it has no figures. If it is x86-64 or AArch64, \
             say so with the `isa` setting."
        ),
        AssemblyIssue::CoreOfOtherIsa {
            isa,
            chosen,
            stand_in,
        } => {
            let isa = match isa {
                Isa::X86 => "x86-64",
                Isa::Aarch64 => "AArch64",
                Isa::Amdgpu => "for an AMD GPU",
            };
            format!(
                "This file is {isa}, which {chosen} does not run. The figures are for {stand_in}."
            )
        }
        AssemblyIssue::UnknownCore { problem, stand_in } => {
            format!("{}. The figures are for {stand_in}.", capitalised(problem))
        }
        AssemblyIssue::TooManyRegions(limit) => format!(
            "Markers from here on are past the limit of {limit} regions, and are left out. Split \
             the file."
        ),
        AssemblyIssue::RegionWithoutEnd {
            runs_to_end_of_file,
        } => {
            let effect = match runs_to_end_of_file {
                true => "runs to the end of the file",
                false => "has no figures",
            };
            format!("This region has no end marker, so it {effect}. Add one.")
        }
        AssemblyIssue::EndWithoutRegion => {
            "This end marker closes no region. Add a begin marker, or remove it.".into()
        }
    }
}
