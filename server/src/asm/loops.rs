//! Innermost loops, found in the control-flow graph in linear time.
//!
//! A depth-first search finds the back edges. A header's loop is what reaches its back edges from
//! within its subtree; it is innermost when no later header's loop has claimed any of that.

use index_vec::{IndexVec, index_vec};

use super::flow::Flow;
use super::graph::Edges;
use super::program::{LabelId, Program, StatementId, Target};

/// Compilers set up a loop's pointers within this many instructions of it.
const LONGEST_LEAD_IN: usize = 32;

/// An innermost loop, as a cycle of the control-flow graph.
pub(crate) struct Cycle {
    /// The statements that run on every way into the loop's first, in order, up to it.
    pub lead_in: Vec<StatementId>,
    /// The label that the closing branch jumps to.
    pub label: LabelId,
    /// The statements of the assumed path, from the label to the closing branch.
    pub path: Vec<StatementId>,
    /// The branches of the path at which the loop can go another way and stay in the loop.
    pub forks: Vec<Fork>,
    /// The number of instructions on all paths.
    pub size: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Fork {
    pub statement: StatementId,
    pub taken: bool,
}

/// The innermost loops, in the order of their labels.
pub(crate) fn innermost(program: &Program) -> Vec<Cycle> {
    let successors = Edges::successors(program);
    let search = Search::new(&successors, program.statements.len());
    if search.back_edges.is_empty() {
        return Vec::new();
    }
    let mut finder = Finder {
        program,
        predecessors: successors.reversed(),
        successors,
        claimed_by: index_vec![None; program.statements.len()],
        search: &search,
    };
    let by_header = search.back_edges.chunk_by(|a, b| a.header == b.header);
    let mut cycles: Vec<Cycle> = by_header.filter_map(|it| finder.cycle(it)).collect();
    cycles.sort_by_key(|cycle| cycle.path[0]);
    cycles
}

/// An edge from a loop's end, its *latch*, to the statement at which it is entered, its *header*.
#[derive(Clone, Copy)]
struct BackEdge {
    header: StatementId,
    latch: StatementId,
}

/// The result of a depth-first search of the whole graph.
struct Search {
    /// When each node was entered, from 1.
    entered: IndexVec<StatementId, u32>,
    /// The last entry time within each node's subtree; 0 until the node is left.
    left: IndexVec<StatementId, u32>,
    /// Inner headers come before outer ones.
    back_edges: Vec<BackEdge>,
}

impl Search {
    fn new(successors: &Edges, count: usize) -> Search {
        let mut entered: IndexVec<StatementId, u32> = index_vec![0; count];
        let mut left = entered.clone();
        let mut back_edges = Vec::new();
        let mut stack = Vec::new();
        let mut time = 0;
        for root in (0..count).map(StatementId::new) {
            if entered[root] == 0 {
                stack.push((root, 0));
            }
            while let Some((node, cursor)) = stack.pop() {
                if cursor == 0 {
                    time += 1;
                    entered[node] = time;
                }
                let Some(&next) = successors.of(node).get(cursor) else {
                    left[node] = time;
                    continue;
                };
                stack.push((node, cursor + 1));
                if entered[next] == 0 {
                    stack.push((next, 0));
                } else if left[next] == 0 {
                    back_edges.push(BackEdge {
                        header: next,
                        latch: node,
                    });
                }
            }
        }
        back_edges.sort_by_key(|edge| (u32::MAX - entered[edge.header], edge.latch));
        Search {
            entered,
            left,
            back_edges,
        }
    }

    fn is_within(&self, node: StatementId, root: StatementId) -> bool {
        let subtree = self.entered[root]..=self.left[root];
        subtree.contains(&self.entered[node])
    }
}

struct Finder<'a> {
    program: &'a Program,
    search: &'a Search,
    successors: Edges,
    predecessors: Edges,
    /// The header whose loop holds each node.
    claimed_by: IndexVec<StatementId, Option<StatementId>>,
}

impl Finder<'_> {
    fn cycle(&mut self, back_edges: &[BackEdge]) -> Option<Cycle> {
        let header = back_edges[0].header;
        let size = self.claim(header, self.inner_latches(back_edges))?;
        let (mut path, mut forks) = self.assumed_path(header);
        // A rotated loop is entered in its middle. It reads from its topmost instruction, which
        // only a backward jump can reach.
        let top = (0..path.len()).min_by_key(|&at| path[at])?;
        path.rotate_left(top);
        forks.sort_by_key(|fork| fork.statement);
        let mut labels = self.program.targets(*path.last()?).iter().copied();
        Some(Cycle {
            lead_in: if top == 0 {
                self.lead_in(header)
            } else {
                Vec::new()
            },
            label: labels.find(|&label| self.program.label(label).statement == Some(path[0]))?,
            path,
            forks,
            size,
        })
    }

    /// The lead-in reaches back to where ways join, or to a call or another loop.
    fn lead_in(&self, header: StatementId) -> Vec<StatementId> {
        let only_way_to = |&node: &StatementId| {
            let ways = self.predecessors.of(node).iter().copied();
            let mut ways = ways.filter(|&from| self.claimed_by[from] != Some(header));
            let from = ways.next().filter(|_| ways.next().is_none())?;
            let flow = self.program.statement(from).flow;
            let closes_loop =
                flow == Flow::Branch && self.successors.of(from).iter().any(|&to| to <= from);
            (flow != Flow::Call && !closes_loop).then_some(from)
        };
        let backwards = std::iter::successors(only_way_to(&header), only_way_to);
        let mut statements: Vec<StatementId> = backwards.take(LONGEST_LEAD_IN).collect();
        statements.reverse();
        statements
    }

    /// Where two labels in a row start an outer and an inner loop, the latches of the inner one.
    fn inner_latches(&self, back_edges: &[BackEdge]) -> Vec<StatementId> {
        let target = |edge: &BackEdge| self.program.statement(edge.latch).target;
        let from_above = back_edges[0].latch < back_edges[0].header;
        let is_outer = |edge: &&BackEdge| match (target(edge), target(&back_edges[0])) {
            (Target::Label(label), Target::Label(nearest)) => label < nearest && !from_above,
            _ => false,
        };
        let inner = back_edges.iter().filter(|edge| !is_outer(edge));
        inner.map(|edge| edge.latch).collect()
    }

    /// Claims a header's loop and gives its size, unless it holds another loop.
    fn claim(&mut self, header: StatementId, mut pending: Vec<StatementId>) -> Option<usize> {
        self.claimed_by[header] = Some(header);
        let mut size = 1;
        while let Some(node) = pending.pop() {
            match self.claimed_by[node] {
                Some(owner) if owner == header => continue,
                Some(_) => return None,
                None => self.claimed_by[node] = Some(header),
            }
            size += 1;
            let predecessors = self.predecessors.of(node).iter();
            pending.extend(predecessors.filter(|&&from| self.search.is_within(from, header)));
        }
        Some(size)
    }

    /// Compilers lay out the likely path as the fall-through, so a branch is taken only when the
    /// loop would otherwise end.
    fn assumed_path(&self, header: StatementId) -> (Vec<StatementId>, Vec<Fork>) {
        let (mut path, mut forks) = (Vec::new(), Vec::new());
        let mut node = header;
        loop {
            path.push(node);
            let ways = self.successors.of(node).iter().copied();
            let mut ways = ways.filter(|&to| self.claimed_by[to] == Some(header));
            let next = ways.next().unwrap_or(header);
            if ways.any(|other| other != next) {
                forks.push(Fork {
                    statement: node,
                    taken: self.program.statement(node).next != Some(next),
                });
            }
            if next == header {
                return (path, forks);
            }
            node = next;
        }
    }
}
