//! How a core runs one instruction, and the `name=value` fields that say so. `docs/models.md`
//! describes each field.

use std::fmt;
use std::hash::BuildHasher;

use super::{Cycles, PortSet};
use crate::asm::instruction::Role;

pub(super) type Pressure = Vec<(PortSet, Cycles)>;

#[derive(Clone, Debug, Default)]
pub(super) struct Timing {
    /// Issue slots: micro-ops after micro-fusion.
    pub slots: u32,
    /// `None` is a placeholder, here and in `latency`.
    pub ports: Option<Pressure>,
    /// The ports that its loads and stores take.
    pub memory: Pressure,
    /// From the inputs, loaded data among them, to the results.
    pub latency: Option<Cycles>,
    results: Vec<(Role, Cycles)>,
    /// `None` where the result does not depend on the input.
    pairs: Vec<((Role, Role), Option<Cycles>)>,
    /// From the address to the loaded data.
    pub load: Cycles,
    /// From the data of an earlier store to the loaded data.
    pub reload: Option<Cycles>,
    late: Vec<Late>,
    /// Inputs that make the whole instruction slower, if one of the groups produced them.
    delays: Vec<Late>,
    pub group: Option<Name>,
    /// It needs none of its register operands.
    pub breaks: bool,
    /// It comes from microcode, and shares its cycles of issue with no other instruction.
    pub alone: bool,
    /// Two of its slots are one micro-fused pair until renaming splits them.
    pub unlaminated: bool,
    /// Written registers that it waits for as if it read them.
    pub waits: Vec<Role>,
    /// An input that only supplies the upper lanes, and is not waited for while those are known to be 0.
    pub merges: Option<Role>,
    pub leads: Option<Name>,
    pub follows: Vec<Name>,
    /// A chain of it can be split over several accumulators.
    pub associative: bool,
    pub estimate: bool,
    /// Its figures are those of its least work, such as a count of 0.
    pub is_least: bool,
    /// While it is in flight, the core's vector units are arranged for its width.
    pub wide: bool,
    /// In a loop with a `wide` instruction: ports that close to it, and any that open in their place.
    pub beside_wide: Option<(PortSet, PortSet)>,
    /// In such a loop, what its latencies grow by.
    pub wide_delay: Cycles,
}

/// An input that is needed only some cycles after the start, if one of `groups` (or any, when there
/// are none) produced it.
#[derive(Clone, Debug)]
struct Late {
    /// `None` is every operand.
    role: Option<Role>,
    cycles: Cycles,
    groups: Vec<Name>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Name(u64);

/// Less on a port is none; the bounds divide by the work.
const LEAST_WORK: Cycles = 1e-6;

const FIELDS: &str = "slots, ports, memory, latency, result, pair, load, reload, late, delays, group, \
    breaks, alone, unlaminated, waits, merges, leads, follows, associative, estimate, at-least, wide, \
    beside-wide, wide-delay";

impl Timing {
    /// Applies fields in order. `ports` are the core's.
    pub fn apply(&mut self, fields: &str, ports: &[String]) -> Result<(), String> {
        for field in fields.split_ascii_whitespace() {
            let (name, value) = field
                .split_once('=')
                .ok_or_else(|| format!("`{field}` is not `name=value`"))?;
            self.set(name, value, ports)
                .map_err(|error| format!("in `{field}`: {error}"))?;
        }
        Ok(())
    }

    fn set(&mut self, name: &str, value: &str, ports: &[String]) -> Result<(), String> {
        match name {
            "slots" => self.slots = count(value)?,
            "slots+" => self.slots = (self.slots + count(value)?).min(u16::MAX.into()),
            "ports" if value == "?" => self.ports = None,
            "ports" => self.ports = Some(pressure(value, ports)?),
            "ports+" => {
                let more = pressure(value, ports)?;
                self.ports
                    .iter_mut()
                    .for_each(|pressure| pressure.extend(&more));
            }
            "memory" => self.memory = pressure(value, ports)?,
            "memory+" => self.memory.extend(pressure(value, ports)?),
            "latency" => {
                let (all, others) = value.split_once(',').unwrap_or((value, "none"));
                self.latency = if all == "?" { None } else { Some(cycles(all)?) };
                self.results.retain(|&(role, _)| role == Role::Address);
                self.pairs.retain(|(_, cycles)| cycles.is_none());
                self.set("result", others, ports)?;
            }
            "latency+" => {
                let more = cycles(value)?;
                self.latency = self.latency.map(|latency| latency + more);
            }
            "result" => self
                .results
                .extend(list(value, |entry| keyed(entry, role, cycles))?),
            "pair" => self.pairs.extend(list(value, pair)?),
            "load" => self.load = cycles(value)?,
            "reload" => self.reload = Some(cycles(value)?),
            "late" => self.late = list(value, late)?,
            "delays" => self.delays = list(value, late)?,
            "merges" => self.merges = list(value, role)?.pop(),
            "at-least" => self.is_least = yes_or_no(value)?,
            "group" => self.group = names(value).pop(),
            "breaks" => self.breaks = yes_or_no(value)?,
            "alone" => self.alone = yes_or_no(value)?,
            "unlaminated" => self.unlaminated = yes_or_no(value)?,
            "waits" => self.waits = list(value, role)?,
            "leads" => self.leads = names(value).pop(),
            "follows" => self.follows = names(value),
            "associative" => self.associative = yes_or_no(value)?,
            "estimate" => self.estimate = yes_or_no(value)?,
            "wide" => self.wide = yes_or_no(value)?,
            "wide-delay" => self.wide_delay = cycles(value)?,
            "beside-wide" => self.beside_wide = list(value, |entry| detour(entry, ports))?.pop(),
            _ => return Err(format!("no such field; the fields are {FIELDS}")),
        }
        Ok(())
    }

    /// From the operation's start to a result. A placeholder counts as the least that is possible.
    pub fn result_latency(&self, result: Role) -> Cycles {
        let own = self
            .results
            .iter()
            .rfind(|(role, _)| *role == result)
            .map(|&(_, cycles)| cycles);
        own.or(self.latency.filter(|_| result != Role::Address))
            .unwrap_or(1.0)
    }

    /// From an input register to a result; `None` if the result does not wait for it.
    pub fn pair_latency(
        &self,
        input: Role,
        result: Role,
        producer: Option<&Timing>,
    ) -> Option<Cycles> {
        if let Some(&(_, cycles)) = self
            .pairs
            .iter()
            .rfind(|(pair, _)| *pair == (input, result))
        {
            return cycles;
        }
        let before = match (input, result) {
            (Role::Address, Role::Address) => 0.0,
            (_, Role::Address) => return None,
            (Role::Address, _) => self.load,
            _ => 0.0,
        };
        let late = Late::cycles(&self.late, input, producer);
        Some((before + self.result_latency(result) - late).max(0.0))
    }

    /// What all of its latencies grow by, when this produced the input.
    pub fn delay(&self, input: Role, producer: Option<&Timing>) -> Cycles {
        Late::cycles(&self.delays, input, producer)
    }

    /// It only gives a register another name.
    pub fn is_eliminated(&self) -> bool {
        self.latency == Some(0.0)
            && self.memory.is_empty()
            && self.ports.as_ref().is_some_and(Vec::is_empty)
    }

    /// Makes the latency from an input to a result this, if it is not yet.
    pub fn set_pair_latency(&mut self, input: Role, result: Role, cycles: Cycles) {
        if self.pair_latency(input, result, None) != Some(cycles) {
            self.pairs.retain(|(pair, _)| *pair != (input, result));
            self.pairs.push(((input, result), Some(cycles)));
        }
    }

    /// The fields that turn `base` into this timing, of those that can be measured.
    pub fn fields_over(&self, base: &Timing, ports: &[String]) -> String {
        let joined = |entries: Vec<String>| match entries.is_empty() {
            true => "none".into(),
            false => entries.join(","),
        };
        let mut fields = Vec::new();
        let mut add = |name, differs: bool, value: String| {
            fields.extend(differs.then(|| format!("{name}={value}")))
        };
        add("slots", self.slots != base.slots, self.slots.to_string());
        let operations = self.ports.as_ref().map(|it| pressure_text(it, ports));
        add(
            "ports",
            self.ports != base.ports,
            operations.unwrap_or("?".into()),
        );
        add(
            "memory",
            self.memory != base.memory,
            pressure_text(&self.memory, ports),
        );
        // A new latency drops the old exceptions, so they are written again.
        let has_new_latency = self.latency != base.latency;
        let results = self
            .results
            .iter()
            .filter(|(role, _)| *role != Role::Address);
        let latency = self.latency.map_or("?".into(), |it| it.to_string());
        let with_results = results.fold(latency, |text, (role, cycles)| {
            format!("{text},{role}:{cycles}")
        });
        add("latency", has_new_latency, with_results);
        let new_pairs = self
            .pairs
            .iter()
            .filter(|pair| has_new_latency || !base.pairs.contains(pair));
        let pairs = new_pairs.filter_map(|((input, result), cycles)| {
            Some(format!("{input}>{result}:{}", (*cycles)?))
        });
        let pairs: Vec<String> = pairs.collect();
        add("pair", !pairs.is_empty(), joined(pairs));
        add("load", self.load != base.load, self.load.to_string());
        add(
            "waits",
            self.waits != base.waits,
            joined(self.waits.iter().map(Role::to_string).collect()),
        );
        fields.join(" ")
    }

    pub fn is_guess(&self) -> bool {
        self.estimate || self.ports.is_none() || self.latency.is_none()
    }
}

impl Late {
    /// Those of the first entry that applies, or 0.
    fn cycles(entries: &[Late], input: Role, producer: Option<&Timing>) -> Cycles {
        let group = producer.and_then(|producer| producer.group);
        let applies = |late: &&Late| {
            (late.role).map_or(matches!(input, Role::Operand(_)), |role| role == input)
                && (late.groups.is_empty() || group.is_some_and(|it| late.groups.contains(&it)))
        };
        entries.iter().find(applies).map_or(0.0, |late| late.cycles)
    }
}

pub(super) fn list<T>(
    value: &str,
    entry: impl Fn(&str) -> Result<T, String>,
) -> Result<Vec<T>, String> {
    if value == "none" {
        Ok(Vec::new())
    } else {
        value.split(',').map(entry).collect()
    }
}

pub(super) fn keyed<K, V>(
    entry: &str,
    key: impl Fn(&str) -> Result<K, String>,
    value: impl Fn(&str) -> Result<V, String>,
) -> Result<(K, V), String> {
    let (left, right) = entry
        .split_once(':')
        .ok_or_else(|| format!("`{entry}` lacks `:cycles`"))?;
    Ok((key(left)?, value(right)?))
}

pub(super) fn pressure(value: &str, ports: &[String]) -> Result<Pressure, String> {
    let mut pressure = list(value, |entry| {
        let (names, time) = entry.split_once(':').unwrap_or((entry, "1"));
        Ok((port_set(names, ports)?, cycles(time)?))
    })?;
    pressure.retain(|&(_, cycles)| cycles >= LEAST_WORK);
    Ok(pressure)
}

/// As the value of a `ports` field.
pub(super) fn pressure_text(pressure: &Pressure, ports: &[String]) -> String {
    let entry = |&(set, cycles): &(PortSet, Cycles)| match set.names(ports) {
        names if cycles == 1.0 => names,
        names => format!("{names}:{cycles}"),
    };
    match pressure.is_empty() {
        true => "none".into(),
        false => Vec::from_iter(pressure.iter().map(entry)).join(","),
    }
}

pub(super) fn optional_port_set(names: &str, ports: &[String]) -> Result<Option<PortSet>, String> {
    (names != "none")
        .then(|| port_set(names, ports))
        .transpose()
}

pub(super) fn port_set(names: &str, ports: &[String]) -> Result<PortSet, String> {
    names.split('+').try_fold(PortSet(0), |set, name| {
        let port = ports
            .iter()
            .position(|port| port.eq_ignore_ascii_case(name));
        let port =
            port.ok_or_else(|| format!("no port `{name}`; the core has {}", ports.join(" ")))?;
        Ok(PortSet(set.0 | 1 << port))
    })
}

fn pair(entry: &str) -> Result<((Role, Role), Option<Cycles>), String> {
    let roles = |text: &str| {
        let (input, result) = text
            .split_once('>')
            .ok_or_else(|| format!("`{text}` is not `input>result`"))?;
        Ok((role(input)?, role(result)?))
    };
    keyed(entry, roles, |text| {
        if text == "none" {
            Ok(None)
        } else {
            cycles(text).map(Some)
        }
    })
}

fn detour(entry: &str, ports: &[String]) -> Result<(PortSet, PortSet), String> {
    let (closed, opened) = entry.split_once('>').unwrap_or((entry, "none"));
    let opened = optional_port_set(opened, ports)?.unwrap_or_default();
    Ok((port_set(closed, ports)?, opened))
}

fn late(entry: &str) -> Result<Late, String> {
    let (entry, groups) = entry.split_once('@').unwrap_or((entry, "none"));
    let signed = |text: &str| {
        text.strip_prefix('-')
            .map_or_else(|| cycles(text), |early| Ok(-cycles(early)?))
    };
    let operands = |text: &str| (text != "any").then(|| role(text)).transpose();
    let (role, cycles) = keyed(entry, operands, signed)?;
    Ok(Late {
        role,
        cycles,
        groups: names(groups),
    })
}

fn role(text: &str) -> Result<Role, String> {
    Ok(match text {
        "address" => Role::Address,
        "flags" => Role::Flags,
        "mask" => Role::Mask,
        _ => Role::Operand(text.parse().map_err(|_| {
            format!("`{text}` is not an operand's number, `address`, `flags` or `mask`")
        })?),
    })
}

/// As a model file names it.
impl fmt::Display for Role {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Role::Operand(place) => write!(formatter, "{place}"),
            Role::Address => formatter.write_str("address"),
            Role::Flags => formatter.write_str("flags"),
            Role::Mask => formatter.write_str("mask"),
        }
    }
}

fn names(value: &str) -> Vec<Name> {
    let names = value.split('+').filter(|&name| name != "none");
    names
        .map(|name| Name(rustc_hash::FxBuildHasher.hash_one(name)))
        .collect()
}

pub(super) fn cycles(text: &str) -> Result<Cycles, String> {
    let number = text
        .parse()
        .ok()
        .filter(|cycles| (0.0..=1e6).contains(cycles));
    number.ok_or_else(|| format!("`{text}` is not a number from 0 to 1000000"))
}

pub(super) fn count(text: &str) -> Result<u32, String> {
    text.parse::<u16>()
        .map(u32::from)
        .map_err(|_| format!("`{text}` is not a whole number from 0 to 65535"))
}

fn yes_or_no(text: &str) -> Result<bool, String> {
    match text {
        "yes" => Ok(true),
        "no" => Ok(false),
        _ => Err(format!("`{text}` is not `yes` or `no`")),
    }
}
