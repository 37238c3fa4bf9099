//! The hover on a line of instructions: its ports, what it expands to, and its part in its loop.

use super::lines::{self, LineContents};
use super::tables::{self, cut, header};
use crate::analysis::assembly::{CostedCode, LineCost};
use crate::analysis::wording::{self, counted, loops, names, numbers};
use crate::analysis::{Report, UnitKind};
use crate::cpu::{Bound, Cycles, InstructionCost};
use crate::ide::markdown::{self, escape};
use crate::source::Figure;

const MOST_INSTRUCTIONS: usize = 32;
const MOST_EXPANSIONS: usize = 16;

pub(super) fn markdown(report: &Report, line: &LineContents) -> Option<String> {
    let (code, indexes) = (report.written_code()?, line.first_expansion()?);
    let joint = LineCost::of(code, indexes);
    let mut parts = match *indexes {
        [index] => one_instruction(code, index, &joint),
        _ => several_instructions(code, indexes, &joint),
    };
    if !joint.is_all_unknown() {
        parts.extend(joint.doubts.iter().map(wording::doubt));
    }
    if line.expansions.len() > 1 {
        parts.extend(comparison(code, &line.expansions));
    }
    if line.loops.is_empty() {
        parts.extend(part_in_loop(report, indexes));
    }
    Some(parts.join("\n\n"))
}

fn one_instruction(code: &CostedCode, index: usize, joint: &LineCost) -> Vec<String> {
    let costed = &code.instructions[index].costed;
    let text = markdown::code(&names::instruction(
        &code.instructions[index],
        tables::HOVER_WIDTH,
    ));
    let title = format!("{text} on {}", code.core.name);
    let cost = match &costed.cost {
        Ok(cost) => cost,
        Err(unknown) => return vec![title, format!("No figures: {}.", escape(&unknown.0))],
    };
    let mut parts = vec![title, timing(joint, Some(cost))];
    parts.extend(ports(code, &joint.ports));
    let remarks = cost
        .remarks
        .iter()
        .map(|remark| format!("- {}", escape(remark)));
    if !cost.remarks.is_empty() {
        parts.push(remarks.collect::<Vec<_>>().join("\n"));
    }
    parts
}

fn several_instructions(code: &CostedCode, indexes: &[usize], joint: &LineCost) -> Vec<String> {
    let title = format!("{} instructions on {}", indexes.len(), code.core.name);
    let instructions = indexes.iter().map(|&index| {
        let alone = LineCost::of(code, &[index]);
        vec![
            tables::cell(&code.instructions[index]),
            alone.throughput.text(numbers::cycles),
            latency_text(&alone).unwrap_or_default(),
        ]
    });
    let mut rows = vec![header(&["", "cy", "lat"])];
    rows.extend(cut(instructions, MOST_INSTRUCTIONS));
    let mut parts = vec![title, timing(joint, None)];
    parts.extend(ports(code, &joint.ports));
    parts.push(markdown::table(&rows));
    parts
}

fn timing(joint: &LineCost, only: Option<&InstructionCost>) -> String {
    let mut timing = format!(
        "Throughput **{}** cycles",
        escape(&joint.throughput.text(numbers::cycles))
    );
    if let Some(latency) = latency_text(joint) {
        timing += &format!(", latency **{}**", escape(&latency));
    }
    if let Some(cost) = only {
        if cost.address_latency.is_some() {
            let latency = escape(
                &Figure {
                    value: cost.address_latency,
                    ..joint.latency
                }
                .text(numbers::latency),
            );
            timing += &format!(" ({latency} from the address)");
        }
        timing += &format!(", {}", counted(cost.micro_ops, "micro-op"));
    }
    timing + "."
}

fn ports(code: &CostedCode, ports: &[(usize, Cycles)]) -> Option<String> {
    let cell = |&(port, cycles): &(usize, Cycles)| {
        format!("{} {}", code.core.ports[port], numbers::cycles(cycles))
    };
    let cells = Vec::from_iter(ports.iter().map(cell)).join(", ");
    (!ports.is_empty()).then(|| format!("Cycles by port: {}.", escape(&cells)))
}

fn latency_text(cost: &LineCost) -> Option<String> {
    cost.has_result.then(|| cost.latency.text(numbers::latency))
}

fn comparison(code: &CostedCode, expansions: &[Vec<usize>]) -> [String; 2] {
    let compared = expansions.iter().map(|indexes| {
        let (joint, first) = (LineCost::of(code, indexes), &code.instructions[indexes[0]]);
        vec![
            first.range.start.line.to_string(),
            match indexes.len() {
                1 => tables::cell(first),
                several => format!("{several} instructions"),
            },
            joint.throughput.text(numbers::cycles),
            latency_text(&joint).unwrap_or_default(),
        ]
    });
    let mut rows = vec![header(&["from line", "", "cy", "lat"])];
    rows.extend(cut(compared, MOST_EXPANSIONS));
    let title = format!("This is the first of {} expansions:", expansions.len());
    [title, markdown::table(&rows)]
}

fn part_in_loop(report: &Report, indexes: &[usize]) -> Option<String> {
    let (found, place) = lines::enclosing(report, indexes[0])?;
    if found.kind == UnitKind::File {
        return None;
    }
    let title = loops::heading(found, markdown::code);
    let mut text = format!("{title}: {}.", escape(&loops::summary(found)));
    let steps = (found.body.iter().zip(&found.cost.steps).skip(place))
        .take_while(|(index, _)| indexes.binary_search(index).is_ok())
        .map(|(_, step)| step);
    if (place..place + steps.clone().count()).any(|it| found.is_on_limiting_chain(it)) {
        text.push_str(" This line is on the chain that limits it.");
    }
    if found.cost.steps[place].fused {
        text.push_str(" This branch fuses with the instruction before it.");
    }
    let busy: Cycles = steps.map(|step| step.on_busiest_ports).sum();
    if busy > 0.0 && found.cost.bottleneck == Bound::Ports {
        let busy = numbers::cycles(busy);
        text += &format!(" It puts {busy} cycles of work on the limiting ports.");
    }
    Some(text)
}
