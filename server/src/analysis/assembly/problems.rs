//! Findings on the parts of a text that the reader could not read.

use crate::analysis::Finding;
use crate::asm::program::Program;

/// Of the reader's own diagnostics, a file shows this many.
const MAX_READER_DIAGNOSTICS: usize = 100;

pub(in crate::analysis) fn add_reader_problems(program: &Program, findings: &mut Vec<Finding>) {
    // Where a tool has spoken of a line, our own word on the same fault adds nothing.
    let from_tools = findings.len();
    for problem in program.problems.iter().take(MAX_READER_DIAGNOSTICS) {
        let finding = Finding::from(problem.clone());
        let repeats = |it: &Finding| (it.range, it.code()) == (finding.range, finding.code());
        if !findings[..from_tools].iter().any(repeats) {
            findings.push(finding);
        }
    }
}
