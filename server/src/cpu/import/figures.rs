//! One entry's figures as the fields of a rule.

use super::ports::Ports;
use super::sample::Sample;
use super::xml::Element;
use crate::asm::instruction::Role;
use crate::cpu::timing::{Pressure, Timing};
use crate::cpu::{Cycles, InstructionCost, PortSet};

/// A measured throughput counts as slower than its ports allow only past this factor.
const NOISE: f64 = 1.25;

pub(super) struct Figures<'a> {
    /// A `measurement` or an `IACA` element.
    pub data: &'a Element,
    pub sample: &'a Sample,
    pub built_in: &'a InstructionCost,
    pub ports: &'a Ports<'a>,
}

/// It names a port that the core's model lacks.
pub(super) struct UnknownPort;

impl<'a> Figures<'a> {
    /// `variant` is a suffix of the attributes: nothing, `_indexed` or `_same_reg`.
    pub fn fields(&self, variant: &str) -> Result<Vec<String>, UnknownPort> {
        let mut fields = Vec::new();
        fields.extend(self.slots(variant).map(|slots| format!("slots={slots}")));
        if let Some(usage) = self
            .data
            .get(&format!("ports{variant}"))
            .filter(|usage| !usage.is_empty())
        {
            fields.extend(self.port_fields(self.ports.parse(usage).ok_or(UnknownPort)?, variant));
        } else if self.data.number(&format!("uops{variant}")) == Some(0.0) {
            fields.push("ports=none".into());
        }
        match variant {
            "" => fields.extend(self.latency_fields()),
            "_same_reg" => fields.extend(self.same_register_latency()),
            _ => {}
        }
        Ok(fields)
    }

    fn accesses_memory(&self) -> bool {
        !self.sample.instruction.memory.is_empty()
    }

    /// `uops` counts a load or a store apart from the operation that shares its slot.
    fn slots(&self, variant: &str) -> Option<f64> {
        let unfused = self
            .data
            .number(&format!("uops{variant}"))
            .filter(|_| !self.accesses_memory());
        let slots = self
            .data
            .number(&format!("uops_retire_slots{variant}"))
            .or(unfused)?;
        Some(slots.round().max(1.0))
    }

    fn port_fields(&self, usage: Pressure, variant: &str) -> Vec<String> {
        let is_for_memory =
            |&(ports, _): &(_, _)| self.accesses_memory() && self.ports.is_for_memory(ports);
        let (memory, mut execution): (Pressure, Pressure) =
            usage.into_iter().partition(is_for_memory);
        let built_in = self.built_in.timing.ports.iter().flatten();
        match built_in
            .copied()
            .find(|&(ports, _)| self.ports.is_divider(ports))
        {
            Some((divider, cycles)) => execution.push((
                divider,
                self.data
                    .number("div_cycles")
                    .or(self.throughput(variant))
                    .unwrap_or(cycles),
            )),
            None => self.stretch_to_throughput(&mut execution, variant),
        }
        let mut fields = vec![format!("ports={}", self.ports.text(&execution))];
        // For AMD's cores only the vector pipes are known.
        if !memory.is_empty() {
            fields.push(format!("memory={}", self.ports.text(&memory)));
        }
        fields
    }

    fn throughput(&self, variant: &str) -> Option<Cycles> {
        let figures = ["TP_unrolled", "TP_loop", "TP"]
            .map(|name| self.data.number(&format!("{name}{variant}")));
        figures.into_iter().flatten().reduce(f64::min)
    }

    /// A unit that is not pipelined is busy for longer than its micro-op holds the port. Where the
    /// built-in model knows of one, the measured throughput says for how long.
    fn stretch_to_throughput(&self, execution: &mut Pressure, variant: &str) {
        let measured = self.throughput(variant);
        let per_port = |&(ports, cycles): &(PortSet, Cycles)| cycles / f64::from(ports.len());
        let busiest = execution
            .iter_mut()
            .max_by(|a, b| per_port(a).total_cmp(&per_port(b)));
        let (Some(measured), Some(busiest)) = (measured, busiest) else {
            return;
        };
        let is_held = self
            .built_in
            .timing
            .ports
            .iter()
            .flatten()
            .any(|held| per_port(held) > 1.0);
        if (is_held || self.data.number("div_cycles").is_some())
            && measured > NOISE * per_port(busiest)
        {
            busiest.1 = measured * f64::from(busiest.0.len());
        }
    }

    fn latency_fields(&self) -> Vec<String> {
        let pairs: Vec<_> = self
            .data
            .children("latency")
            .filter_map(|latency| self.pair(latency))
            .collect();
        let longest = |from_address: bool| {
            let alike = pairs
                .iter()
                .filter(|((input, _), _)| (*input == Role::Address) == from_address);
            alike.map(|&(_, cycles)| cycles).reduce(f64::max)
        };
        // IACA has one figure, which includes any load.
        let overall = self
            .data
            .number("latency")
            .filter(|_| !self.accesses_memory());
        let operation = longest(false).or(overall);
        let mut fields =
            Vec::from_iter(operation.map(|cycles| format!("latency={cycles} late=none")));
        if let Some(total) = longest(true).filter(|_| self.accesses_memory()) {
            let operation = operation
                .or(self.built_in.timing.latency)
                .unwrap_or(0.0)
                .min(total);
            if fields.is_empty() {
                fields.push(format!("latency={operation}"));
            }
            fields.push(format!("load={}", total - operation));
        }
        fields.extend(self.exceptions(&pairs, &fields));
        if !pairs.is_empty() {
            let varies = self
                .data
                .children("latency")
                .any(|latency| latency.get("max_cycles").is_some());
            fields.push(format!("estimate={}", if varies { "yes" } else { "no" }));
        }
        fields
    }

    /// A `pair` field for the latencies that do not follow from the other fields.
    fn exceptions(&self, pairs: &[((Role, Role), Cycles)], fields: &[String]) -> Option<String> {
        let mut timing = Timing::clone(&self.built_in.timing);
        timing.apply(&fields.join(" "), &[]).ok()?;
        let exceptions: Vec<String> = pairs
            .iter()
            .filter(|&&((input, result), cycles)| {
                timing.pair_latency(input, result, None) != Some(cycles)
            })
            .map(|((input, result), cycles)| format!("{input}>{result}:{cycles}"))
            .collect();
        (!exceptions.is_empty()).then(|| format!("pair={}", exceptions.join(",")))
    }

    /// Stored data and latencies through memory keep the built-in figures: what uops.info measures
    /// there includes the store that it needs for a chain.
    fn pair(&self, latency: &Element) -> Option<((Role, Role), Cycles)> {
        let input = self.sample.role(latency.get("start_op")?)?;
        let result = self
            .sample
            .role(latency.get("target_op")?)
            .filter(|role| *role != Role::Address)?;
        let names = match input {
            Role::Address if self.accesses_memory() => {
                ["cycles_addr", "max_cycles_addr"].as_slice()
            }
            // What is left of an address is that of `lea`.
            _ => &[
                "cycles",
                "max_cycles",
                "cycles_addr",
                "cycles_addr_index",
                "cycles_base",
                "cycles_index",
            ],
        };
        let (name, cycles) = names
            .iter()
            .find_map(|name| Some((name, latency.number(name)?)))?;
        let known = self
            .built_in
            .timing
            .latency
            .and(self.built_in.timing.pair_latency(input, result, None));
        let bound = known.filter(|_| latency.is(&format!("{name}_is_upper_bound")));
        Some((
            (input, result),
            bound.map_or(cycles, |known| known.min(cycles)),
        ))
    }

    /// No time from a register to itself means that the core does not wait for it.
    fn same_register_latency(&self) -> Option<String> {
        let cycles = self
            .data
            .children("latency")
            .filter_map(|latency| latency.number("cycles_same_reg"));
        (cycles.reduce(f64::max)? == 0.0).then(|| "breaks=yes latency=0".into())
    }
}
