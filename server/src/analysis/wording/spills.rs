//! Where a kernel spills, how many registers it wants there, and what sets its budget.

use super::numbers::{counted, with_commas};
use super::terms::Terms;
use crate::analysis::Spill;
use crate::gpu::RegisterBudget;
use crate::source::Line;

/// Such as `spills 98 VGPRs and 2 SGPRs`.
pub(crate) fn amount(spill: &Spill, terms: &Terms) -> String {
    let amounts = [(spill.vgprs, terms.register), (spill.sgprs, "SGPR")];
    let amounts = amounts.into_iter().filter(|(count, _)| *count > 0);
    let amounts = Vec::from_iter(amounts.map(|(count, noun)| counted(count, noun)));
    format!("spills {}", amounts.join(" and "))
}

/// The sentences that follow the amount. `line_name` gives what follows the word "line".
pub(crate) fn causes(spill: &Spill, terms: &Terms, line_name: &dyn Fn(Line) -> String) -> String {
    if spill.vgprs == 0 {
        return "Keep fewer uniform values and arguments live at once.".into();
    }
    let mut sentences = Vec::new();
    if let Some(worst) = spill.loops.first() {
        sentences.push(format!(
            "The loop at line {} spills most.",
            line_name(worst.line)
        ));
    }
    if let Some((line, vgprs)) = spill.peak {
        let line = line_name(line);
        sentences.push(format!(
            "Demand peaks at line {line}, with {vgprs} live VGPRs."
        ));
    }
    let (group, registers) = (terms.group, terms.registers);
    sentences.push(match spill.budget {
        Some(RegisterBudget::Group {
            size,
            allowed,
            smaller,
        }) => format!(
            "The launch size sets the budget: a {group} of {} allows {allowed} {registers}, and \
             one of {} would allow {}. Use a smaller {group}, or keep fewer values live.",
            with_commas(size),
            with_commas(smaller.0),
            smaller.1
        ),
        Some(RegisterBudget::Hardware(allowed)) => format!(
            "No {} can have more than {allowed} {registers}, so keep fewer values live.",
            terms.wave
        ),
        Some(RegisterBudget::Chosen { size, allowed }) => format!(
            "A {group} of {} allows {allowed} {registers}, but the compiler used fewer: look for \
             an attribute or a flag that limits them, or keep fewer values live.",
            with_commas(size)
        ),
        None => format!(
            "Keep fewer values live, or use a smaller {}.",
            terms.work_group
        ),
    });
    sentences.join(" ")
}
