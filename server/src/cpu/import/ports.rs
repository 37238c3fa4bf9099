//! uops.info's port usage, such as `1*p0156+2*p23`, in a core's own ports.

use crate::asm::{self, Syntax};
use crate::cpu::timing::{Pressure, pressure_text};
use crate::cpu::{Core, Cycles, PortSet};

pub(super) struct Ports<'a> {
    core: &'a Core,
    loads: u64,
    stores: u64,
}

impl<'a> Ports<'a> {
    pub fn new(core: &'a Core) -> Ports<'a> {
        let ports_of = |text| {
            let cost =
                asm::parse(text, Syntax::Intel).and_then(|instruction| core.cost(&instruction));
            cost.iter()
                .flat_map(|cost| &cost.timing.memory)
                .fold(0, |all, (ports, _)| all | ports.0)
        };
        Ports {
            core,
            loads: ports_of("mov rax, [rbx]"),
            stores: ports_of("mov [rbx], rax"),
        }
    }

    /// `None` if it is malformed, or names a port that the core's model lacks.
    pub fn parse(&self, usage: &str) -> Option<Pressure> {
        let entry = |entry: &str| {
            let (count, names) = entry.trim().split_once('*')?;
            let count = Cycles::from(count.parse::<u16>().ok()?);
            if let Some(ports) = self.by_work(names) {
                return Some((ports, count));
            }
            let (prefix, digits) = names.split_at(if names.starts_with("FP") {
                2
            } else {
                names.find(char::is_numeric)?
            });
            let ports = digits
                .chars()
                .try_fold(0, |all, digit| Some(all | self.port(prefix, digit)?))?;
            Some((PortSet(ports), count)).filter(|_| ports != 0)
        };
        usage.split('+').map(entry).collect()
    }

    /// Lion Cove's ports are named for their work. They are those of an instruction that does it, in the
    /// order of the model's list.
    fn by_work(&self, name: &str) -> Option<PortSet> {
        let (text, place) = match name {
            "ALU" => ("and eax, ebx", 0),
            "JMP" => ("jne target", 0),
            "MUL" => ("imul eax, ebx", 0),
            "SHIFT" => ("rorx eax, ebx, 2", 0),
            "SLOW" => ("popcnt eax, ebx", 0),
            "LD" => ("mov eax, [rbx]", 0),
            "STA" => ("mov [rbx], eax", 0),
            "STD" => ("mov [rbx], eax", 1),
            _ => return None,
        };
        let cost = self
            .core
            .cost(&asm::parse(text, Syntax::Intel).ok()?)
            .ok()?;
        Some(cost.pressure.get(place)?.0)
    }

    /// Ports 10 and 11 are `A` and `B`. Sources differ on which is which, but `A` is the one that loads.
    fn port(&self, prefix: &str, digit: char) -> Option<u64> {
        let named = |name: String| {
            Some(
                1u64 << self
                    .core
                    .ports
                    .iter()
                    .position(|port| port.eq_ignore_ascii_case(&name))?,
            )
        };
        match digit {
            'A' | 'B' => {
                let mut both = [10, 11]
                    .into_iter()
                    .filter_map(|number| named(format!("{prefix}{number}")));
                both.find(|port| (port & self.loads != 0) == (digit == 'A'))
            }
            _ => named(format!("{prefix}{digit}")),
        }
    }

    pub fn is_for_memory(&self, ports: PortSet) -> bool {
        ports.0 & !(self.loads | self.stores) == 0
    }

    pub fn is_divider(&self, ports: PortSet) -> bool {
        self.core.port_names(ports).contains("Div")
    }

    /// As the value of a `ports` field.
    pub fn text(&self, pressure: &Pressure) -> String {
        pressure_text(pressure, &self.core.ports)
    }
}
