//! What the engine says of an instruction and of a loop. Indexes are places in the loop's body.

use std::sync::Arc;

use super::timing::Timing;
use super::{Cycles, PortSet};
use crate::asm::Instruction;

/// How micro-ops that have a choice of ports are placed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) enum Spread {
    #[default]
    Optimal,
    Even,
}

/// One instruction by itself.
#[derive(Clone, Debug)]
pub(crate) struct InstructionCost {
    pub instruction: Instruction,
    /// Cycles between independent copies. `None` when the model has only a placeholder.
    pub throughput: Option<Cycles>,
    /// From its register inputs to its result; for a plain load, from its address. `None` when the
    /// model has only a placeholder, or there is no result.
    pub latency: Option<Cycles>,
    /// From the address registers, where that is longer than `latency`.
    pub address_latency: Option<Cycles>,
    /// Issue slots taken.
    pub micro_ops: u32,
    /// Cycles of work that any port of the set can do.
    pub pressure: Vec<(PortSet, Cycles)>,
    /// Cycles on each port when it runs by itself, as (port, cycles).
    pub ports: Vec<(usize, Cycles)>,
    /// The model's figures for it are a guess.
    pub estimated: bool,
    /// Plain phrases, such as "an idiom: it waits for none of its operands".
    pub remarks: Vec<&'static str>,
    pub(super) timing: Arc<Timing>,
}

/// Instructions in the order that they run. Unknown ones are `None`.
pub(crate) type Body<'a> = [Option<&'a InstructionCost>];

/// Instructions as straight-line code.
#[derive(Clone, Debug, Default)]
pub(crate) struct BlockCost {
    /// Cycles between independent copies: the higher of the port and front-end bounds.
    pub throughput: Cycles,
    /// The critical path.
    pub latency: Cycles,
    /// (port, cycles).
    pub ports: Vec<(usize, Cycles)>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct LoopCost {
    /// Per iteration. The highest bound.
    pub cycles: Cycles,
    /// Which bound that is.
    pub bottleneck: Bound,
    pub bounds: Bounds,
    /// The ports that set the port bound.
    pub busiest_ports: PortSet,
    /// Cycles per iteration on each of the core's ports.
    pub port_totals: Vec<Cycles>,
    /// Issue slots per iteration, after fusion.
    pub micro_ops: u32,
    /// One for each instruction of the body.
    pub steps: Vec<Step>,
    /// The longest chain within one iteration.
    pub critical_path: Chain,
    /// The chains that pass from iteration to iteration, slowest first.
    pub carried: Vec<Chain>,
    /// The dependency graph.
    pub dependencies: Vec<Dependency>,
    pub assumptions: Vec<Assumption>,
    /// It has a repeated string instruction, of which only the start is counted.
    pub is_least: bool,
    /// It rests on an instruction whose figures are a guess.
    pub estimated: bool,
}

/// Something that a loop's figure takes for granted. Its sentence is in `analysis::wording`.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Assumption {
    /// The widest vector instructions close a port to the narrower ones.
    ClosedPort,
    /// Some loads cross cache lines, as their offsets cannot all be aligned.
    SplitLoads,
    /// Pointers that are not known to alias are distinct.
    DistinctPointers,
    /// A load needs more bytes than the last store to them holds, and waits for that store.
    FailedForward,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Bound {
    #[default]
    Ports,
    Latency,
    FrontEnd,
    Scheduler,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Bounds {
    pub ports: Cycles,
    pub latency: Cycles,
    pub front_end: Cycles,
    /// What a limited window and an imperfect choice of ports leave of the others. It is given only
    /// where it is clearly above them.
    pub scheduler: Option<Cycles>,
}

/// One instruction as it runs in its loop.
#[derive(Clone, Debug, Default)]
pub(crate) struct Step {
    /// (port, cycles per iteration).
    pub ports: Vec<(usize, Cycles)>,
    /// Cycles of its work that only the busiest ports can do.
    pub on_busiest_ports: Cycles,
    /// It is on the slowest carried chain.
    pub carried: bool,
    /// It is a branch that fuses with the instruction before it.
    pub fused: bool,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Chain {
    /// In the order that the value flows.
    pub links: Vec<Link>,
    /// The iterations that one round of a carried chain spans; 1 for the critical path.
    pub iterations: u32,
    /// The links' latencies, summed and divided by `iterations`.
    pub cycles: Cycles,
    /// The register that takes the value into the next iteration, or `memory`.
    pub via: &'static str,
}

#[derive(Clone, Debug)]
pub(crate) struct Link {
    pub index: usize,
    pub latency: Cycles,
    /// The register that it hands on, or `memory`.
    pub output: &'static str,
}

#[derive(Clone, Debug)]
pub(crate) struct Dependency {
    pub from: usize,
    pub to: usize,
    /// The register, or `memory`.
    pub via: &'static str,
    /// From that input to the result of `to`.
    pub latency: Cycles,
    /// 0 within an iteration.
    pub iterations: u32,
}
