//! Branches by a distance, as in AArch64's `b.ne .-8`, or `b.ne #-8` from llvm-mc. Where all
//! instructions have one length, the distance tells the target.

use crate::asm::adapter_of;
use crate::asm::expression::{self, Rules};
use crate::asm::program::{Program, StatementId, Target};
use crate::asm::reader::statements::Reference;

/// Nobody counts further by hand, and it keeps the work linear in the size of the file.
const FARTHEST: i64 = 1024;

/// Gives each such target a label, named as the branch writes it.
pub(super) fn link(program: &mut Program, references: &[Reference]) {
    let Some(length) = adapter_of(program.isa).instruction_bytes else {
        return;
    };
    for &reference in references {
        let Some(position) = target(program, reference, length as i64) else {
            continue;
        };
        let label = program.add_label(reference.name, position);
        program.statements[reference.position].target = Target::Label(label);
    }
}

/// Gives the expression of a target that is written as a distance.
pub(in crate::asm::reader) fn distance(written: &str) -> Option<&str> {
    let is_signed = |it: &&str| it.trim_ascii_start().starts_with(['+', '-']);
    (written.strip_prefix('#')).or_else(|| written.strip_prefix('.').filter(is_signed))
}

fn target(program: &Program, reference: Reference, instruction_bytes: i64) -> Option<StatementId> {
    let distance = distance(program.text(reference.name))?;
    let bytes = expression::evaluate(distance, Rules::Gas, &|_| None).ok()?;
    let steps = bytes / instruction_bytes;
    if bytes % instruction_bytes != 0 || steps.abs() > FARTHEST {
        return None;
    }
    let from = reference.position;
    let to = StatementId::new(from.index().checked_add_signed(steps as isize)?);
    let passed = (program.statements.raw).get(from.min(to).index()..=from.max(to).index())?;
    let section = program.statement(from).section;
    let is_unbroken = passed
        .iter()
        .all(|it| it.section == section && !it.doubtful);
    is_unbroken.then_some(to)
}
