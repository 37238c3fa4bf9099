//! The messages and notes of the findings on kernels.

use super::doubts::doubt;
use super::spills;
use super::terms::Terms;
use crate::analysis::{KernelIssue, KernelName, ScratchVariable, Spill};
use crate::gpu::{MOST_WORK_ITEMS, Occupancy};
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
            spill,
            loop_ranges,
            peak_range,
        } => {
            if spill.vgprs > 0 {
                notes = spill_notes(spill, loop_ranges, *peak_range);
            }
            format!(
                "{}. {}",
                spills::amount(spill, &terms),
                spills::causes(spill, &terms, line_name)
            )
        }
        KernelIssue::Scratch {
            bytes,
            variables,
            callees,
            may_be_spills,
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
                scratch_cause(variables, callees, *may_be_spills)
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

fn spill_notes(spill: &Spill, loop_ranges: &[Range], peak_range: Option<Range>) -> Vec<Note> {
    let loops = spill.loops.iter().zip(loop_ranges).map(|(found, &range)| {
        let (spills, reloads) = (found.spills, found.reloads);
        Note::here(
            range,
            format!("this loop has {spills} spills and {reloads} reloads"),
        )
    });
    let peak = (spill.peak.zip(peak_range))
        .map(|((_, vgprs), range)| Note::here(range, format!("peak demand: {vgprs} live VGPRs")));
    loops.chain(peak).collect()
}

fn scratch_cause(variables: &[ScratchVariable], callees: &[String], may_be_spills: bool) -> String {
    let mut names = Vec::from_iter(variables.iter().map(|it| format!("`{}`", it.name)));
    names.dedup();
    match (names.is_empty(), callees.is_empty()) {
        (false, _) => names.join(", "),
        (true, false) => format!(
            "private arrays, or the frames and spills of `{}`",
            callees.join("`, `")
        ),
        (true, true) if may_be_spills => "spills, private arrays or calls".to_owned(),
        (true, true) => "private arrays or calls".to_owned(),
    }
}

fn limit(terms: &Terms, model: &Occupancy) -> String {
    let limiter = terms.limiter(model).map(|it| format!(", limited by {it}"));
    let step = terms.next_step(model).map(|step| format!(" ({step})"));
    limiter.into_iter().chain(step).collect()
}
