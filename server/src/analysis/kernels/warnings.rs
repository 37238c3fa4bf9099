//! Findings that follow from a kernel's figures.

use super::compiled::Compiled;
use crate::analysis::{Finding, Issue, Kernel, KernelIssue, KernelName, ScratchVariable};
use crate::build::{Built, Input};
use crate::config::Thresholds;
use crate::gpu::{MOST_WORK_ITEMS, PrivateVariable, Vendor, base_name};
use crate::source::c::{Function, Source};
use crate::source::{Doubt, Range, Text};

/// A finding names this many loops, variables or callees.
const MOST_NAMED: usize = 4;

pub(super) fn of_kernel(kernel: Kernel, source: &Source, thresholds: &Thresholds) -> Vec<Finding> {
    let issues = [
        withheld(kernel),
        oversized(kernel),
        spills(kernel, source),
        scratch(kernel, source),
        low_occupancy(kernel, thresholds),
    ];
    let finding = |issue| {
        let name = KernelName {
            name: kernel.name.clone(),
            target: kernel.target.clone(),
            vendor: kernel.usage.vendor,
            freshness: kernel.freshness,
        };
        Finding::warning(kernel.range, Issue::Kernel(name, issue))
    };
    issues.into_iter().flatten().map(finding).collect()
}

/// The findings on a kernel that has no source in C.
pub(in crate::analysis) fn findings_on_figures(
    kernel: Kernel,
    thresholds: &Thresholds,
) -> Vec<Finding> {
    of_kernel(kernel, &Source::new(Text::default()), thresholds)
}

/// A note for each template kernel of which the compiler made no instance.
pub(super) fn of_templates(built: &Built<Compiled>, present: &Input) -> Vec<Finding> {
    let (Some(compiled), source) = (&built.product, present.source()) else {
        return Vec::new();
    };
    let is_template = |function: &&Function| {
        function.kernel_keyword(source).is_some()
            && (function.first..function.name).any(|at| source.word(at) == "template")
    };
    let note = |function: &Function| {
        let name = source.word(function.name);
        let has_instance = compiled
            .kernels
            .iter()
            .any(|it| base_name(&it.name) == name);
        let range = source.tokens[function.name].range();
        (!has_instance).then(|| Finding::note(range, Issue::Uninstantiated(name.into())))
    };
    source
        .functions
        .iter()
        .filter(is_template)
        .filter_map(note)
        .collect()
}

fn withheld(kernel: Kernel) -> Option<KernelIssue> {
    let mut doubts = kernel.doubts.iter();
    let doubt = doubts.find(|doubt| matches!(doubt, Doubt::Unresolved(_) | Doubt::NoImages))?;
    Some(KernelIssue::Withheld(doubt.clone()))
}

/// Clang compiles such a kernel without a word.
fn oversized(kernel: Kernel) -> Option<KernelIssue> {
    let size = kernel.resources.max_work_group_size?;
    (size > MOST_WORK_ITEMS && kernel.usage.vendor != Vendor::Other)
        .then_some(KernelIssue::OversizedGroup(size))
}

fn spills(kernel: Kernel, source: &Source) -> Option<KernelIssue> {
    let spill = kernel.spill()?;
    let worst = spill.loops.iter().take(MOST_NAMED);
    Some(KernelIssue::Spills {
        loop_ranges: worst.map(|it| source.whole_line(it.line)).collect(),
        peak_range: spill.peak.map(|(line, _)| source.whole_line(line)),
        spill,
    })
}

fn scratch(kernel: Kernel, source: &Source) -> Option<KernelIssue> {
    let resources = kernel.resources;
    let bytes = resources
        .scratch_bytes
        .filter(|&bytes| bytes > 0 && resources.vgpr_spills <= Some(0))?;
    let placed = |variable: &PrivateVariable| ScratchVariable {
        name: variable.name.clone(),
        bytes: variable.bytes,
        path: variable.location.file.clone(),
        range: match variable.location.file {
            None => source.whole_line(variable.location.position.line),
            Some(_) => Range::at(variable.location.position),
        },
    };
    let variables = kernel.usage.private_variables.iter().take(MOST_NAMED);
    Some(KernelIssue::Scratch {
        bytes,
        variables: variables.map(placed).collect(),
        callees: kernel.usage.listing.callees().take(MOST_NAMED).collect(),
        may_be_spills: resources.vgpr_spills.is_none(),
    })
}

fn low_occupancy(kernel: Kernel, thresholds: &Thresholds) -> Option<KernelIssue> {
    let (waves, most) = (kernel.resources.occupancy?, kernel.resources.max_occupancy?);
    let is_low = f64::from(waves) < thresholds.low_occupancy * f64::from(most);
    // For a kernel that spills, fewer registers would only mean more spills.
    let spills = kernel.resources.vgpr_spills > Some(0);
    is_low.then(|| KernelIssue::LowOccupancy {
        waves,
        most,
        model: kernel.usage.model.clone().filter(|_| !spills),
    })
}
