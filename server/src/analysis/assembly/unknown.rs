//! The `unknown-instruction` diagnostics.

use super::{AssemblyReport, Placed};
use crate::asm::program::Program;
use crate::asm::reader::LEFT_OUT;
use crate::source::{Code, Diagnostic, Severity};

/// A file for a wider core would otherwise have a warning on every line.
const MAX_WARNINGS: usize = 100;

/// Most of a text is no instruction of the ISA that it was taken for.
pub(super) fn is_mostly_unrecognised(program: &Program, instructions: &[Placed]) -> bool {
    let recognised = instructions.iter().filter(|it| it.costed.is_recognised);
    let third = instructions.len().div_ceil(3);
    !program.lacks_definitions
        && program.diagnostics.is_empty()
        && instructions.len() >= 10
        && recognised.take(third).count() < third
}

/// One for each statement or invocation that gives unknown instructions, unless another diagnostic
/// tells why: without its include, a macro looks like an unknown instruction.
pub(super) fn diagnostics(report: &AssemblyReport) -> Vec<Diagnostic> {
    let is_explained = report.program.lacks_definitions || report.format.is_32_bit;
    let is_quiet = |placed: &Placed| {
        !placed.costed.is_recognised && (is_explained || &*placed.costed.text == LEFT_OUT)
    };
    let mut last_range = None;
    let mut unknown = report.instructions.iter().filter_map(|placed| {
        let reason = placed
            .costed
            .cost
            .as_ref()
            .err()
            .filter(|_| !is_quiet(placed))?;
        (last_range.replace(placed.range) != Some(placed.range)).then_some((placed, reason))
    });
    let first = unknown.by_ref().take(MAX_WARNINGS).map(|(placed, reason)| {
        let within = match placed.body_lines.last() {
            Some(body) => format!(" (`{}`, from line {})", placed.costed.text, body.line),
            None => String::new(),
        };
        let message = format!(
            "{}{within}. The figures leave it out.",
            capitalised(&reason.0)
        );
        Diagnostic::new(
            placed.range,
            Severity::Warning,
            Code::UnknownInstruction,
            message,
        )
    });
    let mut diagnostics: Vec<Diagnostic> = first.collect();
    if let Some((placed, _)) = unknown.next() {
        let message = format!(
            "This line and {} more after it have instructions that are unknown on {}. If they are \
             for another core, choose it with the `cpu` setting.",
            unknown.count(),
            report.core.name
        );
        let code = Code::UnknownInstruction;
        diagnostics.push(Diagnostic::new(
            placed.range,
            Severity::Warning,
            code,
            message,
        ));
    }
    diagnostics.extend(note_on_32_bits(report));
    diagnostics
}

fn note_on_32_bits(report: &AssemblyReport) -> Option<Diagnostic> {
    let mut instructions = report
        .format
        .is_32_bit
        .then(|| report.instructions.iter())?;
    let first = instructions.find(|it| !it.costed.is_recognised)?;
    let message = "This looks like 32-bit x86. The figures leave out the instructions that x86-64 \
                   lacks, such as this one.";
    Some(Diagnostic::new(
        first.range,
        Severity::Info,
        Code::UnknownInstruction,
        message,
    ))
}

pub(super) fn capitalised(sentence: &str) -> String {
    let mut sentence = sentence.to_owned();
    let is_word = sentence
        .split(' ')
        .next()
        .is_some_and(|it| it.bytes().all(|it| it.is_ascii_alphabetic()));
    if let Some(first) = sentence.get_mut(..1).filter(|_| is_word) {
        first.make_ascii_uppercase();
    }
    sentence
}
