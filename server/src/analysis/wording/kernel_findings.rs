//! The messages and notes of the findings on kernels.

use super::doubts::doubt;
use super::numbers::counted;
use super::terms::Terms;
use crate::analysis::{KernelIssue, KernelName, ScratchVariable};
use crate::gpu::{MOST_WORK_ITEMS, Occupancy, SpillingLoop};
use crate::source::{Line, Note, Range};

pub(super) fn describe(
    kernel: &KernelName,
    issue: &KernelIssue,
    line_name: &dyn Fn(Line) -> String,
) -> (String, Vec<Note>) {
    let terms = Terms::of(kernel.vendor);
    let mut notes = Vec::new();
    let text = match issue {
        KernelIssue::Withheld(reason) => doubt(reason),
        KernelIssue::OversizedGroup(size) => format!(
            "cannot be launched: its {} size is {size}, and the most is {MOST_WORK_ITEMS}.",
            terms.work_group
        ),
        KernelIssue::Spills {
            vgprs: 0, sgprs, ..
        } => format!(
            "spills {}. Keep fewer uniform values and arguments live at once.",
            counted(sgprs, "SGPR")
        ),
        KernelIssue::Spills {
            vgprs,
            sgprs,
            loops,
            peak,
        } => {
            let sgprs = (*sgprs > 0).then(|| format!(" and {}", counted(sgprs, "SGPR")));
            format!(
                "spills {}{}.{} Keep fewer values live, or use a smaller {}.",
                counted(vgprs, terms.register),
                sgprs.unwrap_or_default(),
                spill_places(loops, *peak, line_name, &mut notes),
                terms.work_group
            )
        }
        KernelIssue::Scratch {
            bytes,
            variables,
            callees,
        } => {
            notes.extend(variables.iter().map(|variable| Note {
                path: variable.path.clone(),
                range: variable.range,
                message: format!("`{}` takes {} bytes", variable.name, variable.bytes),
            }));
            format!(
                "uses {bytes} bytes of {} memory per work-item, for {}. An array stays in \
                 registers if it is small and its indices are constants.",
                terms.scratch,
                scratch_cause(variables, callees)
            )
        }
        KernelIssue::LowOccupancy { waves, most, model } => format!(
            "occupancy is {waves} of {most} {} per {}{}.",
            terms.waves,
            terms.unit,
            model.as_ref().map_or(String::new(), |it| limit(&terms, it))
        ),
    };
    let state = kernel.freshness.name();
    let state = state.map_or(String::new(), |state| format!(" ({state})"));
    let message = format!("`{}` on {}{state}: {text}", kernel.name, kernel.target);
    (message, notes)
}

fn spill_places(
    loops: &[(Range, SpillingLoop)],
    peak: Option<(Range, u32)>,
    line_name: &dyn Fn(Line) -> String,
    notes: &mut Vec<Note>,
) -> String {
    let mut text = String::new();
    if let Some((_, worst)) = loops.first() {
        text += &format!(" The loop at line {} spills most.", line_name(worst.line));
    }
    for (range, found) in loops {
        let (spills, reloads) = (found.spills, found.reloads);
        let message = format!("this loop has {spills} spills and {reloads} reloads");
        notes.push(Note::here(*range, message));
    }
    if let Some((range, vgprs)) = peak {
        let line = line_name(range.start.line);
        text += &format!(" Demand peaks at line {line}, with {vgprs} live VGPRs.");
        notes.push(Note::here(
            range,
            format!("peak demand: {vgprs} live VGPRs"),
        ));
    }
    text
}

fn scratch_cause(variables: &[ScratchVariable], callees: &[String]) -> String {
    let mut names = Vec::from_iter(variables.iter().map(|it| format!("`{}`", it.name)));
    names.dedup();
    match (names.is_empty(), callees.is_empty()) {
        (false, _) => names.join(", "),
        (true, false) => format!(
            "private arrays, or the frames and spills of `{}`",
            callees.join("`, `")
        ),
        (true, true) => "private arrays or calls".to_owned(),
    }
}

fn limit(terms: &Terms, model: &Occupancy) -> String {
    let limiter = terms.limiter(model).map(|it| format!(", limited by {it}"));
    let step = terms.next_step(model).map(|step| format!(" ({step})"));
    limiter.into_iter().chain(step).collect()
}
