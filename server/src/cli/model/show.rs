//! `model show`: one instruction's figures on a core, and their sources.

use std::sync::Arc;

use anyhow::{Error, Result, anyhow};

use crate::analysis::wording::rounded;
use crate::asm::forms::Forms;
use crate::asm::instruction::{Access, Role};
use crate::asm::{self, Instruction, Isa, Syntax, Unknown};
use crate::cli::{Status, output};
use crate::cpu::{self, Core, Cycles, InstructionCost};
use crate::source::Table;

pub(super) fn run(text: &str, names: &[String]) -> Result<Status> {
    let mut cores: Vec<Arc<Core>> = names
        .iter()
        .map(|name| cpu::find(name).map_err(Error::msg))
        .collect::<Result<_>>()?;
    if cores.is_empty() {
        cores.push(cpu::default_for(isa_of(text)));
    }
    let mut status = Status::Done;
    let mut sections = Vec::new();
    for core in &cores {
        core.problems
            .iter()
            .for_each(|problem| output::log(format_args!("warning: {problem}")));
        let instruction = parse(text, core.isa)
            .map_err(|Unknown(why)| anyhow!("{why}{}", list_of_forms(text, core.isa)))?;
        let borrowed = core
            .borrowed_from
            .map(|lender| format!(" (borrowed from {lender})"));
        let body = describe(core, &instruction).unwrap_or_else(|Unknown(why)| {
            status = Status::ErrorFound;
            why + "\n"
        });
        sections.push(format!(
            "{} on {}{}\n\n{body}",
            text.trim(),
            core.name,
            borrowed.unwrap_or_default()
        ));
    }
    output::print(sections.join("\n"))?;
    Ok(status)
}

fn parse(text: &str, isa: Isa) -> Result<Instruction, Unknown> {
    let syntax = match isa {
        Isa::Aarch64 => Syntax::Aarch64,
        Isa::Amdgpu => Syntax::Amdgpu,
        Isa::X86 if text.contains(['%', '$']) => Syntax::Att,
        Isa::X86 => Syntax::Intel,
    };
    asm::parse(text.trim(), syntax)
}

/// Intel syntax takes `x0` for a symbol, so AArch64 is tried first.
fn isa_of(text: &str) -> Isa {
    let mnemonic = text
        .split_whitespace()
        .next()
        .unwrap_or_default()
        .to_lowercase();
    let has_operands = text.trim().contains(' ');
    let is_only_arm =
        asm::is_mnemonic(&mnemonic, Isa::Aarch64) && !asm::is_mnemonic(&mnemonic, Isa::X86);
    if is_only_arm || (has_operands && parse(text, Isa::Aarch64).is_ok()) {
        Isa::Aarch64
    } else {
        Isa::X86
    }
}

/// For a mnemonic that stands alone.
fn list_of_forms(text: &str, isa: Isa) -> String {
    let (forms, mnemonic) = (Forms::of(isa), text.trim().to_lowercase());
    let keys: String = forms
        .with_mnemonic(&mnemonic)
        .map(|form| format!("\n  {}", forms.row(form).key))
        .collect();
    if keys.is_empty() {
        keys
    } else {
        format!("\nWrite it with operands. Its forms are:{keys}")
    }
}

fn describe(core: &Core, instruction: &Instruction) -> Result<String, Unknown> {
    let cost = core.cost(instruction)?;
    let mut text = summary(core, &cost);
    if !cost.pair_latencies().is_empty() {
        text += &format!("\n{}", latency_table(&cost));
    }
    text += "\nSources, each over those before it:\n";
    for layer in core.layers(instruction)? {
        let place = layer
            .place
            .map(|place| format!("{place}: "))
            .unwrap_or_default();
        let source = if layer.source.is_empty() {
            "no source given"
        } else {
            layer.source
        };
        text += &format!("  {place}{source}\n      {}\n", layer.fields);
    }
    Ok(text)
}

fn summary(core: &Core, cost: &InstructionCost) -> String {
    let (mnemonic, operands, tags) = Forms::of(core.isa).row(cost.instruction.form).parts();
    let tags: String = tags
        .split_whitespace()
        .map(|tag| format!(" +{tag}"))
        .collect();
    let ports = cost
        .pressure
        .iter()
        .map(|&(ports, cycles)| format!("{} on {}", figure(Some(cycles)), core.port_names(ports)));
    let ports = match ports.collect::<Vec<_>>().join(", ") {
        _ if cost.throughput.is_none() => "?".into(),
        ports if ports.is_empty() => "none".into(),
        ports => ports,
    };
    let mut rows = vec![
        ("form", format!("{mnemonic} {operands}{tags}")),
        ("micro-ops", cost.micro_ops.to_string()),
        ("ports", ports),
        ("throughput", figure(cost.throughput)),
    ];
    let has_result = cost
        .instruction
        .writes
        .iter()
        .any(|write| write.role != Role::Address);
    rows.extend(has_result.then(|| ("latency", figure(cost.latency))));
    rows.extend(
        cost.remarks
            .iter()
            .map(|remark| ("note", remark.to_string())),
    );
    rows.iter()
        .map(|(name, value)| format!("{name:<12}{}\n", value.trim_end()))
        .collect()
}

fn latency_table(cost: &InstructionCost) -> Table {
    let name = |access: Access| format!("{} ({})", access.name, access.role);
    let mut table = Table::default();
    table.row(["from", "to", "cycles", "in a chain"]);
    for pair in cost.pair_latencies() {
        let chained = pair.chained.map(|cycles| figure(Some(cycles)));
        table.row([
            name(pair.input),
            name(pair.result),
            figure(Some(pair.cycles)),
            chained.unwrap_or_default(),
        ]);
    }
    table
}

fn figure(cycles: Option<Cycles>) -> String {
    cycles.map_or("?".into(), |cycles| rounded(cycles).to_string())
}
