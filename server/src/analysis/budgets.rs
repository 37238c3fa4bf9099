//! Figures held against the budgets in the settings.

use super::wording::rounded;
use super::{Budget, BudgetKind, Finding, GateIssue, Issue, Kernel, Report, Snapshot, Unit};
use crate::config::Budgets;
use crate::source::{Certainty, Quantity, Severity};

pub(super) fn findings(snapshot: &Snapshot, report: &Report) -> Vec<Finding> {
    let settings = &snapshot.settings;
    if settings.budgets == Budgets::default() {
        return Vec::new();
    }
    let budgets_of = |unit: &Unit| settings.budgets_at(unit.last_line.max(unit.first_line()));
    let on_kernels = (report.kernels()).flat_map(|kernel| on_kernel(kernel, budgets_of(&kernel)));
    let loops = report.loops().map(|it| it.unit);
    let loops = loops.chain(report.gated_gpu_loops().map(|it| it.unit));
    let on_loops = loops.filter_map(|found| on_loop(found, budgets_of(found)));
    on_kernels.chain(on_loops).collect()
}

fn on_kernel(kernel: Kernel, budgets: &Budgets) -> impl Iterator<Item = Finding> {
    let resources = kernel.resources;
    let rows = [
        (BudgetKind::MaxVgprs, budgets.max_vgprs, resources.vgprs),
        (
            BudgetKind::MaxSpills,
            budgets.max_spills,
            resources.spills(),
        ),
        (
            BudgetKind::MinOccupancy,
            budgets.min_occupancy,
            resources.occupancy,
        ),
    ];
    rows.into_iter().filter_map(move |(kind, limit, figure)| {
        let budget = Budget {
            kind,
            limit: limit?.into(),
        };
        let is_bound = match kind {
            BudgetKind::MinOccupancy => kernel.occupancy().certainty.is_upper_bound,
            BudgetKind::MaxVgprs => {
                Certainty::of(Quantity::Registers, &kernel.doubts).is_lower_bound
            }
            _ => false,
        };
        match figure {
            Some(figure) => judge(&kernel, budget, figure.into(), is_bound),
            // A gate must not open because the figures went away.
            None if kernel.is_withheld() => Some(unchecked(&kernel, budget, Severity::Error)),
            None => Some(unchecked(&kernel, budget, Severity::Warning)),
        }
    })
}

fn on_loop(found: &Unit, budgets: &Budgets) -> Option<Finding> {
    let budget = Budget {
        kind: BudgetKind::MaxCycles,
        limit: budgets.max_cycles?,
    };
    let cycles = found.cycle_figure()?;
    match cycles.value {
        Some(value) => judge(
            found,
            budget,
            rounded(value),
            cycles.certainty.is_lower_bound,
        ),
        None => Some(unchecked(found, budget, Severity::Error)),
    }
}

/// With `is_bound`, the true figure may be worse than this one.
fn judge(unit: &Unit, budget: Budget, figure: f64, is_bound: bool) -> Option<Finding> {
    let is_broken = match budget.kind {
        BudgetKind::MinOccupancy => figure < budget.limit,
        _ => figure > budget.limit,
    };
    if !is_broken {
        return is_bound.then(|| unchecked(unit, budget, Severity::Warning));
    }
    let (range, unit) = (unit.range, unit.clone().into());
    Some(Finding {
        range,
        severity: Severity::Error,
        issue: Issue::Gate(GateIssue::Broken {
            unit,
            budget,
            figure,
        }),
    })
}

fn unchecked(unit: &Unit, budget: Budget, severity: Severity) -> Finding {
    let (range, unit) = (unit.range, unit.clone().into());
    Finding {
        range,
        severity,
        issue: Issue::Gate(GateIssue::Unchecked { unit, budget }),
    }
}
