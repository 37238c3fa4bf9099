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
