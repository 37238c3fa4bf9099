//! The hover on a line of instructions: its ports, what it expands to, and its part in its loop.

use super::block::Block;
use super::figures::{self, cut, header};
use super::lines::{self, LineContents};
use super::loop_facts as facts;
use crate::analysis::assembly::{AssemblyReport, LoopKind};
use crate::cpu::{Bound, Cycles, InstructionCost};
use crate::ide::markdown::{self, escape};

const MOST_INSTRUCTIONS: usize = 32;
const MOST_EXPANSIONS: usize = 16;

pub(super) fn markdown(assembly: &AssemblyReport, line: &LineContents) -> Option<String> {
    let indexes = line.first_expansion()?;
    let block = Block::of(assembly, indexes);
    let mut parts = match *indexes {
        [index] => one_instruction(assembly, index, &block),
        _ => several_instructions(assembly, indexes, &block),
    };
    if !block.is_all_unknown() {
        parts.extend(caveats(assembly, indexes, &block));
    }
    if line.expansions.len() > 1 {
        parts.extend(comparison(assembly, &line.expansions));
    }
    if line.loops.is_empty() {
        parts.extend(part_in_loop(assembly, indexes));
    }
    Some(parts.join("\n\n"))
}

fn one_instruction(assembly: &AssemblyReport, index: usize, block: &Block) -> Vec<String> {
    let costed = &assembly.instructions[index].costed;
    let text = markdown::code(&figures::cell(&costed.text));
    let title = format!("{text} on {}", assembly.core.name);
    let cost = match &costed.cost {
        Ok(cost) => cost,
        Err(unknown) => return vec![title, format!("No figures: {}.", escape(&unknown.0))],
    };
    let mut parts = vec![title, timing(block, Some(cost))];
    parts.extend(ports(assembly, &block.ports));
    let remarks = cost
        .remarks
        .iter()
        .map(|remark| format!("- {}", escape(remark)));
    if !cost.remarks.is_empty() {
        parts.push(remarks.collect::<Vec<_>>().join("\n"));
    }
    parts
}

fn several_instructions(
    assembly: &AssemblyReport,
    indexes: &[usize],
    block: &Block,
) -> Vec<String> {
    let title = format!("{} instructions on {}", indexes.len(), assembly.core.name);
    let instructions = indexes.iter().map(|&index| {
        let alone = Block::of(assembly, &[index]);
        vec![
            alone.throughput_text(),
            alone.latency_text().unwrap_or_default(),
            figures::cell(&assembly.instructions[index].costed.text),
        ]
    });
    let mut rows = vec![header(&["cy", "lat"])];
    rows.extend(cut(instructions, MOST_INSTRUCTIONS));
    let mut parts = vec![title, timing(block, None)];
    parts.extend(ports(assembly, &block.ports));
    parts.push(markdown::table(&rows));
    parts
}

fn timing(block: &Block, only: Option<&InstructionCost>) -> String {
    let mut timing = format!("Throughput **{}** cycles", escape(&block.throughput_text()));
    if let Some(latency) = block.latency_text() {
        timing += &format!(", latency **{}**", escape(&latency));
    }
    if let Some(cost) = only {
        if cost.address_latency.is_some() {
            let latency = escape(&block.doubt.latency(cost.address_latency));
            timing += &format!(" ({latency} from the address)");
        }
        timing += &format!(", {}", figures::count(cost.micro_ops as usize, "micro-op"));
    }
    timing + "."
}

fn ports(assembly: &AssemblyReport, ports: &[(usize, Cycles)]) -> Option<String> {
    let mut rows = [header(&["port"]), header(&["cycles"])];
    for &(port, cycles) in ports {
        rows[0].push(assembly.core.ports[port].clone());
        rows[1].push(figures::cycles(cycles));
    }
    (!ports.is_empty()).then(|| markdown::table(&rows))
}

fn caveats(assembly: &AssemblyReport, indexes: &[usize], block: &Block) -> Vec<String> {
    let mut caveats = Vec::new();
    if block.unknown > 0 {
        let unknown = figures::count(block.unknown, "unknown instruction");
        caveats.push(format!("A lower bound: it leaves out {unknown}."));
    }
    if block.has_call {
        caveats.push("A lower bound: it leaves out what the call runs.".into());
    }
    caveats.extend(figures::borrowed_sentence(&assembly.core));
    let mut costs = indexes
        .iter()
        .flat_map(|&index| &assembly.instructions[index].costed.cost);
    if costs.any(|cost| cost.estimated) {
        caveats.push("An estimate: the model only guesses at these figures.".into());
    }
    caveats
}

fn comparison(assembly: &AssemblyReport, expansions: &[Vec<usize>]) -> [String; 2] {
    let compared = expansions.iter().map(|indexes| {
        let (block, first) = (
            Block::of(assembly, indexes),
            &assembly.instructions[indexes[0]],
        );
        vec![
            first.range.start.line.to_string(),
            block.throughput_text(),
            block.latency_text().unwrap_or_default(),
            match indexes.len() {
                1 => figures::cell(&first.costed.text),
                several => format!("{several} instructions"),
            },
        ]
    });
    let mut rows = vec![header(&["from line", "cy", "lat"])];
    rows.extend(cut(compared, MOST_EXPANSIONS));
    let title = format!("This is the first of {} expansions:", expansions.len());
    [title, markdown::table(&rows)]
}

fn part_in_loop(assembly: &AssemblyReport, indexes: &[usize]) -> Option<String> {
    let (found, place) = lines::enclosing(assembly, indexes[0])?;
    if found.kind == LoopKind::File {
        return None;
    }
    let title = facts::loop_title(assembly, found);
    let mut text = format!("{title}: {}.", facts::current_summary(assembly, found));
    let steps = (found.body.iter().zip(&found.cost.steps).skip(place))
        .take_while(|(index, _)| indexes.binary_search(index).is_ok())
        .map(|(_, step)| step);
    if steps.clone().any(|step| step.carried) {
        text.push_str(" This line is on its slowest carried chain.");
    }
    if found.cost.steps[place].fused {
        text.push_str(" This branch fuses with the instruction before it.");
    }
    let busy: Cycles = steps.map(|step| step.on_busiest_ports).sum();
    if busy > 0.0 && found.cost.bottleneck == Bound::Ports {
        let busy = figures::cycles(busy);
        text += &format!(" It puts {busy} cycles of work on the limiting ports.");
    }
    Some(escape(&text))
}
