//! An entry of uops.info as an instruction of ours. It is written out in Intel syntax and read back,
//! so that the x86 adapter alone knows which form a spelling has.

use super::xml::Element;
use crate::asm::instruction::Role;
use crate::asm::{self, Instruction, Syntax};

const BASE: &str = "r8";
const INDEX: &str = "r9";

pub(super) struct Sample {
    pub instruction: Instruction,
    /// The same with one register for all operands, if it has several.
    pub with_same_registers: Option<Instruction>,
    /// By uops.info's numbers.
    roles: Vec<(String, Role)>,
    /// Fixed operands and encoding prefixes. Of the entries for one form, the plainest is taken.
    pub peculiarities: usize,
}

impl Sample {
    pub fn new(entry: &Element) -> Option<Sample> {
        let (prefixes, mnemonic) = entry
            .get("asm")?
            .rsplit_once(' ')
            .unwrap_or(("", entry.get("asm")?));
        let prefixes = prefixes.to_lowercase();
        let (kept, dropped): (Vec<&str>, Vec<&str>) =
            prefixes.split_whitespace().partition(|prefix| {
                matches!(*prefix, "lock" | "{evex}" | "{vex}") || prefix.starts_with("rep")
            });
        let name = format!("{} {mnemonic}", kept.join(" "));
        let parse = |operands: &[(&Element, String)]| {
            asm::parse(&text(&name, entry, operands), Syntax::Intel).ok()
        };
        let spelled = [true, false].map(|sized| operands(entry, sized, true));
        let (instruction, named) = spelled
            .iter()
            .find_map(|named| Some((parse(named)?, named)))?;
        let roles = named.iter().filter_map(|(operand, name)| {
            Some((
                operand.get("idx")?.to_owned(),
                role(operand, name, &instruction)?,
            ))
        });
        let is_fixed = |operand: &&Element| !operand.text.is_empty() && !operand.text.contains(',');
        Some(Sample {
            roles: roles.collect(),
            with_same_registers: parse(&operands(entry, true, false))
                .filter(|same| same.form == instruction.form),
            peculiarities: dropped.len() + entry.children("operand").filter(is_fixed).count(),
            instruction,
        })
    }

    pub fn role(&self, number: &str) -> Option<Role> {
        self.roles
            .iter()
            .find(|(known, _)| known == number)
            .map(|&(_, role)| role)
    }
}

fn is_written_out(operand: &Element) -> bool {
    !operand.is("suppressed") && operand.get("type") != Some("flags")
}

/// Each operand with its text.
fn operands(entry: &Element, sized: bool, distinct: bool) -> Vec<(&Element, String)> {
    // Such as `VADDPD (YMM, YMM, M256)`.
    let kinds = entry
        .get("string")
        .and_then(|string| string.split_once('('))
        .map_or("", |(_, kinds)| kinds);
    let mut kinds = kinds.trim_end_matches(')').split(',').map(str::trim);
    let spell = |(place, operand)| {
        let kind = if is_written_out(operand) {
            kinds.next()
        } else {
            None
        };
        let text = match Element::get(operand, "type") {
            Some("reg") => register(
                operand,
                kind.unwrap_or_default(),
                if distinct { place } else { 0 },
            ),
            Some("mem") => memory(operand, sized),
            Some("agen") => computed_address(entry.get("agen").unwrap_or("B")),
            Some("relbr") => "target".into(),
            _ if operand.text.is_empty() => "2".into(),
            _ => operand.text.clone(),
        };
        (operand, text.to_lowercase())
    };
    entry.children("operand").enumerate().map(spell).collect()
}

fn text(name: &str, entry: &Element, operands: &[(&Element, String)]) -> String {
    let mut texts: Vec<String> = Vec::new();
    for (operand, text) in operands
        .iter()
        .filter(|(operand, _)| is_written_out(operand))
    {
        let is_mask = operand.is("opmask")
            || (entry.is("mask")
                && texts.len() == 1
                && text.starts_with('k')
                && !texts[0].contains('{'));
        match texts.last_mut().filter(|_| is_mask) {
            Some(destination) => {
                *destination +=
                    &format!("{{{text}}}{}", if entry.is("zeroing") { "{z}" } else { "" })
            }
            None => texts.push(text.clone()),
        }
    }
    format!("{name} {}", texts.join(", ")).trim().to_owned()
}

/// Counted down from the last register of its class, clear of those that instructions imply.
fn register(operand: &Element, kind: &str, place: usize) -> String {
    if !operand.text.is_empty() {
        let choices: Vec<&str> = operand.text.split(',').take(16).collect();
        return choices[choices.len() - 1 - place % choices.len()]
            .trim()
            .to_owned();
    }
    let (high, low) = (15 - place % 6, 7 - place % 6);
    match (kind, operand.get("width").unwrap_or_default()) {
        ("K" | "MM", _) => format!("{kind}{low}"),
        ("XMM" | "YMM" | "ZMM", _) => format!("{kind}{high}"),
        ("AL" | "AX" | "EAX" | "RAX" | "CL" | "DX", _) => kind.into(),
        ("R8" | "R8l", _) | ("", "8") => format!("r{high}b"),
        ("R16", _) | ("", "16") => format!("r{high}w"),
        ("R32", _) | ("", "32") => format!("r{high}d"),
        ("R64", _) | ("", "64") => format!("r{high}"),
        ("", "128") => format!("xmm{high}"),
        ("", "256") => format!("ymm{high}"),
        ("", "512") => format!("zmm{high}"),
        _ => kind.into(),
    }
}

fn memory(operand: &Element, sized: bool) -> String {
    let size = match operand.get("width").filter(|_| sized) {
        Some("8") => "byte ptr ",
        Some("16") => "word ptr ",
        Some("32") => "dword ptr ",
        Some("64") => "qword ptr ",
        Some("80") => "tbyte ptr ",
        Some("128") => "xmmword ptr ",
        Some("256") => "ymmword ptr ",
        Some("512") => "zmmword ptr ",
        _ => "",
    };
    let index = operand
        .get("VSIB")
        .filter(|class| *class != "0")
        .map(|class| format!("+{class}1"));
    // The entry's `bcast` is XED's name for the kind of broadcast, and not a count.
    let broadcast = operand.get("memory-suffix");
    format!(
        "{size}[{BASE}{}]{}",
        index.unwrap_or_default(),
        broadcast.unwrap_or_default()
    )
}

/// `lea`'s address, from its parts: `B_IS_D8` is a base, a scaled index and a displacement.
fn computed_address(parts: &str) -> String {
    let part = |part| match part {
        "B" => BASE.to_owned(),
        "R" => "rip".into(),
        "I" => format!("{INDEX}*1"),
        "IS" => format!("{INDEX}*2"),
        _ => "8".into(),
    };
    format!(
        "[{}]",
        parts.split('_').map(part).collect::<Vec<_>>().join("+")
    )
}

fn role(operand: &Element, text: &str, instruction: &Instruction) -> Option<Role> {
    let bare = |name: &str| name.replace(['(', ')'], "");
    let access = match operand.get("type")? {
        "flags" => return Some(Role::Flags),
        "mem" => return Some(Role::Address),
        "agen" => instruction.reads.first(),
        _ => instruction
            .writes
            .iter()
            .chain(&instruction.reads)
            .find(|access| bare(access.name) == bare(text)),
    };
    access.map(|access| access.role)
}
