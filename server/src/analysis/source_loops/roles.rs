//! Tells a source loop's main machine loop from its remainders and its fallbacks.

use petgraph::graphmap::DiGraphMap;
use petgraph::visit::{Dfs, DfsPostOrder, EdgeFiltered, Walker};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::Role;
use crate::asm::program::{Program, StatementId};

/// `loops` are the bodies of one site, each with its rank. Those of the highest rank are main.
/// Another is a remainder if it runs before or after one of them, and a fallback if it runs instead.
pub(super) fn assign<Rank: Ord>(program: &Program, loops: &[(&[StatementId], Rank)]) -> Vec<Role> {
    let highest = loops.iter().map(|(_, rank)| rank).max();
    let is_main = |index: usize| Some(&loops[index].1) == highest;
    if (0..loops.len()).all(is_main) {
        return vec![Role::Main; loops.len()];
    }
    let reached = reached_from_each(program, loops.iter().map(|(body, _)| *body));
    let leads_to = |from: usize, to: usize| loops[to].0.iter().any(|it| reached[from].contains(it));
    let role = |index: usize| {
        let mut mains = (0..loops.len()).filter(|&it| is_main(it));
        match is_main(index) {
            true => Role::Main,
            false if mains.any(|it| leads_to(it, index) || leads_to(index, it)) => Role::Remainder,
            false => Role::Fallback,
        }
    };
    (0..loops.len()).map(role).collect()
}

/// Gives what can run after each body without going round an outer loop, by which everything in
/// that loop would follow everything else.
fn reached_from_each<'a>(
    program: &Program,
    bodies: impl Iterator<Item = &'a [StatementId]>,
) -> Vec<FxHashSet<StatementId>> {
    let reached = |body: &[StatementId]| {
        let function = program.function_of(body[0])?;
        let start = program.function_start(function);
        let statements = start.until(program.function_start(function + 1));
        let edges = statements.flat_map(|from| program.successors(from).map(move |to| (from, to)));
        let graph: DiGraphMap<StatementId, ()> = edges.collect();
        let finished: FxHashMap<StatementId, usize> =
            (DfsPostOrder::new(&graph, start).iter(&graph).zip(0..)).collect();
        let forward = EdgeFiltered::from_fn(&graph, |(from, to, _)| {
            finished.get(&to) < finished.get(&from)
        });
        let mut search = Dfs::empty(&forward);
        search.stack.extend(body);
        Some(search.iter(&forward).collect())
    };
    bodies.map(|it| reached(it).unwrap_or_default()).collect()
}
