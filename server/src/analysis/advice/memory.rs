//! Cures for values that go through memory: a store that cannot be forwarded, and a variable that
//! is stored and loaded again in every iteration.

use super::cure::{Advice, Change, Cure};
use super::subject::Subject;
use crate::asm::instruction::{Memory, Role, Traits};
use crate::asm::work::{Work, is_vector_register};
use crate::asm::{Isa, Syntax};
use crate::cpu::{Assumption, failed_forwards};

pub(super) fn match_store_and_load(subject: &Subject) -> Option<Advice> {
    if !(subject.cost.assumptions).contains(&Assumption::FailedForward) {
        return None;
    }
    let as_written = Vec::from_iter(subject.body.iter().copied().map(Some));
    let failed = failed_forwards(&subject.lead_in, &as_written);
    let first = failed.first()?;
    let mut body = subject.body.clone();
    for forward in &failed {
        body[forward.load] = &forward.mended_load;
    }
    Some(Advice {
        cure: Cure::MatchStoreAndLoad {
            store: first.store,
            load: first.load,
            others: failed.len() - 1,
        },
        cycles: subject.cycles_of(body),
        changes: Vec::new(),
    })
}

pub(super) fn keep_in_register(subject: &Subject) -> Option<Advice> {
    let links = subject.slow_chains().flat_map(|chain| &chain.links);
    let stores = links.filter(|link| subject.body[link.index].instruction.stores());
    let mut variables: Vec<(usize, &Memory)> = Vec::new();
    for store in stores {
        let variable = fixed_access(subject, store.index)?;
        if !variables
            .iter()
            .any(|(_, known)| known.address == variable.address)
        {
            variables.push((store.index, variable));
        }
    }
    let store = variables.first()?.0;
    let mut changes = Vec::new();
    for place in subject.places() {
        let Some(access) = fixed_access(subject, place) else {
            continue;
        };
        let is_accessed = |(_, it): &(usize, &Memory)| it.address == access.address;
        if let Some(number) = variables.iter().position(is_accessed) {
            let (store, variable) = variables[number];
            let is_vector = data_register(subject, store)
                .is_some_and(|it| is_vector_register(it, subject.isa()));
            let spare = spare_register(subject, number, is_vector, access.bytes)?;
            let text =
                with_register(subject, place, &spare).filter(|_| access.bytes == variable.bytes)?;
            changes.push((place, Change::Replace(text)));
        }
    }
    Some(Advice {
        cure: Cure::KeepInRegister { store },
        cycles: subject.cycles_after(&changes)?,
        changes: Vec::new(),
    })
}

/// The instruction's access, if that is to one address in every iteration and is not atomic.
fn fixed_access<'a>(subject: &Subject<'a>, place: usize) -> Option<&'a Memory> {
    let instruction = &subject.body[place].instruction;
    let [access] = &instruction.memory[..] else {
        return None;
    };
    let mut address = instruction
        .reads
        .iter()
        .filter(|it| it.role == Role::Address);
    let is_fixed = access.address.is_some() && address.all(|it| !subject.writes(it.register));
    let is_atomic = instruction.traits.contains(Traits::LOCKED) || subject.form(place).0 == "xchg";
    (is_fixed && !is_atomic).then_some(access)
}

/// The name of the register that an instruction loads into, or stores.
fn data_register(subject: &Subject, place: usize) -> Option<&'static str> {
    let instruction = &subject.body[place].instruction;
    let mut accesses = instruction.writes.iter().chain(&instruction.reads);
    Some(
        accesses
            .find(|it| matches!(it.role, Role::Operand(_)))?
            .name,
    )
}

/// The name of a register that the loop does not use, after `skipped` other such registers.
fn spare_register(
    subject: &Subject,
    skipped: usize,
    is_vector: bool,
    bytes: u16,
) -> Option<String> {
    let (numbers, prefix, suffix) = match (subject.isa(), is_vector, bytes) {
        (Isa::X86, true, 64) => (0..16, "zmm", ""),
        (Isa::X86, true, 32) => (0..16, "ymm", ""),
        (Isa::X86, true, _) => (0..16, "xmm", ""),
        (Isa::X86, false, 1) => (8..16, "r", "b"),
        (Isa::X86, false, 2) => (8..16, "r", "w"),
        (Isa::X86, false, 4) => (8..16, "r", "d"),
        (Isa::X86, false, _) => (8..16, "r", ""),
        (_, true, _) => (0..32, "v", ""),
        (_, false, _) => (0..29, "x", ""),
    };
    let is_unused = |number: &u32| {
        let instructions = subject.body.iter().map(|cost| &cost.instruction);
        let mut accesses = instructions.flat_map(|it| it.reads.iter().chain(&it.writes));
        !accesses.any(|it| {
            is_vector_register(it.name, subject.isa()) == is_vector
                && number_in(it.name) == Some(*number)
        })
    };
    let number = numbers.filter(is_unused).nth(skipped)?;
    Some(format!("{prefix}{number}{suffix}"))
}

fn number_in(register: &str) -> Option<u32> {
    register.trim_matches(char::is_alphabetic).parse().ok()
}

/// The instruction with a register in place of its operand in memory.
fn with_register(subject: &Subject, place: usize, spare: &str) -> Option<String> {
    let mut spelling = subject.spelling(place);
    let (mnemonic, shapes, _) = subject.form(place);
    let is_vector = is_vector_register(spare, subject.isa());
    if subject.text(place).1 == Syntax::Aarch64 {
        let number = number_in(data_register(subject, place)?)?;
        let [own, spare] = match is_vector {
            true => [format!("v{number}.16b"), format!("{spare}.16b")],
            false => [format!("x{number}"), spare.to_owned()],
        };
        return match mnemonic {
            "ldr" | "ldur" => Some(spelling.write("mov", &[own, spare])),
            "str" | "stur" => Some(spelling.write("mov", &[spare, own])),
            _ => None,
        };
    }
    let position = shapes.split(',').position(|shape| shape.starts_with('m'))?;
    *spelling.operands.get_mut(position)? = spelling.register(spare);
    // Between registers, `movsd` would merge, and wait for its destination.
    let mnemonic = match subject.work(place) {
        Work::Load | Work::Store if is_vector && mnemonic.starts_with('v') => "vmovaps",
        Work::Load | Work::Store if is_vector => "movaps",
        _ => &spelling.mnemonic,
    };
    Some(spelling.write(mnemonic, &spelling.operands))
}
