//! The report on a binary: the kernels that are built into it, and the loops of its code for a CPU.

use super::report::{Finding, Issue, Report};
use super::snapshot::Snapshot;
use super::{assembly, budgets, kernels, profiles};
use crate::asm::reader::binary::{self, BinaryProblem};
use crate::build::binaries::{self, Contents};
use crate::source::Range;

/// Says from a file's first 8 bytes whether it is one that `analyze` takes.
pub(crate) fn is_binary(start: &[u8]) -> bool {
    binary::is_binary(start) || binaries::is_container(start)
}

/// The snapshot gives the settings and the options. Its text is not read. A report for a further
/// core has no use for the kernels again.
pub(crate) fn analyze(
    bytes: &[u8],
    snapshot: &Snapshot,
    wants_kernels: bool,
) -> Result<Report, BinaryProblem> {
    let settings = &snapshot.settings;
    let contents = Contents::of(bytes, snapshot.options.function.is_some());
    let has_kernels = contents.modules.iter().any(|it| !it.kernels.is_empty());
    let has_gpu_code = has_kernels || !contents.flaws.is_empty();
    // The loops that launch kernels would fill a baseline, and differ with the machine that checks.
    let wants_loops = !contents.is_for_gpu_only
        && (!has_kernels || !snapshot.options.is_gate || settings.budgets.max_cycles.is_some());
    let mut report = match wants_kernels {
        true => kernels::built::report(contents, snapshot),
        false => Report::default(),
    };
    match wants_loops.then(|| assembly::binary::analyze(bytes, snapshot)) {
        None => {}
        Some(Ok(host)) => {
            report.units.extend(host.units);
            report.findings.extend(host.findings);
            report.targets.extend(host.targets);
        }
        Some(Err(BinaryProblem::OtherIsa(_))) if has_gpu_code => {}
        Some(Err(problem)) => return Err(problem),
    }
    let on_budgets = budgets::findings(snapshot, &report);
    report.findings.extend(on_budgets);
    let on_settings = snapshot.problems.iter().cloned().map(Issue::Setting);
    (report.findings).extend(on_settings.map(|it| Finding::warning(Range::default(), it)));
    profiles::add_to_binary(snapshot, &mut report);
    Ok(report)
}
