//! Turns what the bounds know of a loop into the micro-ops that the pipeline model runs.

use smallvec::SmallVec;

use super::front_end::{self, Issued};
use super::graph::{Edge, Graph};
use crate::cpu::pipeline::{Input, Lowered, MOST_MICRO_OPS, MicroOp, Stage, Value};
use crate::cpu::rules::Parameters;
use crate::cpu::{Body, InstructionCost};

/// Work that is spread over several ports becomes at most this many micro-ops.
const MOST_PIECES: f64 = 32.0;

pub(super) fn lower(
    body: &Body,
    issued: &[Issued],
    graph: &Graph,
    core: &Parameters,
) -> Vec<Lowered> {
    let fetches = front_end::fetch_cycles(issued, core);
    let lowered = |((cost, one), fetch): ((&Option<&InstructionCost>, &Issued), _)| Lowered {
        demand: one.demand(),
        fetch,
        micro_ops: cost.map(|cost| micro_ops(cost, one)).unwrap_or_default(),
        load: cost
            .filter(|it| it.instruction.loads())
            .map(|it| it.timing.load),
        results: SmallVec::new(),
    };
    let mut program: Vec<Lowered> = body.iter().zip(issued).zip(fetches).map(lowered).collect();
    let input = |edge: &Edge| Input {
        distance: edge.iterations as usize * graph.nodes.len() + edge.to - edge.from,
        latency: edge.latency,
        path: edge.path,
    };
    for (id, node) in graph.nodes.iter().enumerate() {
        program[node.index].results.push(Value {
            latency: node.operation,
            needs_load: node.latency > node.operation,
            inputs: graph.inputs(id).iter().map(input).collect(),
        });
    }
    program
}

/// A model lists an instruction's memory ports in the order load, store address, store data.
fn micro_ops(cost: &InstructionCost, issued: &Issued) -> SmallVec<[MicroOp; 4]> {
    let (loads, stores) = (cost.instruction.loads(), cost.instruction.stores());
    let operations = issued.operations().len();
    let stage = |place: usize| match place.checked_sub(operations) {
        None => Stage::Operation,
        Some(_) if !stores => Stage::Load,
        Some(0) if loads => Stage::Load,
        Some(memory) if memory == usize::from(loads) => Stage::StoreAddress,
        Some(_) => Stage::StoreData,
    };
    let mut micro_ops = SmallVec::<[MicroOp; 4]>::new();
    for (place, &(ports, cycles)) in issued.pressure.iter().enumerate() {
        let pieces = if ports.len() == 1 {
            1.0
        } else {
            cycles.ceil().min(MOST_PIECES)
        };
        let piece = MicroOp {
            stage: stage(place),
            ports,
            cycles: cycles / pieces,
        };
        micro_ops.extend(std::iter::repeat_n(piece, pieces as usize));
    }
    micro_ops.truncate(MOST_MICRO_OPS);
    micro_ops.sort_by_key(|micro_op| micro_op.stage);
    micro_ops
}
