//! What the front end makes of a body: fused pairs, issue slots and taken branches.

use std::borrow::Cow;

use crate::asm::instruction::{Kind, Register, Role};
use crate::cpu::pipeline::{Demand, renaming_cycles};
use crate::cpu::rules::Parameters;
use crate::cpu::{Body, Cycles, InstructionCost, PortSet};

/// One instruction after fusion.
#[derive(Default)]
pub(super) struct Issued<'a> {
    pub slots: u32,
    bytes: u32,
    pub pressure: Cow<'a, [(PortSet, Cycles)]>,
    /// How many entries of `pressure`, the first ones, are operations rather than memory accesses.
    operation_count: usize,
    /// It shares its cycles of issue with no other instruction.
    alone: bool,
    unlaminated: bool,
    /// It is one micro-op with the instruction before it.
    pub fused: bool,
    pub taken: bool,
    /// The stack pointer, if a micro-op must first bring it up to date.
    pub syncs: Option<Register>,
    /// An input that renaming finds to be 0, so that it is not waited for.
    pub ignores: Option<Role>,
    /// What its latencies grow by in this loop.
    pub delay: Cycles,
}

impl Issued<'_> {
    pub fn demand(&self) -> Demand {
        Demand {
            slots: self.slots,
            is_alone: self.alone,
            is_unlaminated: self.unlaminated,
        }
    }

    pub fn operations(&self) -> &[(PortSet, Cycles)] {
        &self.pressure[..self.operation_count]
    }

    pub fn operations_mut(&mut self) -> &mut [(PortSet, Cycles)] {
        &mut self.pressure.to_mut()[..self.operation_count]
    }
}

pub(super) fn issue<'a>(body: &Body<'a>) -> Vec<Issued<'a>> {
    let mut issued: Vec<Issued> = Vec::with_capacity(body.len());
    for (index, cost) in body.iter().enumerate() {
        // An unknown instruction takes a slot at the least.
        let Some(cost) = cost else {
            issued.push(Issued {
                slots: 1,
                ..Issued::default()
            });
            continue;
        };
        let leader = issued.last_mut().filter(|last| {
            !last.fused && body[index - 1].is_some_and(|leader| fuses(leader, cost))
        });
        let fused = leader.is_some();
        if let (Some(leader), Some(&(own, _))) = (leader, cost.pressure.first()) {
            // The pair runs where the second would, in place of the first's operation.
            let operations = leader.operations();
            let shared = operations
                .iter()
                .position(|(ports, _)| ports.0 & own.0 != 0);
            if let Some(place) = shared.or((operations.len() == 1).then_some(0)) {
                leader.pressure.to_mut().remove(place);
                leader.operation_count -= 1;
            }
        }
        let taken = match cost.instruction.kind {
            Kind::Jump | Kind::Call => true,
            Kind::ConditionalBranch => index + 1 == body.len(),
            _ => false,
        };
        let slots = cost.micro_ops.saturating_sub(fused.into());
        issued.push(Issued {
            slots,
            bytes: cost.instruction.length.into(),
            pressure: Cow::Borrowed(&cost.pressure),
            operation_count: cost.timing.ports.as_ref().map_or(0, Vec::len),
            alone: cost.timing.alone,
            unlaminated: cost.timing.unlaminated && slots > 1,
            fused,
            taken,
            syncs: None,
            ignores: None,
            delay: 0.0,
        });
    }
    issued
}

/// The stack engine keeps what pushes and pops have added to the stack pointer to itself. The first
/// instruction after them that names the pointer gets a micro-op that adds it in.
pub(super) fn add_stack_syncs(body: &Body, issued: &mut [Issued], core: &Parameters) {
    let Some(ports) = core.stack_sync else { return };
    let mut pending = None;
    // The first round only finds what the previous iteration leaves pending.
    for is_final in [false, true] {
        for (cost, one) in body.iter().zip(&mut *issued) {
            let Some(instruction) = cost.map(|cost| &cost.instruction) else {
                continue;
            };
            let mut accesses = instruction.reads.iter().chain(&instruction.writes);
            if matches!(instruction.kind, Kind::Stack | Kind::Call) {
                let moved = instruction
                    .writes
                    .iter()
                    .find(|write| write.role == Role::Address);
                pending = moved.map(|write| write.register);
            } else if let Some(pointer) = pending
                .take_if(|&mut pointer| accesses.any(|access| access.register == pointer))
                .filter(|_| is_final)
            {
                one.slots += 1;
                one.pressure.to_mut().push((ports, 1.0));
                one.syncs = Some(pointer);
            }
        }
    }
}

/// Some cores know which vector registers hold 0 above their lowest lane, and do not wait for those
/// to merge a scalar into them. That lasts while nothing but such merges writes the register.
pub(super) fn drop_merges_with_zero(
    lead_in: &[&InstructionCost],
    body: &Body,
    issued: &mut [Issued],
) {
    let writes = |cost: &InstructionCost, register| {
        cost.instruction
            .writes
            .iter()
            .any(|it| it.register == register)
    };
    for (cost, one) in body.iter().zip(issued) {
        let Some(cost) = cost else { continue };
        let merged = cost
            .instruction
            .reads
            .iter()
            .find(|read| Some(read.role) == cost.timing.merges);
        let Some(merged) = merged else { continue };
        let last_before = lead_in.iter().rfind(|it| writes(it, merged.register));
        let mut in_loop = body
            .iter()
            .flatten()
            .filter(|it| writes(it, merged.register));
        let stays_zero = last_before.is_some_and(|it| it.timing.breaks)
            && in_loop.all(|it| it.timing.merges.is_some());
        one.ignores = stays_zero.then_some(merged.role);
    }
}

/// The second must also use what the first gives.
fn fuses(first: &InstructionCost, second: &InstructionCost) -> bool {
    let is_written = |register| {
        first
            .instruction
            .writes
            .iter()
            .any(|write| write.register == register)
    };
    first
        .timing
        .leads
        .is_some_and(|name| second.timing.follows.contains(&name))
        && second
            .instruction
            .reads
            .iter()
            .any(|read| is_written(read.register))
}

pub(super) fn bound(issued: &[Issued], core: &Parameters) -> Cycles {
    let slots = |run: &[Issued]| run.iter().map(|one| one.slots).sum::<u32>();
    let whole_cycles = |run: &[Issued]| slots(run).div_ceil(core.issue_width);
    let renaming = if issued.iter().any(|one| one.alone) {
        issued
            .chunk_by(|a, b| !a.alone && !b.alone)
            .map(whole_cycles)
            .sum::<u32>()
            .into()
    } else if issued.iter().any(|one| one.unlaminated) {
        renaming_cycles(issued.iter().map(Issued::demand), core)
    } else {
        f64::from(slots(issued)) / f64::from(core.issue_width)
    };
    fetch_cycles(issued, core)
        .iter()
        .sum::<Cycles>()
        .max(renaming)
}

/// For each instruction, the cycles from the delivery of the one before it to its own.
///
/// The micro-op cache delivers one group a cycle. A group ends at a taken branch, and on some cores at
/// the end of a cache line. The loop is taken to start a line.
pub(super) fn fetch_cycles(issued: &[Issued], core: &Parameters) -> Vec<Cycles> {
    let mut cycles = Vec::with_capacity(issued.len());
    for run in issued.split_inclusive(|one| one.taken) {
        let first = cycles.len();
        let is_limited = core.fetch_width > 0 && run[run.len() - 1].taken;
        let (mut room, mut bytes, mut line) = (0, 0, 0);
        for one in run {
            let own_line = u32::checked_div(bytes, core.fetch_line).unwrap_or(0);
            if one.slots > 0 && std::mem::replace(&mut line, own_line) != own_line {
                room = 0;
            }
            let entries = one.slots - u32::from(one.unlaminated);
            let groups = if is_limited {
                entries.saturating_sub(room).div_ceil(core.fetch_width)
            } else {
                0
            };
            room = (room + groups * core.fetch_width).saturating_sub(entries);
            bytes += one.bytes;
            cycles.push(f64::from(groups));
        }
        if run[run.len() - 1].taken {
            let groups: Cycles = cycles[first..].iter().sum();
            let restart = if groups > 1.0 {
                core.fetch_restart
            } else {
                0.0
            };
            cycles[first] += (core.taken_branch - groups).max(restart);
        }
    }
    cycles
}
