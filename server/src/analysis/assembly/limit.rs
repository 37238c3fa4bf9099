//! What kind of work a loop puts on each port, and whether that makes it as fast as it can be.

use std::collections::BTreeMap;

use super::code::CostedCode;
use crate::asm::instruction::Role;
use crate::asm::work::{Width, Work, uses_vector_registers};
use crate::cpu::{Cycles, Dependency, InstructionCost, LoopCost, PortSet};

/// Units that are busy for this share of a loop's cycles count as full.
const FULL: f64 = 0.95;

/// A loop that no change of its instructions would make faster.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Peak {
    /// It fills the FMA units with operations of this width.
    Fma(Width),
    /// It fills the floating-point units with additions and multiplications of this width.
    Arithmetic(Width),
    /// It only moves data, as fast as the core can load and store.
    Copy,
}

/// The known instructions of a loop, with the work that they put on ports.
pub(crate) struct PortWork<'a> {
    code: &'a CostedCode,
    cost: &'a LoopCost,
    /// Each with its place in the body.
    known: Vec<(usize, &'a InstructionCost, Work)>,
}

impl<'a> PortWork<'a> {
    /// `body` indexes the code's instructions.
    pub fn new(code: &'a CostedCode, body: &[usize], cost: &'a LoopCost) -> PortWork<'a> {
        let known = body.iter().enumerate().filter_map(|(place, &index)| {
            let cost = code.instructions[index].costed.cost.as_ref().ok()?;
            Some((place, cost, Work::of(&cost.instruction, code.core.isa)))
        });
        PortWork {
            code,
            cost,
            known: known.collect(),
        }
    }

    /// The kinds of work on some ports, each with its share of their time, the largest first.
    pub fn shares_on(&self, ports: PortSet) -> Vec<(Work, f64)> {
        let mut cycles_by_work: BTreeMap<Work, Cycles> = BTreeMap::new();
        for &(place, cost, work) in &self.known {
            let uses = self.cost.steps[place].ports.iter();
            for &(port, cycles) in uses.filter(|(port, _)| ports.contains(*port)) {
                let is_operation = cost.operation_pressure().any(|it| it.0.contains(port));
                let work = match is_operation || cost.instruction.memory.is_empty() {
                    true => work,
                    false if cost.instruction.stores() => Work::Store,
                    false => Work::Load,
                };
                *cycles_by_work.entry(work).or_default() += cycles;
            }
        }
        let total: Cycles = cycles_by_work.values().sum();
        let mut shares = Vec::from_iter(cycles_by_work.into_iter().map(|it| (it.0, it.1 / total)));
        shares.sort_by(|one, other| other.1.total_cmp(&one.1));
        shares
    }

    /// The kind of work that takes most of a port's time.
    pub fn main_work_on(&self, port: usize) -> Option<Work> {
        Some(self.shares_on(PortSet(1 << port)).first()?.0)
    }

    /// Whether most of a port's time goes to instructions on vector registers.
    pub fn is_mostly_for_vectors(&self, port: usize) -> bool {
        let known = self.known.iter();
        let on_vectors =
            known.filter(|it| uses_vector_registers(&it.1.instruction, self.code.core.isa));
        let uses = on_vectors.flat_map(|it| &self.cost.steps[it.0].ports);
        let cycles: Cycles = uses.filter(|it| it.0 == port).map(|it| it.1).sum();
        2.0 * cycles > self.cost.port_totals[port]
    }

    /// Whether every instruction that waits for the busiest ports works on vector registers.
    pub fn is_limited_by_vectors(&self) -> bool {
        let known = self.known.iter();
        let mut waiting = known.filter(|it| self.cost.steps[it.0].on_busiest_ports > 0.0);
        waiting.all(|it| uses_vector_registers(&it.1.instruction, self.code.core.isa))
    }

    pub fn peak(&self) -> Option<Peak> {
        let fma = self.filling_width(|work| work == Work::Fma).map(Peak::Fma);
        let arithmetic = || self.filling_width(Work::is_floating_point_arithmetic);
        fma.or_else(|| arithmetic().map(Peak::Arithmetic))
            .or_else(|| self.is_full_copy().then_some(Peak::Copy))
    }

    /// If some kinds of operations alone fill the ports that they can use: their least width.
    fn filling_width(&self, is_wanted: fn(Work) -> bool) -> Option<Width> {
        let wanted = || self.known.iter().filter(|it| is_wanted(it.2));
        let pressure = || wanted().flat_map(|it| it.1.operation_pressure());
        let ports = PortSet(pressure().fold(0, |all, (ports, _)| all | ports.0));
        let cycles: Cycles = pressure().map(|(_, cycles)| cycles).sum();
        let widths = wanted().map(|it| Width::of(&it.1.instruction, self.code.core.isa));
        let is_full = cycles >= FULL * self.cost.cycles * f64::from(ports.len());
        widths.min().filter(|_| is_full && ports.len() > 0)
    }

    fn is_full_copy(&self) -> bool {
        let only_moves = self.known.iter().all(|&(_, cost, work)| match work {
            Work::Load | Work::Store => true,
            Work::OtherInteger | Work::Branch => cost.instruction.memory.is_empty(),
            _ => false,
        });
        let is_full = |port: usize| {
            self.cost.port_totals[port] >= FULL * self.cost.cycles
                && self.main_work_on(port).is_some_and(Work::is_memory)
        };
        // What is loaded must only be stored, and what is stored must not be loaded again. A load
        // or a store may step its own pointer, though.
        let does_more_with_data = |dependency: &Dependency| {
            let (_, producer, work) = self.known[dependency.from];
            let mut writes = producer.instruction.writes.iter();
            let is_pointer = writes.any(|it| it.name == dependency.via && it.role == Role::Address);
            let is_stored = work == Work::Load && self.known[dependency.to].2 == Work::Store;
            work.is_memory() && !is_pointer && !is_stored
        };
        only_moves
            && self.known.len() == self.cost.steps.len()
            && self.known.iter().any(|it| it.2 == Work::Store)
            && (0..self.cost.port_totals.len()).any(is_full)
            && !self.cost.dependencies.iter().any(does_more_with_data)
    }
}
