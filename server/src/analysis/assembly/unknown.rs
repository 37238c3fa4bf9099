//! Findings on instructions that the model does not know.

use super::code::{CostedCode, Placed};
use crate::analysis::{AssemblyIssue, Finding, Issue};
use crate::asm::reader::LEFT_OUT;

/// A file for a wider core would otherwise have a warning on every line.
pub(in crate::analysis) const MAX_WARNINGS: usize = 100;

/// Most of a text is no instruction of the ISA that it was taken for.
pub(super) fn is_mostly_unrecognised(code: &CostedCode) -> bool {
    let (program, instructions) = (&code.program, &code.instructions);
    let recognised = instructions.iter().filter(|it| it.costed.is_recognised);
    let third = instructions.len().div_ceil(3);
    !program.lacks_definitions
        && program.problems.is_empty()
        && instructions.len() >= 10
        && recognised.take(third).count() < third
}

/// One for each statement or invocation that gives unknown instructions, unless another finding
/// tells why: without its include, a macro looks like an unknown instruction.
pub(super) fn findings(code: &CostedCode) -> Vec<Finding> {
    let is_explained = code.program.lacks_definitions || code.format.is_32_bit;
    let is_quiet = |placed: &Placed| {
        !placed.costed.is_recognised && (is_explained || &*placed.costed.text == LEFT_OUT)
    };
    let mut last_range = None;
    let mut unknown = code.instructions.iter().filter_map(|placed| {
        let reason = (placed.costed.cost.as_ref().err()).filter(|_| !is_quiet(placed))?;
        (last_range.replace(placed.range) != Some(placed.range)).then_some((placed, reason))
    });
    let first = unknown.by_ref().take(MAX_WARNINGS).map(|(placed, reason)| {
        let body_line = placed.body_lines.last();
        let issue = AssemblyIssue::UnknownInstruction {
            reason: reason.clone(),
            expanded: body_line.map(|body| (placed.costed.text.clone(), body.line)),
        };
        Finding::warning(placed.range, Issue::Assembly(issue))
    });
    let mut findings: Vec<Finding> = first.collect();
    if let Some((placed, _)) = unknown.next() {
        let issue = AssemblyIssue::MoreUnknownInstructions {
            count: unknown.count(),
            core: code.core.name,
        };
        findings.push(Finding::warning(placed.range, Issue::Assembly(issue)));
    }
    findings.extend(note_on_32_bits(code));
    findings
}

fn note_on_32_bits(code: &CostedCode) -> Option<Finding> {
    let mut instructions = code.format.is_32_bit.then(|| code.instructions.iter())?;
    let first = instructions.find(|it| !it.costed.is_recognised)?;
    let issue = Issue::Assembly(AssemblyIssue::ThirtyTwoBitCode);
    Some(Finding::note(first.range, issue))
}
