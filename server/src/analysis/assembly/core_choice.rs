//! Which core the figures of some code are for.

use std::sync::Arc;

use crate::analysis::{AssemblyIssue, Finding, Issue};
use crate::asm::Isa;
use crate::cpu::{self, Core};
use crate::source::{Line, Text};

/// Gives the configured core if it runs the ISA, else the default and a note that says so.
pub(in crate::analysis) fn core_for(
    isa: Isa,
    chosen: Option<Result<Arc<Core>, String>>,
    text: &Text,
) -> (Arc<Core>, Option<Finding>) {
    let unsuited = match chosen {
        None => return (cpu::default_for(isa), None),
        Some(Ok(core)) if core.isa == isa => return (core, None),
        Some(unsuited) => unsuited,
    };
    let core = cpu::default_for(isa);
    let setting = text.find("kernel-lens:");
    let line = setting.map_or(Line::FIRST, |at| text.position(at).line);
    let (range, stand_in) = (text.trimmed_range(line), core.name);
    let finding = match unsuited {
        Ok(other) => {
            let chosen = other.name;
            let issue = AssemblyIssue::CoreOfOtherIsa {
                isa,
                chosen,
                stand_in,
            };
            Finding::note(range, Issue::Assembly(issue))
        }
        Err(problem) => {
            let issue = AssemblyIssue::UnknownCore { problem, stand_in };
            Finding::warning(range, Issue::Assembly(issue))
        }
    };
    (core, Some(finding))
}
