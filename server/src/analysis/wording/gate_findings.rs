//! The words for what the budgets and a baseline say.

use super::amdgpu;
use super::loops::loop_title;
use crate::analysis::{Budget, BudgetKind, Change, GateIssue, GpuLoop, Kernel, Loop, Unit};

pub(super) fn describe(issue: &GateIssue) -> String {
    match issue {
        GateIssue::Broken { unit, budget, figure } => {
            let (subject, setting) = (subject(unit), setting(*budget));
            match budget.kind {
                BudgetKind::MaxVgprs => {
                    let registers = Kernel::of(unit).map_or("registers", |it| it.terms().registers);
                    format!("{subject} has {figure} {registers}, above {setting}")
                }
                BudgetKind::MaxSpills => format!("{subject} has {figure} spills, above {setting}"),
                BudgetKind::MinOccupancy => format!("{subject} has occupancy {figure}, below {setting}"),
                BudgetKind::MaxCycles => {
                    let is_bound = unit.cycle_figure().is_some_and(|it| it.certainty.is_lower_bound);
                    let at_least = if is_bound { "at least " } else { "" };
                    format!("{subject} takes {at_least}{figure:.2} cycles, above {setting}")
                }
            }
        }
        GateIssue::Unchecked { unit, budget } => {
            let reason = why_unchecked(unit, budget.kind);
            format!("cannot check {} for {}: {reason}", setting(*budget), subject(unit))
        }
        GateIssue::NothingAnalysed => {
            "cannot check this file against its budget or baseline, as nothing in it could be analysed".into()
        }
        GateIssue::NotInBaseline(unit) => format!("{} is not in the baseline", subject(unit)),
        GateIssue::NoLongerHere { name, target } => {
            format!("`{name}` on {target} is in the baseline, but no longer here")
        }
        GateIssue::Regressed { unit, changes } => {
            let changes = Vec::from_iter(changes.iter().map(change)).join(", ");
            format!("{} regressed from the baseline: {changes}", subject(unit))
        }
        GateIssue::UnknownOrigin { unit, examples, count } => format!(
            "cannot compare {} with the baseline: this file is new to it, and {count} files that \
             are gone ({}{}) had other figures under that name; save the baseline again",
            subject(unit),
            examples.join(", "),
            if *count > examples.len() { ", ..." } else { "" },
        ),
        GateIssue::CompilerChanged { was, is } => format!(
            "the compiler changed from {was} to {is} since the baseline; that alone can move figures"
        ),
        GateIssue::ReleaseChanged { was } => format!(
            "kernel-lens changed from {} to {} since the baseline; a newer model or way of \
             compiling alone can move figures, so check the old code and save the baseline again",
            was.as_deref().unwrap_or("an older release"),
            env!("CARGO_PKG_VERSION"),
        ),
    }
}

fn subject(unit: &Unit) -> String {
    let title = match Loop::of(unit).filter(|_| unit.resources.is_none()) {
        Some(found) => loop_title(found),
        None => match GpuLoop::of(unit) {
            Some(found) => amdgpu::title(found, |name| format!("`{name}`")),
            None => format!("`{}`", unit.name),
        },
    };
    format!("{title} on {}", unit.target)
}

fn setting(Budget { kind, limit }: Budget) -> String {
    let key = match kind {
        BudgetKind::MaxVgprs => "max-vgprs",
        BudgetKind::MaxSpills => "max-spills",
        BudgetKind::MinOccupancy => "min-occupancy",
        BudgetKind::MaxCycles => "max-cycles",
    };
    format!("{key}={limit}")
}

fn why_unchecked(unit: &Unit, kind: BudgetKind) -> String {
    match (kind, unit.cycle_figure(), Kernel::of(unit)) {
        (BudgetKind::MaxCycles, Some(cycles), _) => match cycles.value {
            Some(cycles) => {
                format!("its {cycles:.2} cycles leave out a call or an unknown instruction")
            }
            None => "none of its instructions is known".into(),
        },
        (_, _, Some(kernel)) if kernel.is_withheld() => {
            "it has no figures until its calls resolve".into()
        }
        (BudgetKind::MinOccupancy, _, Some(kernel)) if kernel.resources.occupancy.is_some() => {
            "its occupancy is an upper bound; set `local-bytes`".into()
        }
        _ => "that figure is not known".into(),
    }
}

fn change(Change { key, before, after }: &Change) -> String {
    let after = after.as_ref().map_or("unknown".into(), ToString::to_string);
    format!("{key} {before} -> {after}")
}
