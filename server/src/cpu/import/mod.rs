//! Turns uops.info's XML for one x86 core into a model file that lies over the built-in model.

mod figures;
mod ports;
mod sample;
mod xml;

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use super::rules::{HEADER, exact_pattern};
use super::timing::Timing;
use super::{Core, Known, host, known};
use crate::asm::Isa;
use crate::asm::forms::Forms;
use crate::asm::instruction::Traits;
use figures::{Figures, UnknownPort};
use ports::Ports;
use sample::Sample;
use xml::Element;

pub(crate) struct Import {
    pub core: &'static str,
    /// uops.info's name for it.
    pub architecture: String,
    /// The model file.
    pub text: String,
    /// Counts of forms.
    pub measured: usize,
    pub from_iaca: usize,
    /// Counts of entries, by the reason.
    pub skipped: BTreeMap<&'static str, usize>,
}

/// The rules for one form.
struct Rules {
    from_iaca: bool,
    peculiarities: usize,
    lines: String,
}

/// Without `cpu`, it is for the one core that the file has, else for this machine's.
pub(crate) fn read(path: &Path, cpu: Option<&str>, architecture: Option<&str>) -> Result<Import> {
    ensure!(path.metadata()?.is_file(), "it is not a regular file");
    convert(|| Ok(BufReader::new(File::open(path)?)), cpu, architecture)
}

/// The XML is read twice: for the names of its cores, and for the data of one.
pub(super) fn convert<Xml: BufRead>(
    open: impl Fn() -> Result<Xml>,
    cpu: Option<&str>,
    architecture: Option<&str>,
) -> Result<Import> {
    let names = Vec::from_iter(xml::architectures(open()?)?);
    let (known, architecture) = choose(&names, cpu, architecture)?;
    let core = Core::new(known, &[]);
    let ports = Ports::new(&core);
    let mut by_pattern: BTreeMap<String, Rules> = BTreeMap::new();
    let mut skipped = BTreeMap::new();
    xml::each_instruction(open()?, architecture, |entry| {
        let kept = rules(entry, &core, &ports)
            .and_then(|(pattern, rules)| keep_best(by_pattern.entry(pattern), rules));
        if let Err(reason) = kept {
            *skipped.entry(reason).or_default() += 1;
        }
    })?;

    let mut text = format!(
        "{HEADER}\n# Written by `kernel-lens model import`. Put changes in another file.\ncores {}\n",
        known.name
    );
    let mut section = |from_iaca, source| {
        let rules: Vec<&str> = by_pattern
            .values()
            .filter(|rules| rules.from_iaca == from_iaca)
            .map(|rules| &*rules.lines)
            .collect();
        if !rules.is_empty() {
            text += &format!(
                "\nsource {source} for {}\n{}",
                architecture.escape_debug(),
                rules.concat()
            );
        }
        rules.len()
    };
    let from_iaca = section(true, "IACA's figures, as uops.info gives them");
    let measured = section(false, "uops.info's measurements");
    Ok(Import {
        core: known.name,
        architecture: architecture.into(),
        text,
        measured,
        from_iaca,
        skipped,
    })
}

fn choose<'a>(
    names: &'a [String],
    cpu: Option<&str>,
    architecture: Option<&str>,
) -> Result<(&'static Known, &'a str)> {
    ensure!(
        !names.is_empty(),
        "it has no `architecture` element; it should be instructions.xml from uops.info, unpacked"
    );
    let listed = names.join(", ");
    let named = |wanted: &str| names.iter().find(|name| name.eq_ignore_ascii_case(wanted));
    let architecture = match architecture {
        Some(wanted) => Some(
            named(wanted)
                .with_context(|| format!("it has no architecture {wanted}, only {listed}"))?,
        ),
        None => None,
    };
    let index = match (
        cpu,
        architecture.or(names.first().filter(|_| names.len() == 1)),
    ) {
        (Some(name), _) if !name.eq_ignore_ascii_case("native") => {
            known::position(name).map_err(anyhow::Error::msg)?
        }
        (None, Some(name)) => known::position(name).ok().with_context(|| {
            format!("{name} is no core that has a model; name the nearest with --cpu")
        })?,
        _ => host::core()
            .map(|it| it.index)
            .with_context(|| format!("it has {listed}; choose one with --cpu"))?,
    };
    let known = &known()[index];
    ensure!(
        known.isa == Isa::X86,
        "uops.info has x86 cores only, and {} is not one; choose one with --cpu",
        known.name
    );
    let own = known.names().find_map(named);
    match architecture.or(cpu.and_then(named)).or(own) {
        Some(name) => Ok((known, name)),
        None => bail!(
            "it has no data for {}, only for {listed}; choose a core with --cpu, or the data for it \
             with --architecture",
            known.name
        ),
    }
}

/// The pattern for an entry, and its rules. The error is why it has none.
fn rules(entry: &Element, core: &Core, ports: &Ports) -> Result<(String, Rules), &'static str> {
    let data = entry
        .children("architecture")
        .next()
        .ok_or("no data for this core")?;
    let sample = Sample::new(entry).ok_or("no form matches its name and operands")?;
    let built_in = core
        .cost(&sample.instruction)
        .map_err(|_| "the built-in model says that the core lacks it")?;
    let pattern = pattern(&sample, entry);
    for data in data
        .children("measurement")
        .chain(data.children("IACA").rev())
    {
        let figures = Figures {
            data,
            sample: &sample,
            built_in: &built_in,
            ports,
        };
        let fields = |variant| {
            let fields = (figures.fields(variant))
                .map_err(|UnknownPort| "it names a port that the model lacks")?
                .join(" ");
            // An import is not checked when it is read.
            let checked = Timing::default().apply(&fields, &core.ports);
            checked.map(|()| fields).or(Err("a figure is out of range"))
        };
        let general = fields("")?;
        if general.is_empty() {
            continue;
        }
        // The core's idioms keep their built-in timing, unless the file has figures for them.
        let same = sample
            .with_same_registers
            .as_ref()
            .filter(|same| same.traits.contains(Traits::SAME));
        let is_idiom =
            same.is_some_and(|same| core.cost(same).is_ok_and(|cost| cost.timing.breaks));
        let variants = [
            (if is_idiom { " -same" } else { "" }, general),
            (" +indexed", fields("_indexed")?),
            (" +same", fields("_same_reg")?),
        ];
        let present = variants.iter().filter(|(_, fields)| !fields.is_empty());
        let lines = present
            .map(|(tag, fields)| format!("{pattern}{tag} : {fields}\n"))
            .collect();
        return Ok((
            pattern,
            Rules {
                from_iaca: data.name == "IACA",
                peculiarities: sample.peculiarities,
                lines,
            },
        ));
    }
    Err("no ports, micro-ops or latency")
}

/// Matches the sample's form and no other, and only with the traits that uops.info lists apart.
fn pattern(sample: &Sample, entry: &Element) -> String {
    let instruction = &sample.instruction;
    let operands = Forms::of(Isa::X86).row(instruction.form).parts().1;
    let mut listed_apart = Traits::empty();
    listed_apart.set(
        Traits::LOCKED,
        instruction
            .memory
            .iter()
            .any(|memory| memory.loads && memory.stores),
    );
    listed_apart.set(
        Traits::REPEATED,
        operands.is_empty() && !instruction.memory.is_empty(),
    );
    listed_apart.set(
        Traits::HIGH,
        operands.split(',').any(|operand| operand == "r8"),
    );
    listed_apart.set(
        Traits::BASED | Traits::INDEXED | Traits::SCALED | Traits::DISPLACED | Traits::RELATIVE,
        entry.get("agen").is_some(),
    );
    exact_pattern(instruction, listed_apart)
}

/// Encodings and special values of one form are entries of their own. The error counts the loser.
fn keep_best(place: Entry<String, Rules>, rules: Rules) -> Result<(), &'static str> {
    let rank = |rules: &Rules| (rules.from_iaca, rules.peculiarities);
    match place {
        Entry::Vacant(place) => {
            place.insert(rules);
            Ok(())
        }
        Entry::Occupied(mut place) => {
            if rank(&rules) < rank(place.get()) {
                place.insert(rules);
            }
            Err("another entry has the same form")
        }
    }
}
