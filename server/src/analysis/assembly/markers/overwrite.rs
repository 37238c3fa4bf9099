//! Says where a byte marker overwrites a value that the program still needs.

use index_vec::IndexVec;

use crate::analysis::assembly::regions::written_range;
use crate::asm::adapter_of;
use crate::asm::liveness::{self, Need};
use crate::asm::program::{Program, StatementId};
use crate::source::{Code, Diagnostic, Severity, Text};

pub(super) fn diagnostics(program: &Program, lines: &Text) -> Vec<Diagnostic> {
    let mut overwriting = program
        .markers
        .iter()
        .filter(|it| it.overwrites_register)
        .peekable();
    if overwriting.peek().is_none() {
        return Vec::new();
    }
    let needs = liveness::marker_register(program);
    let warnings = overwriting.filter_map(|marker| {
        let need = need_at(program, &needs, marker.position)?;
        let message = format!("This marker overwrites {}", consequence(program, need));
        let range = written_range(program, marker.first, lines);
        Some(Diagnostic::new(
            range,
            Severity::Warning,
            Code::Marker,
            message,
        ))
    });
    let mut warnings: Vec<Diagnostic> = warnings.collect();
    // A marker in a macro is there once for each invocation.
    warnings.sort_by_key(|warning| warning.range);
    warnings.dedup_by_key(|warning| warning.range);
    warnings
}

/// The warning for markers that would stand before these statements.
pub(super) fn warning(program: &Program, positions: [StatementId; 2]) -> Option<String> {
    let needs = liveness::marker_register(program);
    let need = positions
        .iter()
        .find_map(|&it| need_at(program, &needs, it))?;
    Some(format!(
        "Byte markers overwrite {}",
        consequence(program, need)
    ))
}

fn need_at(
    program: &Program,
    needs: &IndexVec<StatementId, Option<Need>>,
    position: StatementId,
) -> Option<Need> {
    needs
        .get(position)
        .copied()
        .unwrap_or(liveness::at_exit(program.isa))
}

fn consequence(program: &Program, need: Need) -> String {
    let line = |statement| program.written_line(program.statement(statement).origin);
    let why = match need {
        Need::Read(statement) => format!("which is live: line {} reads it", line(statement)),
        Need::Argument(statement) => {
            format!(
                "which may hold an argument of the call on line {}",
                line(statement)
            )
        }
        Need::Caller => {
            "which is callee-saved and is not restored before the function returns".into()
        }
    };
    format!(
        "{}, {why}. Save and restore it, or use comment markers, before you run this code.",
        adapter_of(program.isa).marker.register
    )
}
