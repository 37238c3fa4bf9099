//! Multiplying by a reciprocal, in place of dividing by a value that the loop does not change.

use super::cure::{Advice, Change, Cure};
use super::subject::Subject;
use crate::asm::Isa;
use crate::asm::instruction::Role;
use crate::asm::work::{Work, uses_vector_registers};

pub(super) fn reciprocal(subject: &Subject) -> Option<Advice> {
    let mut places = Vec::new();
    let mut changes = Vec::new();
    for place in subject.places() {
        if subject.work(place) == Work::Division && has_constant_divisor(subject, place) {
            let texts = multiplication(subject, place)?;
            changes.extend(texts.into_iter().map(|text| (place, Change::Replace(text))));
            places.push(place);
        }
    }
    let is_integer =
        !uses_vector_registers(&subject.body[*places.first()?].instruction, subject.isa());
    Some(Advice {
        cycles: subject.cycles_after(&changes)?,
        cure: Cure::Reciprocal { places, is_integer },
        // The reciprocal must be worked out before the loop, and it rounds differently.
        changes: Vec::new(),
    })
}

fn has_constant_divisor(subject: &Subject, place: usize) -> bool {
    let instruction = &subject.body[place].instruction;
    let (mnemonic, operands, _) = subject.form(place);
    // SVE's `fdivr` and the x87's divisions have their divisor elsewhere.
    if mnemonic.ends_with('r') || subject.isa() == Isa::X86 && mnemonic.starts_with('f') {
        return false;
    }
    let divisor = match instruction.loads() {
        true => Role::Address,
        false => Role::Operand(operands.matches(',').count() as u8),
    };
    let mut sources = instruction.reads.iter().filter(|read| read.role == divisor);
    let mut inputs = subject.cost.dependencies.iter().filter(|it| it.to == place);
    sources.all(|read| !subject.writes(read.register))
        && !inputs.any(|input| subject.body[input.from].instruction.stores())
}

/// The instructions that would take the division's place. Only their cost matters: for an integer,
/// that is a high multiplication, an addition and a shift, and on x86 the remainder as well.
fn multiplication(subject: &Subject, place: usize) -> Option<Vec<String>> {
    let (spelling, mnemonic) = (subject.spelling(place), subject.form(place).0);
    let instruction = &subject.body[place].instruction;
    if uses_vector_registers(instruction, subject.isa()) {
        let product = spelling.write(&mnemonic.replace("div", "mul"), &spelling.operands);
        return Some(vec![product]);
    }
    if subject.isa() == Isa::X86 {
        let [low, high] = ["rax", "rdx"].map(|name| spelling.register(name));
        let (one, factor) = (spelling.immediate(1), spelling.immediate(7));
        return Some(vec![
            spelling.write("mul", &[&low]),
            spelling.write("add", &[&low, &high]),
            spelling.write("shr", &[&low, &one]),
            spelling.write("imul", &[&high, &low, &factor]),
            spelling.write("sub", &[&high, &low]),
        ]);
    }
    let wide = |operand: &String| Some(format!("x{}", operand.get(1..)?));
    let operands: Vec<String> = spelling.operands.iter().map(wide).collect::<Option<_>>()?;
    let [result, _, divisor] = &operands[..] else {
        return None;
    };
    Some(vec![
        spelling.write("umulh", &operands),
        spelling.write("add", &[result, result, divisor]),
        spelling.write("lsr", &[result, result, divisor]),
    ])
}
