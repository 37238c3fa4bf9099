//! Figures held against the budgets in the settings.

use super::wording::{loop_title, rounded};
use super::{Kernel, Loop, Report, Snapshot};
use crate::config::Budgets;
use crate::cpu::Cycles;
use crate::source::{Code, Diagnostic, Severity};

pub(super) fn diagnostics(snapshot: &Snapshot, report: &Report) -> Vec<Diagnostic> {
    let settings = &snapshot.settings;
    let mut diagnostics = Vec::new();
    if settings.budgets == Budgets::default() {
        return diagnostics;
    }
    for kernel in report.kernels() {
        let budgets = settings.budgets_at(kernel.last_line.max(kernel.range.start.line));
        let diagnostic =
            |(severity, message)| Diagnostic::new(kernel.range, severity, Code::Budget, message);
        diagnostics.extend(kernel_findings(kernel, budgets).map(diagnostic));
    }
    for found in report.loops() {
        let most = settings.budgets_at(found.last_line).max_cycles;
        if let Some((severity, message)) = most.and_then(|most| loop_finding(found, most)) {
            diagnostics.push(Diagnostic::new(
                found.range,
                severity,
                Code::Budget,
                message,
            ));
        }
    }
    diagnostics
}

fn kernel_findings(kernel: Kernel, budgets: &Budgets) -> impl Iterator<Item = (Severity, String)> {
    let resources = kernel.resources;
    let rows = [
        (
            "max-vgprs",
            budgets.max_vgprs,
            resources.vgprs,
            kernel.terms().registers,
        ),
        (
            "max-spills",
            budgets.max_spills,
            resources.spills(),
            "spills",
        ),
        (
            "min-occupancy",
            budgets.min_occupancy,
            resources.occupancy,
            "occupancy",
        ),
    ];
    rows.into_iter()
        .filter_map(move |(key, budget, figure, what)| {
            let (budget, is_least) = (budget?, key.starts_with("min"));
            let subject = format!("`{}` on {}", kernel.name, kernel.target);
            let unchecked = |reason| format!("cannot check {key}={budget} for {subject}: {reason}");
            match figure {
                Some(figure) if is_least && figure < budget => Some((
                    Severity::Error,
                    format!("{subject} has {what} {figure}, below {key}={budget}"),
                )),
                Some(figure) if !is_least && figure > budget => Some((
                    Severity::Error,
                    format!("{subject} has {figure} {what}, above {key}={budget}"),
                )),
                Some(_) if is_least && kernel.occupancy().certainty.is_upper_bound => Some((
                    Severity::Warning,
                    unchecked("its occupancy is an upper bound; set `local-bytes`"),
                )),
                Some(_) => None,
                // A gate must not open because the figures went away.
                None if kernel.is_withheld() => Some((
                    Severity::Error,
                    unchecked("it has no figures until its calls resolve"),
                )),
                None => Some((Severity::Warning, unchecked("that figure is not known"))),
            }
        })
}

fn loop_finding(found: Loop, most: Cycles) -> Option<(Severity, String)> {
    let subject = format!("{} on {}", loop_title(found), found.target);
    let cycles = rounded(found.cost.cycles);
    let is_lower_bound = found.cycles().certainty.is_lower_bound;
    if cycles > most {
        let at_least = if is_lower_bound { "at least " } else { "" };
        let message =
            format!("{subject} takes {at_least}{cycles:.2} cycles, above max-cycles={most}");
        return Some((Severity::Error, message));
    }
    is_lower_bound.then(|| {
        let reason = format!("its {cycles:.2} cycles leave out a call or an unknown instruction");
        (
            Severity::Warning,
            format!("cannot check max-cycles={most} for {subject}: {reason}"),
        )
    })
}
