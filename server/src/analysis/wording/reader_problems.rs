//! Puts the reader's problems into words.

use crate::asm::limits::{
    Limit, MAX_EXPRESSION_DEPTH, MAX_FILE_EXPANSION, MAX_INCLUDE_DEPTH, MAX_LINE_BYTES,
    MAX_LINE_EXPANSION, MAX_MACRO_DEPTH,
};
use crate::asm::problem::ProblemKind;
use crate::asm::reader::binary::BinaryProblem;
use crate::asm::reader::includes;
use crate::source::MAX_FILE_BYTES;

pub(super) fn describe(problem: &ProblemKind) -> String {
    match problem {
        ProblemKind::PastLimit(limit) => past(*limit),
        ProblemKind::MissingInclude { operand } => {
            format!("Cannot find {operand}. {}", includes::ADVICE)
        }
        ProblemKind::UnreadableInclude { operand, cause } => {
            format!("{operand} is left out: {cause}. Include a readable, regular file.")
        }
        ProblemKind::Gaps { missing, guesses } => gaps(missing, guesses),
        ProblemKind::Fragment { includer } => format!(
            "This file is read as {} includes it, as it does not stand alone.",
            includer.file_name().unwrap_or_default().display()
        ),
        ProblemKind::NotAssembledAlone { includer } => format!(
            "This file is not assembled alone, as {} includes it. Its errors show there.",
            includer.file_name().unwrap_or_default().display()
        ),
        ProblemKind::UnendedBlock => {
            "This macro or repeat never ends, so its body is read as plain \
            code. Add the line that ends it."
                .into()
        }
        ProblemKind::JumpWithoutAddress => {
            "This listing has neither addresses nor machine code, so \
            jumps such as this one cannot be followed and loops are not found. Disassemble with \
            either."
                .into()
        }
    }
}

fn gaps(missing: &[String], guesses: &[String]) -> String {
    let (missing_list, guess_list) = (listed(missing), listed(guesses));
    let (cause, cure) = match (missing.is_empty(), guesses.is_empty()) {
        (false, true) => (
            format!("Cannot find {missing_list}"),
            "Build the project, or name the folder with `includes` or -I",
        ),
        (true, _) => (
            format!("The build's defines are not known, and {guess_list} is guessed"),
            "Give the right values with `defines` or -D",
        ),
        (false, false) => (
            format!("Cannot find {missing_list}, and {guess_list} is guessed"),
            "Build the project, or set `includes` (-I) and `defines` (-D)",
        ),
    };
    format!("{cause}, so the figures are estimates and the file is not assembled. {cure}.")
}

fn listed(names: &[String]) -> String {
    const MOST_NAMES: usize = 6;
    let shown = format!("`{}`", names[..names.len().min(MOST_NAMES)].join(" "));
    match names.len().saturating_sub(MOST_NAMES) {
        0 => shown,
        more => format!("{shown} with {more} more"),
    }
}

/// The words follow the file's name.
pub(crate) fn binary_problem(problem: &BinaryProblem) -> String {
    match problem {
        BinaryProblem::Damaged(cause) => format!("is damaged or cut short: {cause}"),
        BinaryProblem::OtherIsa(name) => {
            format!("holds code for {name}, and only x86-64 and AArch64 are read")
        }
        BinaryProblem::ThinLibrary => "is a thin library; name its objects instead".into(),
        BinaryProblem::NoObjects => {
            "holds no ELF object; if it was built with -flto, build it without".into()
        }
    }
}

fn past(limit: Limit) -> String {
    match limit {
        Limit::FileSize => format!(
            "The file is larger than the limit of {} MiB, so it has no figures. Split it.",
            MAX_FILE_BYTES >> 20
        ),
        Limit::LineLength => format!(
            "This line is, or expands to, more than the limit of {MAX_LINE_BYTES} bytes, so it is \
             left out. Split it."
        ),
        Limit::MacroDepth => format!(
            "Macros nest deeper here than the limit of {MAX_MACRO_DEPTH}, so this line is left \
             out. Look for a macro that invokes itself without end."
        ),
        Limit::IncludeDepth => format!(
            "Includes nest deeper here than the limit of {MAX_INCLUDE_DEPTH}, so this line is left \
             out. Look for a file that includes itself."
        ),
        Limit::ExpressionDepth => format!(
            "An expression nests deeper here than the limit of {MAX_EXPRESSION_DEPTH}, so this \
             line is left out. Simplify it."
        ),
        Limit::Expansion => format!(
            "This expands past the limit of {MAX_LINE_EXPANSION} statements for a line or \
             {MAX_FILE_EXPANSION} for a file, so it is left out. Lower the repeat count."
        ),
    }
}
