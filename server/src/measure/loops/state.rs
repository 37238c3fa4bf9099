//! Chooses what registers and memory hold when a loop starts, so that it runs a known number of
//! iterations on data in the first-level cache, with its dependencies as they are written.

use std::collections::{BTreeMap, BTreeSet};

use super::body::{Decoded, Refusal};
use super::linear::{Linear, Unknown};
use super::regions::{self, Reach};
use super::trace::Trace;
use crate::measure::timer::protocol::Segment;

/// A value that only arithmetic uses. As a mask it keeps an index small, and it is no zero divisor.
const PLAIN: i64 = 255;
/// A bound that the loop is not meant to reach.
const FAR: i64 = 1 << 24;
/// The bytes between iterations where a register holds the stride: an odd number of cache lines.
const STRIDE_BYTES: i64 = 192;

pub(super) struct State {
    /// The most iterations whose data fits in the cache.
    pub most_trips: i64,
    pub segments: Vec<Segment>,
    /// The memory whose value at the start matters, such as a counter or a pointer on the stack.
    pub slots: Vec<(Unknown, i64)>,
    /// The values at the start that follow from other unknowns.
    derived: BTreeMap<Unknown, Linear>,
    chosen: BTreeMap<Unknown, i64>,
}

impl State {
    /// `exit` is the place of the branch that is to end the loop, if one is.
    pub fn new(
        lead_in: &[Decoded],
        body: &[Decoded],
        trace: &Trace,
        exit: Option<usize>,
        most_trips: i64,
    ) -> Result<State, Refusal> {
        let mut state = State {
            most_trips,
            segments: Vec::new(),
            slots: slots(trace),
            derived: relations(lead_in, body.len(), trace),
            chosen: BTreeMap::new(),
        };
        state.choose_strides(trace);
        if let Some((_, test)) = trace.tests.iter().find(|(place, _)| Some(*place) == exit) {
            state.solve_exit(test, trace);
        }
        let reaches = state.choose_pointers(trace);
        state.choose_far_bounds(trace);
        let layout = regions::lay_out(&reaches, body, most_trips)?;
        state.chosen.extend(layout.pointers);
        (state.most_trips, state.segments) = (layout.most_trips, layout.segments);
        Ok(state)
    }

    /// The value at the start of a run of that many iterations.
    pub fn value(&self, of: &Linear, trips: i64) -> i64 {
        self.at_start(of).evaluate(|unknown| match unknown {
            Unknown::Trips => trips,
            _ => self.chosen.get(unknown).copied().unwrap_or(PLAIN),
        })
    }

    /// In terms of the unknowns that are free to choose.
    fn at_start(&self, value: &Linear) -> Linear {
        value.with(|unknown| self.derived.get(unknown).cloned())
    }

    /// In terms of the unknowns that are still to be chosen.
    fn open(&self, value: &Linear) -> Linear {
        (self.at_start(value)).with(|unknown| self.chosen.get(unknown).map(|&it| it.into()))
    }

    fn choose_strides(&mut self, trace: &Trace) {
        let addresses = trace.accesses.iter().map(|it| (&it.address, STRIDE_BYTES));
        for (value, wanted) in addresses.chain(trace.tests.iter().map(|(_, it)| (it, 1))) {
            for (unknown, factor) in self.open(&trace.stride(value)).terms {
                self.chosen
                    .insert(unknown, (wanted / factor.saturating_abs()).max(1));
            }
        }
    }

    /// Makes the test reach 0 in the last iteration. It sets a bound where there is one, and else the
    /// start of the counter.
    fn solve_exit(&mut self, test: &Linear, trace: &Trace) {
        let is_in_address =
            |unknown| (trace.accesses.iter()).any(|it| it.address.factor(unknown) != 0);
        let is_settable = |(unknown, factor): &(&Unknown, &i64)| {
            factor.unsigned_abs() == 1 && !matches!(unknown, Unknown::Symbol(_))
        };
        let settable = test.terms.iter().filter(is_settable);
        let rank = |unknown| {
            (
                trace.step(unknown) != Some(0.into()),
                is_in_address(unknown),
            )
        };
        let Some((knob, &factor)) = settable.min_by_key(|&(unknown, _)| rank(unknown)) else {
            return;
        };
        let step = self.open(&trace.stride(test)).constant;
        let others = self.at_start(&test.clone().plus(&knob.clone().into(), -factor));
        let at_last = (others.plus(&Unknown::Trips.into(), step)).plus(&step.into(), -1);
        self.derived
            .insert(knob.clone(), Linear::default().plus(&at_last, -factor));
    }

    /// Finds the pointer in each address, and gives the other unknowns there their values.
    fn choose_pointers(&mut self, trace: &Trace) -> Vec<Reach> {
        let addresses: Vec<Linear> = trace
            .accesses
            .iter()
            .map(|it| self.open(&it.address))
            .collect();
        let shapes: BTreeSet<_> = addresses.iter().map(|address| &address.terms).collect();
        // Whether what an unknown stands for in the loop varies without a step, or moves at all.
        let sources = || trace.accesses.iter().flat_map(|it| it.address.terms.keys());
        let free_in = |is_wanted: &dyn Fn(&Unknown) -> bool| -> BTreeSet<Unknown> {
            let wanted = sources().filter(|it| is_wanted(it));
            wanted
                .flat_map(|it| self.open(&it.clone().into()).terms.into_keys())
                .collect()
        };
        let erratic = free_in(&|it| trace.step(it).is_none());
        let moving = free_in(&|it| trace.step(it) != Some(0.into()));
        let unlikeliness = |unknown: &Unknown| {
            let factors = || shapes.iter().filter_map(|terms| terms.get(unknown));
            let is_scaled = factors().any(|&factor| factor != 1);
            let is_result = matches!(unknown, Unknown::Result(..)) && erratic.contains(unknown);
            let is_symbol = matches!(unknown, Unknown::Symbol(_));
            // An index is shared by several arrays, while each has a pointer of its own.
            (
                is_result,
                !is_symbol,
                is_scaled,
                erratic.contains(unknown),
                factors().count(),
                moving.contains(unknown),
            )
        };
        let mut pointers = BTreeSet::new();
        let mut by_length = Vec::from_iter(&shapes);
        by_length.sort_by_key(|terms| terms.len());
        for terms in by_length {
            let is_open = |it: &&Unknown| **it != Unknown::Trips && !self.chosen.contains_key(*it);
            let open: Vec<&Unknown> = terms.keys().filter(is_open).collect();
            if !open.iter().any(|it| pointers.contains(*it)) {
                let candidates = open.iter().filter(|it| terms[**it] > 0);
                pointers.extend(
                    candidates
                        .min_by_key(|it| unlikeliness(it))
                        .map(|it| (*it).clone()),
                );
            }
            for &unknown in open.iter().filter(|it| !pointers.contains(**it)) {
                // A fixed offset, such as a row's length, is far enough to keep the rows apart.
                let offset = 4096 + 320 * (self.chosen.len() as i64 % 8 + 1);
                self.chosen.insert(
                    unknown.clone(),
                    if moving.contains(unknown) { 0 } else { offset },
                );
            }
        }
        let reach = |(access, written): (&super::trace::Access, &Linear)| {
            let address = self.open(&access.address);
            let pointer = address.terms.iter().find(|(it, _)| pointers.contains(*it));
            let pointer = pointer.map(|(unknown, &factor)| (unknown.clone(), factor));
            let is_index = |it: &Unknown| erratic.contains(it) && !pointers.contains(it);
            let is_link = |it: &Unknown| erratic.contains(it) && pointers.contains(it);
            let datum = Unknown::Memory(access.address.clone().into());
            let becomes_link =
                |(location, end): (&Unknown, &Linear)| is_link(location) && end.factor(&datum) == 1;
            Reach {
                place: access.place,
                is_linked: pointer.as_ref().is_some_and(|(it, _)| is_link(it)),
                pointer,
                offset: address.constant,
                offset_per_trip: address.factor(&Unknown::Trips),
                stride: self.open(&trace.stride(&access.address)).constant,
                bytes: access.bytes,
                stores: access.stores,
                is_indexed_by_data: written.terms.keys().any(is_index),
                loads_pointer: access.loads
                    && (is_link(&datum) || trace.written.iter().any(becomes_link)),
            }
        };
        trace.accesses.iter().zip(&addresses).map(reach).collect()
    }

    /// Keeps the other counted branches, such as checks of an index, going one way.
    fn choose_far_bounds(&mut self, trace: &Trace) {
        let in_addresses: BTreeSet<Unknown> = (trace.accesses.iter())
            .flat_map(|access| self.open(&access.address).terms.into_keys())
            .collect();
        for (_, test) in trace
            .tests
            .iter()
            .filter(|(_, it)| trace.stride(it) != 0.into())
        {
            let bounds = test
                .terms
                .keys()
                .filter(|it| trace.step(it) == Some(0.into()));
            let free: Vec<_> = bounds
                .flat_map(|it| self.open(&it.clone().into()).terms.into_keys())
                .collect();
            for unknown in free.into_iter().filter(|it| !in_addresses.contains(it)) {
                self.chosen.insert(unknown, FAR);
            }
        }
    }
}

/// The branches that can end the loop after a chosen number of iterations, the last first.
pub(super) fn exits(trace: &Trace) -> impl Iterator<Item = usize> {
    let counts = |test: &Linear| {
        trace.stride(test) != 0.into() && test.terms.keys().all(|it| trace.step(it).is_some())
    };
    (trace.tests.iter().rev()).filter_map(move |(place, test)| counts(test).then_some(*place))
}

/// The registers that the lead-in sets, in terms of what it started with. A register that the loop
/// scrambles is left free, as its first value says nothing of its later ones.
fn relations(lead_in: &[Decoded], first_place: usize, body: &Trace) -> BTreeMap<Unknown, Linear> {
    let trace = Trace::of(lead_in);
    let mut loaded = Vec::new();
    let mut renamed = |value: &Linear| {
        let mut result = Linear::from(value.constant);
        for (unknown, &factor) in &value.terms {
            let new = match unknown {
                Unknown::Register(register) if trace.written.contains_key(unknown) => {
                    Unknown::Earlier(*register)
                }
                Unknown::Register(_) | Unknown::Symbol(_) => unknown.clone(),
                _ => {
                    loaded.push(unknown.clone());
                    let number = loaded.iter().position(|it| it == unknown).unwrap_or(0);
                    Unknown::Result(
                        first_place + number,
                        crate::asm::instruction::Register::DATA,
                    )
                }
            };
            result = result.plus(&new.into(), factor);
        }
        result
    };
    let is_steady = |it: &Unknown| matches!(it, Unknown::Register(_)) && body.step(it).is_some();
    let steady = trace
        .written
        .iter()
        .filter(|(location, _)| is_steady(location));
    steady
        .map(|(location, value)| (location.clone(), renamed(value)))
        .collect()
}

/// With their sizes.
fn slots(trace: &Trace) -> Vec<(Unknown, i64)> {
    let addresses = trace.accesses.iter().map(|access| &access.address);
    let deciding: Vec<Linear> = (addresses.chain(trace.tests.iter().map(|(_, test)| test)))
        .flat_map(|value| [value.clone(), trace.stride(value)])
        .collect();
    let slots = (trace.accesses.iter())
        .map(|access| (Unknown::Memory(access.address.clone().into()), access.bytes))
        .filter(|(slot, _)| {
            trace.step(slot).is_some() && deciding.iter().any(|it| it.factor(slot) != 0)
        });
    Vec::from_iter(BTreeMap::from_iter(slots))
}
