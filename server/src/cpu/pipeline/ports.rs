//! When each port is taken.

use crate::cpu::{Cycles, PortSet};

/// Longer work on a port is run as this long; the port bound has its true length.
const LONGEST_WORK: Cycles = 64.0;
/// A run that lasts longer is given up, as each port keeps a record of every cycle.
pub(super) const LONGEST_RUN: usize = 1 << 18;
/// Work is counted in this many shares of a cycle, which most small numbers divide.
const SHARES: u8 = 240;
const SPAN: usize = u64::BITS as usize;

/// How long a micro-op holds its port, in shares.
#[derive(Clone, Copy)]
pub(super) struct Work(u16);

pub(super) struct Ports {
    count: usize,
    /// The first span of every port, then the second of each, and so on.
    spans: Vec<Span>,
}

/// Some cycles of one port.
#[derive(Clone, Copy)]
struct Span {
    /// A bit for each cycle that has a share left.
    open: u64,
    taken: [u8; SPAN],
}

const UNUSED: Span = Span {
    open: u64::MAX,
    taken: [0; SPAN],
};

impl Work {
    pub fn new(cycles: Cycles) -> Work {
        Work((cycles.min(LONGEST_WORK) * f64::from(SHARES) + 0.5) as u16)
    }
}

impl Ports {
    pub fn new(count: usize) -> Ports {
        Ports {
            count,
            spans: Vec::with_capacity(8 * count),
        }
    }

    /// Takes the first of the ports to be free from a cycle on, and gives that cycle. Of
    /// several, it takes `favourite`, and else the lowest.
    #[inline(always)]
    pub fn book(
        &mut self,
        favourite: usize,
        others: PortSet,
        from: usize,
        work: Work,
    ) -> Option<usize> {
        let mut best = (self.first_free(favourite, from), favourite);
        let mut others = others.0 & !(1 << favourite);
        while best.0 > from && others != 0 {
            let other = others.trailing_zeros() as usize;
            let free = self.first_free(other, from);
            best = if free < best.0 { (free, other) } else { best };
            others &= others - 1;
        }
        let (cycle, port) = best;
        (cycle < LONGEST_RUN).then(|| {
            self.fill(port, cycle, work);
            cycle
        })
    }

    /// The cycles that the run keeps a record of.
    #[cfg(test)]
    pub fn recorded_cycles(&self) -> usize {
        self.spans.len() * SPAN
    }

    #[inline]
    fn first_free(&self, port: usize, mut from: usize) -> usize {
        while let Some(span) = self.spans.get(from / SPAN * self.count + port) {
            match span.open >> (from % SPAN) {
                0 => from = (from / SPAN + 1) * SPAN,
                open => return from + open.trailing_zeros() as usize,
            }
        }
        from
    }

    #[cold]
    fn extend_to(&mut self, cycle: usize) {
        self.spans.resize((cycle / SPAN + 1) * self.count, UNUSED);
    }

    #[inline]
    fn fill(&mut self, port: usize, mut cycle: usize, Work(mut left): Work) {
        while left > 0 {
            let place = cycle / SPAN * self.count + port;
            if place >= self.spans.len() {
                self.extend_to(cycle);
            }
            let span = &mut self.spans[place];
            let taken = &mut span.taken[cycle % SPAN];
            let share = left.min((SHARES - *taken).into());
            *taken += share as u8;
            span.open &= !(u64::from(*taken == SHARES) << (cycle % SPAN));
            left -= share;
            cycle += 1;
        }
    }
}
