//! Which functions a kernel reaches.

use std::collections::{HashMap, HashSet};

/// The symbols that each defined function refers to.
#[derive(Debug, Default)]
pub(super) struct CallGraph(HashMap<String, Vec<String>>);

#[derive(Debug, Default, PartialEq)]
pub(super) struct Reach {
    pub defined: Vec<String>,
    pub undefined: Vec<String>,
    /// A function on a cycle of calls.
    pub recursive: Option<String>,
}

impl CallGraph {
    pub fn define(&mut self, function: &str) {
        self.0.entry(function.to_owned()).or_default();
    }

    pub fn refer(&mut self, function: &str, symbol: &str) {
        let symbols = self.0.entry(function.to_owned()).or_default();
        if !symbols.iter().any(|known| known == symbol) {
            symbols.push(symbol.to_owned());
        }
    }

    pub fn reach(&self, kernel: &str) -> Reach {
        let mut reach = Reach::default();
        let mut seen = HashSet::from([kernel]);
        let mut path: Vec<_> = (self.0.get(kernel).iter())
            .map(|symbols| (kernel, symbols.iter()))
            .collect();
        while let Some((_, symbols)) = path.last_mut() {
            let Some(symbol) = symbols.next() else {
                path.pop();
                continue;
            };
            if !seen.insert(symbol) {
                if path.iter().any(|(caller, _)| caller == symbol) {
                    reach.recursive.get_or_insert_with(|| symbol.clone());
                }
            } else if let Some(further) = self.0.get(symbol) {
                reach.defined.push(symbol.clone());
                path.push((symbol, further.iter()));
            } else {
                reach.undefined.push(symbol.clone());
            }
        }
        reach
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shared_callee_is_no_cycle_and_mutual_calls_are() {
        let mut graph = CallGraph::default();
        for (caller, callee) in [("k", "a"), ("k", "b"), ("a", "b"), ("b", "x")] {
            graph.refer(caller, callee);
        }
        let reach = graph.reach("k");
        assert_eq!(reach.defined, ["a", "b"]);
        assert_eq!(reach.undefined, ["x"]);
        assert_eq!(reach.recursive, None);
        graph.refer("b", "a");
        assert_eq!(graph.reach("k").recursive.as_deref(), Some("a"));
    }
}
