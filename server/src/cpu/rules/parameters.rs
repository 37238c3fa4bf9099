//! What a model says of the core as a whole, in `set` lines. `docs/models.md` describes each.

use crate::cpu::timing::{count, cycles, keyed, list, optional_port_set, port_set, pressure};
use crate::cpu::{Cycles, PortSet};

/// Each rule of steering costs a run of the pipeline model.
const MOST_RUNS: usize = 4;

#[derive(Clone, Debug)]
pub(crate) struct Parameters {
    /// Slots renamed per cycle.
    pub issue_width: u32,
    /// An unlaminated instruction must be among this many first entries of its cycle.
    pub unlaminated_within: u32,
    /// The most of them in one cycle.
    pub unlaminated_per_cycle: u32,
    /// Slots fetched per cycle, where a taken branch ends the cycle's fetch; 0 if it never limits.
    pub fetch_width: u32,
    /// The bytes of a cache line, whose end ends the cycle's fetch too; 0 if it does not.
    pub fetch_line: u32,
    /// The cycles that a taken branch costs when the code before it took more than one cycle to fetch.
    pub fetch_restart: Cycles,
    /// The least time between taken branches.
    pub taken_branch: Cycles,
    /// Slots in flight; 0 or 1 for a core that issues in order.
    pub window: u32,
    /// Added to a load's latency when it needs more than the last store to its bytes holds.
    pub forwarding_stall: Cycles,
    /// The work of such a load, as several of them do not overlap.
    pub failed_forward: Vec<(PortSet, Cycles)>,
    /// What `reload=0` becomes when the store has run again since, and its register is forgotten.
    pub unrenamed_reload: Option<Cycles>,
    /// The further accesses that a load makes when it crosses a cache line.
    pub split_load: f64,
    /// The port that stands for the cache's taking one line a cycle from the store buffer.
    pub store_commit: Option<PortSet>,
    /// The ports of the micro-op that brings the stack pointer up to date.
    pub stack_sync: Option<PortSet>,
    /// The ports that each scheduler serves, and its entries.
    pub schedulers: Vec<(PortSet, f64)>,
    /// The schedulers of these ports hold at most this many micro-ops for any one of them.
    pub port_queues: Vec<(PortSet, f64)>,
    /// These ports start at most this many micro-ops a cycle that had to wait for an input.
    pub sustained: Vec<(PortSet, f64)>,
    /// How the schedulers of these ports choose among them. With several rules, each gets a run.
    pub steering: Vec<(PortSet, Vec<Steering>)>,
}

/// How a micro-op that has a choice gets its port.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Steering {
    /// When it is ready, it takes the first that is free. The other rules tie it to one at renaming.
    Ready,
    /// The one with the fewest micro-ops waiting.
    Least,
    /// The ports take turns.
    Turns,
    /// The one that was given the fewest in the last few cycles.
    Recent,
    /// The slots of a cycle take the least loaded ports in order, as on Intel's cores.
    Slots,
}

impl Steering {
    fn parse(name: &str) -> Result<Steering, String> {
        match name {
            "ready" => Ok(Steering::Ready),
            "least" => Ok(Steering::Least),
            "turns" => Ok(Steering::Turns),
            "recent" => Ok(Steering::Recent),
            "slots" => Ok(Steering::Slots),
            _ => Err(format!(
                "`{name}` is not `ready`, `least`, `turns`, `recent` or `slots`"
            )),
        }
    }
}

impl Default for Parameters {
    fn default() -> Parameters {
        Parameters {
            issue_width: 1,
            unlaminated_within: u32::MAX,
            unlaminated_per_cycle: u32::MAX,
            sustained: Vec::new(),
            fetch_width: 0,
            taken_branch: 1.0,
            window: 0,
            forwarding_stall: 0.0,
            failed_forward: Vec::new(),
            unrenamed_reload: None,
            fetch_line: 0,
            fetch_restart: 0.0,
            split_load: 0.0,
            store_commit: None,
            stack_sync: None,
            schedulers: Vec::new(),
            port_queues: Vec::new(),
            steering: Vec::new(),
        }
    }
}

impl Parameters {
    pub fn is_in_order(&self) -> bool {
        self.window <= 1
    }

    pub(super) fn set(&mut self, field: &str, ports: &[String]) -> Result<(), String> {
        match field.split_once('=').unwrap_or((field, "")) {
            ("issue-width", value) => self.issue_width = count(value)?.max(1),
            ("unlaminated-within", value) => self.unlaminated_within = count(value)?,
            ("unlaminated-per-cycle", value) => self.unlaminated_per_cycle = count(value)?,
            ("sustained", value) => self.sustained = pressure(value, ports)?,
            ("fetch-width", value) => self.fetch_width = count(value)?,
            ("taken-branch", value) => self.taken_branch = cycles(value)?,
            ("window", value) => self.window = count(value)?,
            ("forwarding-stall", value) => self.forwarding_stall = cycles(value)?,
            ("failed-forward", value) => self.failed_forward = pressure(value, ports)?,
            ("unrenamed-reload", value) => self.unrenamed_reload = Some(cycles(value)?),
            ("fetch-line", value) => self.fetch_line = count(value)?,
            ("fetch-restart", value) => self.fetch_restart = cycles(value)?,
            ("split-load", value) => self.split_load = cycles(value)?,
            ("store-commit", value) => self.store_commit = optional_port_set(value, ports)?,
            ("stack-sync", value) => self.stack_sync = optional_port_set(value, ports)?,
            ("schedulers", value) => self.schedulers = pressure(value, ports)?,
            ("port-queues", value) => self.port_queues = pressure(value, ports)?,
            ("steering", value) => {
                let rules =
                    |names: &str| names.splitn(MOST_RUNS, '/').map(Steering::parse).collect();
                self.steering = list(value, |entry| keyed(entry, |it| port_set(it, ports), rules))?;
            }
            (name, _) => {
                let known = "issue-width, fetch-width, taken-branch, window, forwarding-stall, \
                    failed-forward, unrenamed-reload, fetch-line, fetch-restart, split-load, \
                    store-commit, stack-sync, unlaminated-within, unlaminated-per-cycle, \
                    schedulers, port-queues, sustained, steering";
                return Err(format!("no parameter `{name}`; the parameters are {known}"));
            }
        }
        Ok(())
    }
}
