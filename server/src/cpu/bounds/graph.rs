//! The dependency graph of a body: a node for each result, and an edge for each input that it waits for.

use std::ops::Range;

use super::front_end::Issued;
use super::memory::Forward;
use crate::asm::instruction::{Register, RegisterMap, Role};
use crate::cpu::pipeline::Path;
use crate::cpu::rules::Parameters;
use crate::cpu::{Body, Chain, Cycles, Dependency, InstructionCost, Link};

pub(super) const MEMORY: &str = "memory";

pub(super) struct Graph {
    /// In program order.
    pub nodes: Vec<Node>,
    /// In the order of the nodes that they lead to.
    pub edges: Vec<Edge>,
}

pub(super) struct Node {
    /// The instruction's place in the body.
    pub index: usize,
    pub name: &'static str,
    role: Role,
    /// `None` for stored data.
    register: Option<Register>,
    /// When it is ready if all inputs are at the start.
    pub latency: Cycles,
    /// The part of that after any load.
    pub operation: Cycles,
    pub inputs: Range<usize>,
}

#[derive(Clone, Copy)]
pub(super) struct Edge {
    pub from: usize,
    pub to: usize,
    pub latency: Cycles,
    pub iterations: u32,
    pub path: Path,
}

/// Where a register's value comes from.
#[derive(Clone, Copy)]
struct Writer {
    node: usize,
    /// How many iterations ago.
    iterations: u32,
    /// The place of the instruction that computed it, before any moves that renaming did.
    maker: usize,
}

impl Graph {
    pub fn new(body: &Body, issued: &[Issued], forwards: &[Forward], core: &Parameters) -> Graph {
        let mut nodes = Vec::new();
        let mut results = Vec::with_capacity(body.len());
        for (index, cost, top) in with_stack_tops(body) {
            let first = nodes.len();
            nodes.extend(nodes_of(cost, index, top));
            results.resize(index, first..first);
            results.push(first..nodes.len());
        }
        // Each register's writer: at first, the last one of the iteration before.
        let mut writers = RegisterMap::<Writer>::new();
        for (index, cost, top) in with_stack_tops(body) {
            write(&mut writers, cost, top, &nodes, results[index].clone(), 1);
        }
        let mut edges = Vec::new();
        for (index, cost, top) in with_stack_tops(body) {
            let reloads = &forwards[forwards.partition_point(|forward| forward.load < index)..];
            let reloads = reloads.iter().take_while(|forward| forward.load == index);
            let reads = cost
                .instruction
                .reads
                .iter()
                .filter(|read| issued[index].ignores != Some(read.role));
            let inputs =
                reads.filter_map(|read| Some((read, writers.get(rotated(read.register, top))?)));
            let maker = |writer: Writer| body[writer.maker].map(|cost| &*cost.timing);
            let delays = inputs
                .clone()
                .map(|(read, writer)| cost.timing.delay(read.role, maker(writer)));
            let delay = delays.fold(0.0, f64::max) + issued[index].delay;
            for to in results[index].clone() {
                let (first, result) = (edges.len(), nodes[to].role);
                for (read, writer) in inputs.clone() {
                    let Some(latency) = cost.timing.pair_latency(read.role, result, maker(writer))
                    else {
                        continue;
                    };
                    let is_within_pair = issued[index].fused
                        && writer.iterations == 0
                        && nodes[writer.node].index + 1 == index;
                    let sync = issued[index].syncs == Some(read.register);
                    edges.push(Edge {
                        from: writer.node,
                        to,
                        latency: if is_within_pair {
                            0.0
                        } else {
                            latency + delay + f64::from(sync)
                        },
                        iterations: writer.iterations,
                        path: match read.role {
                            Role::Address if result != Role::Address => Path::Address,
                            _ => Path::Register,
                        },
                    });
                }
                for forward in reloads.clone().filter(|_| result != Role::Address) {
                    let reload = reload(cost, forward, core);
                    edges.push(Edge {
                        from: results[forward.store].end - 1,
                        to,
                        latency: reload + cost.timing.result_latency(result),
                        iterations: forward.iterations,
                        path: if reload == 0.0 {
                            Path::Renamed
                        } else {
                            Path::Forwarded
                        },
                    });
                }
                nodes[to].inputs = first..edges.len();
                nodes[to].latency += delay;
                nodes[to].operation += delay;
            }
            write(&mut writers, cost, top, &nodes, results[index].clone(), 0);
        }
        Graph { nodes, edges }
    }

    pub fn inputs(&self, node: usize) -> &[Edge] {
        &self.edges[self.nodes[node].inputs.clone()]
    }

    pub fn link(&self, node: usize, latency: Cycles) -> Link {
        Link {
            index: self.nodes[node].index,
            latency,
            output: self.nodes[node].name,
        }
    }

    /// The longest chain within one iteration.
    pub fn critical_path(&self) -> Chain {
        let mut ready: Vec<(Cycles, Option<&Edge>)> = Vec::with_capacity(self.nodes.len());
        for (id, node) in self.nodes.iter().enumerate() {
            let within = self.inputs(id).iter().filter(|edge| edge.iterations == 0);
            let arrivals = within.map(|edge| (ready[edge.from].0 + edge.latency, Some(edge)));
            ready.push(arrivals.fold((node.latency, None), |best, next| {
                if next.0 >= best.0 { next } else { best }
            }));
        }
        // Of an instruction's results, the first is the one that people think of.
        let end = (0..ready.len()).max_by(|&a, &b| {
            let place = |node: usize| (self.nodes[node].index, usize::MAX - node);
            ready[a]
                .0
                .total_cmp(&ready[b].0)
                .then(place(a).cmp(&place(b)))
        });
        let backwards = std::iter::successors(end, |&node| ready[node].1.map(|edge| edge.from));
        let link = |node: usize| {
            self.link(
                node,
                ready[node].1.map_or(ready[node].0, |edge| edge.latency),
            )
        };
        let mut links: Vec<Link> = backwards.map(link).collect();
        links.reverse();
        Chain {
            links,
            iterations: 1,
            cycles: end.map_or(0.0, |end| ready[end].0),
            via: "",
        }
    }

    /// The edges between instructions, with the longest latency of each.
    pub fn dependencies(&self) -> Vec<Dependency> {
        let mut dependencies: Vec<Dependency> = self
            .edges
            .iter()
            .map(|edge| Dependency {
                from: self.nodes[edge.from].index,
                to: self.nodes[edge.to].index,
                via: self.nodes[edge.from].name,
                latency: edge.latency,
                iterations: edge.iterations,
            })
            .collect();
        let key = |one: &Dependency| (one.to, one.from, one.via, one.iterations);
        dependencies.sort_by(|a, b| key(a).cmp(&key(b)).then(b.latency.total_cmp(&a.latency)));
        dependencies.dedup_by_key(|one| key(one));
        dependencies
    }
}

fn write(
    writers: &mut RegisterMap<Writer>,
    cost: &InstructionCost,
    top: u8,
    nodes: &[Node],
    own: Range<usize>,
    iterations: u32,
) {
    let is_move = cost.timing.is_eliminated() && cost.timing.group.is_none();
    let source = cost.instruction.reads.first().filter(|_| is_move);
    let moved = source.and_then(|read| writers.get(rotated(read.register, top)));
    for node in own {
        let maker = moved.map_or(nodes[node].index, |writer| writer.maker);
        nodes[node].register.inspect(|&register| {
            writers.set(
                register,
                Writer {
                    node,
                    iterations,
                    maker,
                },
            )
        });
    }
}

/// From the data of a store to that of a load which reads it.
fn reload(load: &InstructionCost, forward: &Forward, core: &Parameters) -> Cycles {
    // A core remembers the register of only the latest run of each store.
    let is_latest = forward.iterations <= u32::from(forward.store >= forward.load);
    match load.timing.reload.unwrap_or(load.timing.load) {
        _ if !forward.whole => load.timing.load + core.forwarding_stall,
        0.0 if !is_latest => core.unrenamed_reload.unwrap_or(0.0),
        reload => reload,
    }
}

/// An instruction's results. Stored data comes last; one with no result gets a node all the same,
/// as the end of its inputs' chains.
fn nodes_of(cost: &InstructionCost, index: usize, top: u8) -> impl Iterator<Item = Node> {
    let instruction = &cost.instruction;
    let loads = instruction.loads();
    let stores = instruction.stores();
    let registers = instruction
        .writes
        .iter()
        .map(move |write| (write.name, write.role, Some(rotated(write.register, top))));
    let last = (stores || instruction.writes.is_empty()).then_some((
        if stores { MEMORY } else { "" },
        Role::Operand(u8::MAX),
        None,
    ));
    registers.chain(last).map(move |(name, role, register)| {
        let load = if loads && role != Role::Address {
            cost.timing.load
        } else {
            0.0
        };
        Node {
            index,
            name,
            role,
            register,
            latency: load + cost.timing.result_latency(role),
            operation: cost.timing.result_latency(role),
            inputs: 0..0,
        }
    })
}

/// The known instructions, each with its place and where the register stack's top is before it.
fn with_stack_tops<'a>(body: &Body<'a>) -> impl Iterator<Item = (usize, &'a InstructionCost, u8)> {
    let known = body
        .iter()
        .enumerate()
        .filter_map(|(index, cost)| Some((index, (*cost)?)));
    known.scan(0u8, |top, (index, cost)| {
        let before = std::mem::replace(top, top.wrapping_add_signed(cost.instruction.rotation));
        Some((index, cost, before))
    })
}

fn rotated(register: Register, top: u8) -> Register {
    match register.0.checked_sub(Register::STACK_TOP.0) {
        Some(depth @ 0..8) => Register(Register::STACK_TOP.0 + (depth + u16::from(top)) % 8),
        _ => register,
    }
}
