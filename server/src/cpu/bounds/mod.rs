//! A loop's cycles: the highest of the bounds from ports, carried latency, the front end and the
//! scheduler. These are pure functions that never ask which ISA they have.

mod advice;
mod cache;
mod carried;
mod front_end;
mod graph;
mod lower;
mod memory;
mod ports;
mod symbolic;
mod wide;

use super::model::Model;
use super::pipeline::{self, Timeline};
use super::{
    Assumption, BlockCost, Body, Bound, Bounds, Cycles, InstructionCost, LoopCost, PortSet, Spread,
    Step,
};
pub(crate) use advice::failed_forwards;
use front_end::Issued;
use graph::Graph;
use ports::Placement;

const CLOSE: f64 = 1e-6;
/// A chain this many times as long as all else leaves the core idle enough to lose nothing.
const IDLE: f64 = 2.0;

/// A loop as the core sees it after renaming.
struct Prepared<'a> {
    issued: Vec<Issued<'a>>,
    graph: Graph,
    assumptions: Vec<Assumption>,
}

impl Model<'_> {
    /// The steady state of `body` run over and over. `lead_in` is what always runs just before it.
    pub fn loop_cost(&self, lead_in: &[&InstructionCost], body: &Body, spread: Spread) -> LoopCost {
        self.loop_cost_with(lead_in, body, spread, None)
    }

    /// With the bounds that were `known` for the same loop, it needs no simulation.
    pub fn loop_cost_with(
        &self,
        lead_in: &[&InstructionCost],
        body: &Body,
        spread: Spread,
        known: Option<Bounds>,
    ) -> LoopCost {
        let Prepared {
            issued,
            graph,
            assumptions,
        } = self.prepare(lead_in, body);
        let placement = self.place(&issued, spread);
        let carried = carried::chains(&graph);
        let mut bounds = Bounds {
            ports: placement.bound,
            latency: carried.first().map_or(0.0, |chain| chain.cycles),
            front_end: front_end::bound(&issued, &self.parameters),
            scheduler: None,
        };
        let (simple, highest) = bounds.highest();
        let simulate = || {
            pipeline::cycles(
                &lower::lower(body, &issued, &graph, &self.parameters),
                &self.parameters,
                self.ports.len(),
                highest,
            )
        };
        bounds.scheduler = match known {
            Some(known) => known.scheduler,
            None => self.may_lose_in_pipeline(&bounds).then(simulate).flatten(),
        };
        let (bottleneck, cycles) = bounds
            .scheduler
            .map_or((simple, highest), |cycles| (Bound::Scheduler, cycles));

        let mut steps: Vec<Step> = issued.iter().map(|one| step(one, &placement)).collect();
        let slowest = carried
            .iter()
            .take_while(|chain| chain.cycles > bounds.latency - CLOSE);
        slowest
            .flat_map(|chain| &chain.links)
            .for_each(|link| steps[link.index].carried = true);
        LoopCost {
            cycles,
            bottleneck,
            bounds,
            busiest_ports: placement.busiest,
            port_totals: placement.totals.clone(),
            micro_ops: issued.iter().map(|one| one.slots).sum(),
            steps,
            critical_path: graph.critical_path(),
            carried,
            dependencies: graph.dependencies(),
            assumptions,
            is_least: body.iter().flatten().any(|cost| cost.timing.is_least),
            estimated: body.iter().flatten().any(|cost| cost.estimated),
        }
    }

    /// Where the instructions of that loop wait. `None` for one that is too slow to simulate.
    pub fn timeline(&self, lead_in: &[&InstructionCost], body: &Body) -> Option<Timeline> {
        let Prepared { issued, graph, .. } = self.prepare(lead_in, body);
        let program = lower::lower(body, &issued, &graph, &self.parameters);
        pipeline::timeline(&program, &self.parameters, self.ports.len())
    }

    fn prepare<'a>(&self, lead_in: &[&InstructionCost], body: &Body<'a>) -> Prepared<'a> {
        let (core, traffic) = (&self.parameters, memory::trace_loop(lead_in, body));
        let mut issued = front_end::issue(body);
        front_end::add_stack_syncs(body, &mut issued, core);
        front_end::drop_merges_with_zero(lead_in, body, &mut issued);
        let has_closed_ports = wide::close_ports(body, &mut issued);
        let has_splits = cache::add_split_loads(body, &mut issued, &traffic.places, core);
        cache::add_failed_forwards(&mut issued, &traffic.forwards, core);
        cache::add_store_commits(&mut issued, &traffic.places, core);
        Prepared {
            graph: Graph::new(body, &issued, &traffic.forwards, core),
            assumptions: assumptions(&traffic, has_splits, has_closed_ports),
            issued,
        }
    }

    /// Whether the simulation can add to the bounds. It needs the sizes of the schedulers, and a
    /// chain that leaves the ports mostly idle has nothing to collide with.
    fn may_lose_in_pipeline(&self, bounds: &Bounds) -> bool {
        let is_busy = bounds.ports.max(bounds.front_end) * IDLE > bounds.latency;
        self.parameters.is_in_order() || (is_busy && !self.parameters.schedulers.is_empty())
    }

    /// `body` run once.
    pub fn block_cost(&self, body: &Body) -> BlockCost {
        let issued = front_end::issue(body);
        let graph = Graph::new(
            body,
            &issued,
            &memory::trace_block(body).forwards,
            &self.parameters,
        );
        BlockCost {
            latency: graph.critical_path().cycles,
            ..self.throughput(&issued)
        }
    }

    /// The bounds of a loop that has no chain through memory, without simulating it.
    pub(super) fn simple_bounds(&self, body: &Body) -> Bounds {
        let issued = front_end::issue(body);
        let graph = Graph::new(body, &issued, &[], &self.parameters);
        let slots: u32 = issued.iter().map(|one| one.slots).sum();
        Bounds {
            ports: self.place(&issued, Spread::Optimal).bound,
            latency: carried::chains(&graph)
                .first()
                .map_or(0.0, |chain| chain.cycles),
            front_end: f64::from(slots) / f64::from(self.parameters.issue_width),
            scheduler: None,
        }
    }

    pub(super) fn port_bound(&self, work: impl Iterator<Item = (PortSet, Cycles)>) -> Cycles {
        Placement::new(work, self.ports.len(), Spread::Optimal).bound
    }

    /// The throughput and ports of one instruction.
    pub(super) fn cost_alone(&self, cost: &InstructionCost) -> BlockCost {
        self.throughput(&front_end::issue(&[Some(cost)]))
    }

    fn throughput(&self, issued: &[Issued]) -> BlockCost {
        let placement = self.place(issued, Spread::Optimal);
        let slots: u32 = issued.iter().map(|one| one.slots).sum();
        let used = placement
            .totals
            .iter()
            .copied()
            .enumerate()
            .filter(|&(_, cycles)| cycles > CLOSE);
        BlockCost {
            throughput: placement
                .bound
                .max(f64::from(slots) / f64::from(self.parameters.issue_width)),
            latency: 0.0,
            ports: used.collect(),
        }
    }

    fn place(&self, issued: &[Issued], spread: Spread) -> Placement {
        Placement::new(
            issued.iter().flat_map(|one| one.pressure.iter().copied()),
            self.ports.len(),
            spread,
        )
    }
}

impl Bounds {
    /// The highest bound but the scheduler's. On a tie, the bound that says the most: a chain is
    /// the hardest to lift, but one of a single cycle is only the loop's counter.
    pub fn highest(&self) -> (Bound, Cycles) {
        let cycles = self.ports.max(self.latency).max(self.front_end);
        let reaches = |bound: Cycles| bound > cycles - CLOSE;
        let bottleneck = if reaches(self.latency) && cycles > 1.0 {
            Bound::Latency
        } else if reaches(self.ports) {
            Bound::Ports
        } else if reaches(self.front_end) {
            Bound::FrontEnd
        } else {
            Bound::Latency
        };
        (bottleneck, cycles)
    }
}

fn step(issued: &Issued, placement: &Placement) -> Step {
    let confined = issued
        .pressure
        .iter()
        .filter(|(ports, _)| ports.is_within(placement.busiest));
    Step {
        ports: placement.ports_of(&issued.pressure),
        on_busiest_ports: confined.fold(0.0, |sum, (_, cycles)| sum + cycles),
        carried: false,
        fused: issued.fused,
    }
}

fn assumptions(
    traffic: &memory::Traffic,
    has_splits: bool,
    has_closed_ports: bool,
) -> Vec<Assumption> {
    let has_failed_forward = traffic.forwards.iter().any(|forward| !forward.whole);
    let assumptions = [
        has_closed_ports.then_some(Assumption::ClosedPort),
        has_splits.then_some(Assumption::SplitLoads),
        (traffic.has_unrelated_pointers).then_some(Assumption::DistinctPointers),
        has_failed_forward.then_some(Assumption::FailedForward),
    ];
    assumptions.into_iter().flatten().collect()
}
