//! Diagnostics that follow from a kernel's figures.

use super::{Kernel, counted};
use crate::config::Thresholds;
use crate::gpu::{Doubt, MOST_WORK_ITEMS, PrivateVariable, Vendor};
use crate::source::c::Source;
use crate::source::{Code, Diagnostic, Line, Note, Range, Severity};

const MOST_NAMED: usize = 4;

pub(super) fn of_kernel(
    kernel: &Kernel,
    source: &Source,
    thresholds: &Thresholds,
) -> Vec<Diagnostic> {
    let found = [
        unresolved(kernel),
        oversized(kernel),
        spill(kernel, source),
        scratch(kernel, source),
        low_occupancy(kernel, thresholds),
    ];
    found.into_iter().flatten().collect()
}

fn warning(kernel: &Kernel, code: Code, text: &str, notes: Vec<Note>) -> Diagnostic {
    let mark = kernel
        .state()
        .map_or(String::new(), |state| format!(" ({state})"));
    let message = format!("`{}` on {}{mark}: {text}", kernel.name, kernel.target);
    Diagnostic {
        notes,
        ..Diagnostic::new(kernel.range, Severity::Warning, code, message)
    }
}

fn note(source: &Source, line: Line, message: String) -> Note {
    Note {
        path: None,
        range: source.whole_line(line),
        message,
    }
}

fn unresolved(kernel: &Kernel) -> Option<Diagnostic> {
    let doubt = kernel
        .doubts
        .iter()
        .find(|doubt| matches!(doubt, Doubt::Unresolved(_) | Doubt::NoImages))?;
    Some(warning(
        kernel,
        Code::Compiler,
        &crate::analysis::wording::doubt(doubt),
        Vec::new(),
    ))
}

/// Clang compiles such a kernel without a word.
fn oversized(kernel: &Kernel) -> Option<Diagnostic> {
    let size = kernel.resources.max_work_group_size?;
    let text = format!(
        "cannot be launched: its {} size is {size}, and the most is {MOST_WORK_ITEMS}.",
        kernel.terms().work_group
    );
    (size > MOST_WORK_ITEMS && kernel.vendor != Vendor::Other)
        .then(|| warning(kernel, Code::Compiler, &text, Vec::new()))
}

fn spill(kernel: &Kernel, source: &Source) -> Option<Diagnostic> {
    let (resources, terms) = (&kernel.resources, kernel.terms());
    let amount = |count: Option<u32>, things| {
        let count = count.filter(|&count| count > 0)?;
        Some(format!("{count} {}", counted(count, things)))
    };
    let vgprs = amount(resources.vgpr_spills, terms.registers);
    let mut text = match (&vgprs, amount(resources.sgpr_spills, "SGPRs")) {
        (Some(vgprs), Some(sgprs)) => format!("spills {vgprs} and {sgprs}."),
        (Some(vgprs), None) => format!("spills {vgprs}."),
        (None, sgprs) => format!(
            "spills {}. Keep fewer uniform values and arguments live at once.",
            sgprs?
        ),
    };
    let mut notes = Vec::new();
    if vgprs.is_some() {
        text += &spill_places(kernel, source, &mut notes);
        text += &format!(
            " Keep fewer values live, or use a smaller {}.",
            terms.work_group
        );
    }
    Some(warning(kernel, Code::Spill, &text, notes))
}

fn spill_places(kernel: &Kernel, source: &Source, notes: &mut Vec<Note>) -> String {
    let mut text = String::new();
    let mut loops: Vec<_> = kernel.spilling_loops.iter().collect();
    loops.sort_by_key(|found| std::cmp::Reverse(found.spills + found.reloads));
    if let Some(worst) = loops.first() {
        text += &format!(" The loop at line {} spills most.", worst.line);
    }
    for found in loops.iter().take(MOST_NAMED) {
        let message = format!(
            "this loop has {} spills and {} reloads",
            found.spills, found.reloads
        );
        notes.push(note(source, found.line, message));
    }
    if let Some((line, Some(vgprs))) = kernel.peak().map(|peak| (peak.line, peak.live_vgprs)) {
        text += &format!(" Demand peaks at line {line}, with {vgprs} live VGPRs.");
        notes.push(note(
            source,
            line,
            format!("peak demand: {vgprs} live VGPRs"),
        ));
    }
    text
}

fn scratch(kernel: &Kernel, source: &Source) -> Option<Diagnostic> {
    let resources = &kernel.resources;
    let bytes = resources
        .scratch_bytes
        .filter(|&bytes| bytes > 0 && resources.vgpr_spills <= Some(0))?;
    let variables = || kernel.private_variables.iter().take(MOST_NAMED);
    let mut names: Vec<String> = variables()
        .map(|variable| format!("`{}`", variable.name))
        .collect();
    names.dedup();
    let callees = kernel
        .callees()
        .take(MOST_NAMED)
        .collect::<Vec<_>>()
        .join("`, `");
    let cause = match (names.is_empty(), callees.is_empty()) {
        (false, _) => names.join(", "),
        (true, false) => format!("private arrays, or the frames and spills of `{callees}`"),
        (true, true) => "private arrays or calls".to_owned(),
    };
    let text = format!(
        "uses {bytes} bytes of {} memory per work-item, for {cause}. An array stays in registers \
         if it is small and its indices are constants.",
        kernel.terms().scratch
    );
    let place = |variable: &PrivateVariable| {
        let (location, name) = (&variable.location, &variable.name);
        let message = format!("`{name}` takes {} bytes", variable.bytes);
        match &location.file {
            None => note(source, location.position.line, message),
            Some(_) => Note {
                path: location.file.clone(),
                range: Range::at(location.position),
                message,
            },
        }
    };
    Some(warning(
        kernel,
        Code::Scratch,
        &text,
        variables().map(place).collect(),
    ))
}

fn low_occupancy(kernel: &Kernel, thresholds: &Thresholds) -> Option<Diagnostic> {
    let (waves, most) = kernel
        .resources
        .occupancy
        .zip(kernel.resources.max_occupancy)?;
    if f64::from(waves) >= thresholds.low_occupancy * f64::from(most) {
        return None;
    }
    let terms = kernel.terms();
    let mut text = format!(
        "occupancy is {waves} of {most} {} per {}",
        terms.waves, terms.unit
    );
    text.extend(
        kernel
            .limiter()
            .map(|limiter| format!(", limited by {limiter}")),
    );
    text.extend(kernel.next_step().map(|step| format!(" ({step})")));
    Some(warning(
        kernel,
        Code::LowOccupancy,
        &(text + "."),
        Vec::new(),
    ))
}
