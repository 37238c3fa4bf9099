//! Splitting a reduction over several accumulators.

use super::cure::{Advice, Cure};
use super::subject::Subject;
use crate::asm::Isa;
use crate::asm::instruction::{Access, Register, Role};
use crate::asm::work::{Work, is_vector_register};
use crate::cpu::{Chain, InstructionCost};

const MOST_WAYS: usize = 16;
/// The unrolled copy of the loop has at most this many instructions.
const LONGEST_COPY: usize = 2000;
/// No ISA has a register with this number or a higher one, so these serve as new accumulators.
const FIRST_NEW_REGISTER: u16 = 1024;

/// The operations of one reduction must all be of one kind.
#[derive(Clone, Copy, PartialEq)]
enum Operation {
    Sum,
    Product,
    Other(&'static str),
    /// A copy from register to register, which any reduction may have.
    Copy,
}

/// One instruction of a reduction, with the registers by which the value enters and leaves it.
struct Link {
    place: usize,
    input: Register,
    output: Access,
    operation: Operation,
}

pub(super) fn split(subject: &Subject) -> Option<Advice> {
    let cost = subject.cost;
    subject.slow_chains().next()?;
    let floor = cost.bounds.ports.max(cost.bounds.front_end).max(1.0);
    let mut reductions = Vec::new();
    let mut target = floor;
    for chain in cost.carried.iter().filter(|chain| chain.cycles > floor) {
        match reduction(subject, chain) {
            Some(links) if chain.cycles > target => reductions.push(links),
            _ => target = target.max(chain.cycles),
        }
    }
    let first = reductions.first()?.first()?;
    let affordable = 1 + spare_registers(subject, first.output.name) / reductions.len();
    let wanted = (cost.bounds.latency / target - 1e-6).ceil() as usize;
    let most = MOST_WAYS.min(LONGEST_COPY / subject.body.len());
    let ways = Some(wanted.min(affordable).min(most)).filter(|&ways| ways > 1)?;
    let is_float = |link: &Link| subject.work(link.place).is_floating_point_arithmetic();
    Some(Advice {
        cure: Cure::Accumulators {
            count: ways * reductions.len(),
            changes_rounding: reductions.iter().flatten().any(is_float),
        },
        cycles: subject.cycles_of(&unrolled(subject, &reductions, ways)) / ways as f64,
        changes: Vec::new(),
    })
}

/// A chain is a reduction if each step folds an outside value into it by one associative
/// operation, and nothing in the loop looks at its partial results.
fn reduction(subject: &Subject, chain: &Chain) -> Option<Vec<Link>> {
    if chain.iterations != 1 {
        return None;
    }
    let outputs = chain.links.iter().map(|link| {
        let writes = &subject.body[link.index].instruction.writes;
        let output = writes.iter().find(|write| write.name == link.output)?;
        (output.role == Role::Operand(0)).then_some(*output)
    });
    let outputs: Vec<Access> = outputs.collect::<Option<_>>()?;
    let mut links = Vec::new();
    for (number, link) in chain.links.iter().enumerate() {
        let input = outputs[(number + outputs.len() - 1) % outputs.len()].register;
        let next = chain.links[(number + 1) % outputs.len()].index;
        let uses = (subject.cost.dependencies.iter()).filter(|it| it.from == link.index);
        if !uses.map(|it| it.to).eq([next]) {
            return None;
        }
        links.push(Link {
            place: link.index,
            input,
            output: outputs[number],
            operation: operation(subject, link.index, input)?,
        });
    }
    let mut operations = links.iter().map(|link| link.operation);
    let first = operations.find(|&it| it != Operation::Copy)?;
    (operations.all(|it| it == first || it == Operation::Copy)).then_some(links)
}

/// What an instruction does to the value in `input`, if that is to fold something else into it.
fn operation(subject: &Subject, place: usize, input: Register) -> Option<Operation> {
    let cost = subject.body[place];
    let reads = || cost.instruction.reads.iter();
    let mut uses = reads().filter(|read| read.register == input);
    let Role::Operand(operand) = uses.next().filter(|_| uses.next().is_none())?.role else {
        return None;
    };
    let (mnemonic, operands, _) = subject.form(place);
    let has = |part: &str| mnemonic.contains(part);
    if has("mov") && reads().count() == 1 && cost.instruction.memory.is_empty() {
        return Some(Operation::Copy);
    }
    let is_first_source = reads().all(|read| read.role >= Role::Operand(operand));
    // A shift or an extension applies to the last register, as in `add x0, x1, x0, lsl #3`.
    let is_scaled = operands.contains("xt") || operands.contains("l#") || operands.contains("r#");
    let takes_halves = has("mulh") || has("muludq") || has("muldq") || has("andn");
    if !cost.is_associative() || takes_halves || (is_scaled && !is_first_source) {
        return None;
    }
    let multiplies = matches!(subject.work(place), Work::Fma | Work::Multiply);
    let (operation, is_right_operand) = match () {
        () if has("mul") => (Operation::Product, true),
        // The addend is the last operand of AArch64's `madd`, and else the destination.
        () if multiplies && subject.isa() == Isa::Aarch64 && (has("add") || has("sub")) => {
            (Operation::Sum, operand == 3)
        }
        // x86's `vfmsub231` subtracts the addend, so that its sign alternates.
        () if multiplies => (Operation::Sum, operand == 0 && !has("msub")),
        () if has("add") && !has("addw") => (Operation::Sum, true),
        () => match ["min", "max", "and", "xor", "eor", "or"]
            .into_iter()
            .find(|it| has(it))
        {
            Some(name) => (Operation::Other(name), true),
            None => (Operation::Sum, is_first_source),
        },
    };
    is_right_operand.then_some(operation)
}

/// How many registers like this one the loop leaves unused.
fn spare_registers(subject: &Subject, like: &str) -> usize {
    // The x87's stack of eight has no room beside a loop's operands, and mask registers are as few.
    if subject.isa() == Isa::X86 && (like.starts_with("st") || like.starts_with('k')) {
        return 0;
    }
    let is_vector = is_vector_register(like, subject.isa());
    let instructions = subject.body.iter().map(|cost| &cost.instruction);
    let accesses = instructions.flat_map(|it| it.reads.iter().chain(&it.writes));
    let mut used: Vec<&Access> = accesses
        .filter(|it| {
            it.role != Role::Flags && is_vector_register(it.name, subject.isa()) == is_vector
        })
        .collect();
    used.sort_by_key(|access| access.register);
    used.dedup_by_key(|access| access.register);
    // x86 has 32 vector registers only in code that is written for AVX-512.
    let is_avx512 = used.iter().any(|it| it.name.starts_with("zmm"));
    let all: usize = match (subject.isa(), is_vector) {
        (Isa::X86, true) if like.starts_with("mm") => 8,
        (Isa::X86, true) if !is_avx512 => 16,
        (Isa::X86, false) => 15,
        (_, true) => 32,
        (_, false) => 29,
    };
    all.saturating_sub(used.len())
}

/// The body `ways` times over, with each reduction's steps going to its accumulators in turn.
fn unrolled(subject: &Subject, reductions: &[Vec<Link>], ways: usize) -> Vec<InstructionCost> {
    let length = subject.body.len();
    let copies = subject.body.iter().cycle().take(ways * length);
    let mut body: Vec<InstructionCost> = copies.map(|&cost| cost.clone()).collect();
    for (number, links) in reductions.iter().enumerate() {
        let mut turn = 0;
        for (copy, link) in (0..ways).flat_map(|copy| links.iter().map(move |it| (copy, it))) {
            turn += usize::from(link.operation != Operation::Copy);
            let accumulator = Register(FIRST_NEW_REGISTER + (number * ways + turn % ways) as u16);
            let instruction = &mut body[copy * length + link.place].instruction;
            let reads = (instruction.reads.iter_mut()).filter(|it| it.register == link.input);
            let writes = (instruction.writes.iter_mut()).filter(|it| **it == link.output);
            reads.chain(writes).for_each(|it| it.register = accumulator);
            instruction.sums.clear();
        }
    }
    body
}
