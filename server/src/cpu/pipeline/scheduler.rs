//! A scheduler holds micro-ops from renaming until they start, and chooses their ports.

use std::array::from_fn;

use crate::cpu::PortSet;
use crate::cpu::rules::{Parameters, Steering};

/// `Steering::Slots` leaves out a port with this many more micro-ops than the least loaded one. It is 3
/// on Intel's cores with eight ports, and this fits timings of the wider ones.
const IMBALANCE: i16 = 5;
/// One choice by slot in this many is made at random. A run would otherwise settle in a lucky
/// pattern that a real core, whose counts are stale and whose state is disturbed, does not keep.
const STRAY_CHOICES: u64 = 24;
/// A scheduler's ports are numbered from 0 as its lanes. No core has more than this on one
/// scheduler, and micro-ops are steered to none beyond.
const LANES: usize = 8;
/// So that a count and a lane fit into one `i16`.
const HIGHEST_COUNT: i16 = 4000;
const MOST_ENTRIES: f64 = 2000.0;

/// A number for each lane. They fit one vector register, so comparing them takes no branches.
type Lanes = [i16; LANES];

/// The ports that a micro-op can take.
#[derive(Clone, Copy)]
pub(super) struct Choices {
    /// It is 0 for those lanes, and `i16::MAX` for the others.
    barred: Lanes,
    count: usize,
    first: Entry,
}

pub(super) struct Scheduler {
    ports: [u8; LANES],
    entries: i16,
    /// The most micro-ops that wait for one port.
    entries_per_port: i16,
    steering: Steering,
    /// The micro-ops in it, and those of them that came before this cycle.
    waiting: Lanes,
    earlier: Lanes,
    /// The micro-ops that came, in sixteenths. A quarter is forgotten in each cycle in which some come.
    recent: Lanes,
    /// By cycle, the micro-ops that give up their entries then.
    leaving: Vec<Lanes>,
    cycle: usize,
    /// The micro-ops that came in this cycle.
    arrivals: usize,
    last_turn: usize,
    random: u64,
}

/// An entry, and the port that its micro-op is meant for.
#[derive(Clone, Copy, Default)]
pub(super) struct Entry {
    pub port: u8,
    lane: u8,
}

impl Choices {
    /// `ports` are among those that the scheduler `serves`.
    pub fn new(ports: PortSet, serves: PortSet) -> Choices {
        let mut barred = [i16::MAX; LANES];
        let mut own = (serves.iter().enumerate()).filter(|&(_, port)| ports.contains(port));
        let (lane, port) = own.next().unwrap_or_default();
        let lane = lane.min(LANES - 1);
        barred[lane] = 0;
        own.take_while(|&(lane, _)| lane < LANES)
            .for_each(|(lane, _)| barred[lane] = 0);
        Choices {
            barred,
            count: barred.iter().filter(|&&it| it == 0).count(),
            first: Entry {
                port: port as u8,
                lane: lane as u8,
            },
        }
    }
}

impl Scheduler {
    /// `variant` chooses among its rules of steering.
    pub fn new((ports, entries): (PortSet, f64), core: &Parameters, variant: usize) -> Scheduler {
        let rules = core.steering.iter().find(|it| ports.is_within(it.0));
        let rule = rules.and_then(|(_, rules)| rules.get(variant).or(rules.last()));
        let queue = core.port_queues.iter().find(|it| ports.is_within(it.0));
        let count = |entries: f64| entries.clamp(1.0, MOST_ENTRIES) as i16;
        let mut numbers = ports.iter();
        Scheduler {
            ports: from_fn(|_| numbers.next().unwrap_or(0) as u8),
            entries: count(entries),
            entries_per_port: count(queue.map_or(MOST_ENTRIES, |it| it.1)),
            steering: rule.copied().unwrap_or(Steering::Ready),
            waiting: [0; LANES],
            earlier: [0; LANES],
            recent: [0; LANES],
            leaving: Vec::new(),
            cycle: 0,
            arrivals: 0,
            last_turn: 0,
            random: variant as u64,
        }
    }

    /// Whether a micro-op can take no other port than that of its entry.
    pub fn ties_to_port(&self) -> bool {
        self.steering != Steering::Ready
    }

    /// Takes a micro-op in the first cycle from `now` in which there is room, and gives that cycle.
    #[inline]
    pub fn enter(&mut self, choices: &Choices, now: usize) -> (usize, Entry) {
        self.advance(now);
        // This is Knuth's linear congruential generator, whose high bits are the good ones.
        self.random =
            (self.random.wrapping_mul(6364136223846793005)).wrapping_add(1442695040888963407);
        // An instruction with more micro-ops than there are entries goes in when all others have left.
        while self.waiting.iter().sum::<i16>() >= self.entries && self.await_a_leaver() {}
        let mut entry = self.choose(choices);
        while self.waiting[usize::from(entry.lane)] >= self.entries_per_port
            && self.await_a_leaver()
        {
            entry = self.choose(choices);
        }
        if choices.count > 1 {
            self.last_turn = entry.lane.into();
        }
        add(&mut self.waiting, entry, 1);
        add(&mut self.recent, entry, 16);
        self.arrivals += 1;
        (self.cycle, entry)
    }

    /// An entry is free again only when its micro-op's start is certain, a cycle after that.
    #[inline]
    pub fn start(&mut self, entry: Entry, cycle: usize) {
        let leaves = cycle + 2;
        if leaves >= self.leaving.len() {
            (self.leaving).resize((leaves + 1).next_multiple_of(256), [0; LANES]);
        }
        add(&mut self.leaving[leaves], entry, 1);
    }

    /// Goes on to the next cycle in which a micro-op leaves, if there is one.
    fn await_a_leaver(&mut self) -> bool {
        let mut later = self.leaving.iter().skip(self.cycle + 1);
        let distance = later.position(|&it| it != [0; LANES]);
        distance
            .inspect(|it| self.advance(self.cycle + 1 + it))
            .is_some()
    }

    #[inline]
    fn advance(&mut self, cycle: usize) {
        if cycle <= self.cycle {
            return;
        }
        for left in self.leaving.iter().take(cycle + 1).skip(self.cycle + 1) {
            self.waiting = from_fn(|lane| self.waiting[lane] - left[lane]);
        }
        self.recent = self.recent.map(|it| it - (it + 3) / 4);
        (self.cycle, self.arrivals, self.earlier) = (cycle, 0, self.waiting);
    }

    #[inline]
    fn choose(&self, choices: &Choices) -> Entry {
        let lane = match self.steering {
            _ if choices.count == 1 => return choices.first,
            Steering::Ready | Steering::Least => lane_of(least(ranks(self.waiting, choices))),
            Steering::Turns => self.choose_in_turn([0; LANES], choices),
            Steering::Recent => self.choose_in_turn(self.recent, choices),
            Steering::Slots if (self.random >> 48).is_multiple_of(STRAY_CHOICES) => {
                let mut lanes = (0..LANES).filter(|&lane| choices.barred[lane] == 0);
                let number = (self.random >> 32) as u16 as usize % choices.count;
                lanes.nth(number).unwrap_or_default()
            }
            Steering::Slots => self.choose_by_slot(choices),
        };
        Entry {
            port: self.ports[lane],
            lane: lane as u8,
        }
    }

    /// Of the lanes with room and with the least load, it gives the next after the last one chosen.
    fn choose_in_turn(&self, loads: Lanes, choices: &Choices) -> usize {
        let next = (self.last_turn + 1) % LANES;
        let rank = |lane: usize| {
            let is_full = self.waiting[lane] >= self.entries_per_port;
            let load = if is_full { HIGHEST_COUNT } else { loads[lane] };
            let turn = (lane as i16 - next as i16).rem_euclid(LANES as i16);
            (load * LANES as i16 + turn) | choices.barred[lane]
        };
        (next + least(from_fn(rank)) as usize) % LANES
    }

    /// The micro-ops of one cycle are renamed at once, so none sees the others' choices.
    fn choose_by_slot(&self, choices: &Choices) -> usize {
        let ranks = ranks(self.earlier, choices);
        let mut chosen = least(ranks);
        if self.arrivals > 0 {
            let too_busy = (chosen / LANES as i16 + IMBALANCE) * LANES as i16;
            let close: i16 = ranks.iter().map(|&it| i16::from(it < too_busy)).sum();
            for _ in 0..self.arrivals as u32 % close as u32 {
                chosen = least(ranks.map(|it| if it > chosen { it } else { i16::MAX }));
            }
        }
        lane_of(chosen)
    }
}

/// Orders the lanes that can be chosen by their loads. A tie goes to the higher port.
fn ranks(loads: Lanes, choices: &Choices) -> Lanes {
    from_fn(|lane| (loads[lane] * LANES as i16 + (LANES - 1 - lane) as i16) | choices.barred[lane])
}

fn lane_of(rank: i16) -> usize {
    LANES - 1 - rank as usize % LANES
}

fn least(lanes: Lanes) -> i16 {
    lanes.into_iter().fold(i16::MAX, i16::min)
}

/// It writes all lanes, as reading them right after a write to just one would stall the processor.
fn add(lanes: &mut Lanes, entry: Entry, amount: i16) {
    let share = |lane: usize| amount * i16::from(lane as i16 == i16::from(entry.lane));
    *lanes = from_fn(|lane| (lanes[lane] + share(lane)).min(HIGHEST_COUNT));
}
