//! Timing a report's loops on this CPU. Only a command asks for that, never an edit.

use rustc_hash::FxHashMap;

use super::{Loop, Unit, UnitKind};
use crate::measure::loops::{self, Body, Statement, Timed};
use crate::toolchain::Cancel;

/// What came of timing some loops, by their instructions. So a timing stays with a loop that moves,
/// and ends with an edit to the loop.
#[derive(Clone, Default)]
pub(crate) struct Timings(FxHashMap<Body, Timed>);

impl Timings {
    pub fn insert(&mut self, body: Body, timed: Timed) {
        self.0.insert(body, timed);
    }

    pub fn run_once(&mut self, body: Body, cancel: &Cancel) {
        self.0
            .entry(body)
            .or_insert_with_key(|body| loops::time(body, cancel));
    }

    pub fn attach_to(&self, unit: &mut Unit) {
        // This runs at every key, and comparing lengths spares most loops a copy of their text.
        let may_be_timed = |found: &Loop| {
            self.0
                .keys()
                .any(|it| it.statements.len() == found.body.len())
        };
        let timed = Loop::of(unit)
            .filter(may_be_timed)
            .and_then(|found| self.0.get(&body(found)));
        if let Some(cycles) = &mut unit.cycles {
            cycles.timed = timed.cloned();
        }
    }
}

/// All that a timing of the loop depends on.
pub(crate) fn body(found: Loop) -> Body {
    let path = |indexes: &[usize]| {
        let statement = |(place, &index): (usize, &usize)| {
            let (text, syntax, next) = found.code.statement(index);
            Statement {
                text: text.into(),
                syntax,
                is_taken: indexes.get(place + 1).is_some_and(|&it| Some(it) != next),
            }
        };
        indexes.iter().enumerate().map(statement).collect()
    };
    Body {
        lead_in: path(found.lead_in),
        statements: path(found.body),
        is_closed: found.kind == UnitKind::Loop,
    }
}
