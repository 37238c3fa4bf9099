//! Zeroing a register before an x86 instruction that waits for its old value and has no use for it.

use super::cure::{Advice, Change, Cure};
use super::subject::Subject;
use crate::asm::forms::Forms;
use crate::asm::instruction::{Access, Register, Role};
use crate::asm::work::is_vector_register;
use crate::asm::{self, Instruction, Isa};

/// These write one lane, and keep the others of a register that is no input to them.
const MERGING: [&str; 12] = [
    "cvtsi2sd",
    "cvtsi2ss",
    "cvtusi2sd",
    "cvtusi2ss",
    "cvtss2sd",
    "cvtsd2ss",
    "sqrtsd",
    "sqrtss",
    "rcpss",
    "rsqrtss",
    "roundsd",
    "roundss",
];

pub(super) fn zero_first(subject: &Subject) -> Option<Advice> {
    if subject.isa() != Isa::X86 {
        return None;
    }
    let mut slow = subject.slow_chains().flat_map(|chain| &chain.links);
    slow.find_map(|link| needless_wait(subject, link.index))?;
    let waits: Vec<(usize, Access, bool)> = (subject.places())
        .filter_map(|place| needless_wait(subject, place))
        .collect();
    let (_, first, _) = waits.first()?;
    let zeroing = |&(place, register, _): &(usize, Access, bool)| {
        (
            place,
            Change::InsertBefore(zero_idiom(subject, place, register.name)),
        )
    };
    let changes: Vec<_> = waits.iter().map(zeroing).collect();
    let merged = waits.iter().filter(|wait| wait.2);
    Some(Advice {
        cure: Cure::ZeroFirst {
            places: waits.iter().map(|wait| wait.0).collect(),
            name: first.name,
            cleared: merged.map(|wait| wait.1.register).collect(),
        },
        cycles: subject.cycles_after(&changes)?,
        changes,
    })
}

/// The place and the destination of an instruction that waits for that destination in vain, and
/// whether this is because it merges into it.
fn needless_wait(subject: &Subject, place: usize) -> Option<(usize, Access, bool)> {
    let as_run = &subject.body[place].instruction;
    let destination = *(as_run.writes.iter()).find(|write| write.role == Role::Operand(0))?;
    let roles = |instruction: &Instruction| {
        let reads = instruction.reads.iter();
        Vec::from_iter(
            reads
                .filter(|it| it.register == destination.register)
                .map(|it| it.role),
        )
    };
    let [role] = roles(as_run)[..] else {
        return None;
    };
    let (mnemonic, _, tags) = subject.form(place);
    let (plain, kept) = match mnemonic.strip_prefix('v') {
        Some(plain) => (plain, Role::Operand(1)),
        None => (mnemonic, Role::Operand(0)),
    };
    let merges = MERGING.contains(&plain) && role == kept && !tags.contains("masked");
    let body = subject.body.iter().map(|cost| &cost.instruction);
    let is_needless = match merges {
        true => !uses_upper_lanes(body.clone().chain(body), destination.register),
        // The model knows of cores that wait where the ISA says that nothing is read.
        false if !subject.body[place].has_false_dependency() => false,
        false => {
            let (text, syntax) = subject.text(place);
            role == Role::Operand(0) && roles(&asm::parse(text, syntax).ok()?).is_empty()
        }
    };
    // A value that was only just zeroed or loaded ends the chain already.
    let mut inputs = subject.cost.dependencies.iter().filter(|it| it.to == place);
    let is_fresh = inputs.any(|input| {
        let producer = &subject.body[input.from].instruction;
        let writes_it = producer
            .writes
            .iter()
            .any(|it| it.register == destination.register);
        writes_it && producer.reads.iter().all(|read| read.role == Role::Address)
    });
    (is_needless && !is_fresh).then_some((place, destination, merges))
}

/// Whether some x86 instructions, run in order, do more with the upper lanes of a register than to
/// pass them on to other registers.
pub(in crate::analysis) fn uses_upper_lanes<'a>(
    instructions: impl Iterator<Item = &'a Instruction>,
    register: Register,
) -> bool {
    let mut holders = vec![register];
    for instruction in instructions {
        if !(instruction.reads.iter()).any(|read| holders.contains(&read.register)) {
            continue;
        }
        let (mnemonic, _, _) = Forms::of(Isa::X86).row(instruction.form).parts();
        let name = mnemonic.strip_prefix('v').unwrap_or(mnemonic);
        let is_scalar = !name.starts_with('p') && (name.ends_with("ss") || name.ends_with("sd"))
            || name.ends_with("2si")
            || matches!(name, "movd" | "movq");
        let keeps_lanes_apart = ["movap", "andp", "andnp", "orp", "xorp", "pxor"];
        let passes_on = keeps_lanes_apart.iter().any(|it| name.starts_with(it));
        if !is_scalar && (!passes_on || instruction.stores()) {
            return true;
        }
        let vectors =
            (instruction.writes.iter()).filter(|it| is_vector_register(it.name, Isa::X86));
        holders.extend(vectors.map(|write| write.register));
    }
    false
}

/// `xor` changes the flags, but so does each integer instruction with a false dependency.
fn zero_idiom(subject: &Subject, place: usize, name: &str) -> String {
    let spelling = subject.spelling(place);
    if !is_vector_register(name, Isa::X86) {
        // A write to the lower half clears the whole register, and is the shorter instruction.
        let half = match name.strip_prefix('r') {
            Some(rest) if rest.ends_with(|last: char| last.is_ascii_digit()) => format!("{name}d"),
            Some(rest) if !rest.ends_with('d') => format!("e{rest}"),
            _ => name.to_owned(),
        };
        let register = spelling.register(&half);
        return spelling.write("xor", &[&register; 2]);
    }
    let register = spelling.register(&format!("x{}", &name[1..]));
    match subject.form(place).0.starts_with('v') {
        true => spelling.write("vxorps", &[&register; 3]),
        false => spelling.write("xorps", &[&register; 2]),
    }
}
