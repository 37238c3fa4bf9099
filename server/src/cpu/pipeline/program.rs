//! A loop as explicit micro-ops, which is all that the simulated core sees of it.

use smallvec::SmallVec;

use super::group::Demand;
use crate::cpu::{Cycles, PortSet};

/// Those of an instruction beyond this are left to the port bound.
pub(in crate::cpu) const MOST_MICRO_OPS: usize = 96;

/// One instruction after fusion.
#[derive(Clone, Debug, Default)]
pub(in crate::cpu) struct Lowered {
    pub demand: Demand,
    /// The cycles that the front end needs for it, which is 0 for most of a group that is fetched at once.
    pub fetch: Cycles,
    /// In the order of their stages.
    pub micro_ops: SmallVec<[MicroOp; 4]>,
    /// From the start of its load to the data, if it loads.
    pub load: Option<Cycles>,
    /// Results are numbered through the whole body, in order.
    pub results: SmallVec<[Value; 2]>,
}

#[derive(Clone, Copy, Debug)]
pub(in crate::cpu) struct MicroOp {
    pub stage: Stage,
    /// It takes one of these.
    pub ports: PortSet,
    /// How long it holds the port.
    pub cycles: Cycles,
}

/// Which part of an instruction a micro-op does. That decides what it waits for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::cpu) enum Stage {
    Load,
    StoreAddress,
    Operation,
    StoreData,
}

impl Stage {
    pub const ALL: [Stage; 4] = [
        Stage::Load,
        Stage::StoreAddress,
        Stage::Operation,
        Stage::StoreData,
    ];
}

/// A result: a register, a group of flags, or stored data.
#[derive(Clone, Debug)]
pub(in crate::cpu) struct Value {
    /// From the start of the operation.
    pub latency: Cycles,
    /// It needs the instruction's loaded data, as all but a base's write-back do.
    pub needs_load: bool,
    pub inputs: SmallVec<[Input; 3]>,
}

#[derive(Clone, Copy, Debug)]
pub(in crate::cpu) struct Input {
    /// How many results before its own this one was made, counting on through earlier iterations.
    pub distance: usize,
    /// From that result to its own, when nothing waits for a port.
    pub latency: Cycles,
    pub path: Path,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::cpu) enum Path {
    Register,
    Address,
    /// From a store, through the store buffer.
    Forwarded,
    /// From a store whose register the load is renamed to, so that it need not wait for its own address.
    Renamed,
}
