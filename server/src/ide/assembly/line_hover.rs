//! The hover on a line of instructions: its ports, what it expands to, and its part in its loop.

use super::lines::{self, LineContents};
use super::tables::{self, cut, header};
use crate::analysis::assembly::{CostedCode, LineCost};
use crate::analysis::wording::{self, counted, loops, numbers};
use crate::analysis::{Report, UnitKind};
use crate::cpu::{Bound, Cycles, InstructionCost};
use crate::ide::markdown::{self, escape};
use crate::source::{Doubt, Figure};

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
        parts.extend(joint.doubts.iter().map(doubt));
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
    let text = markdown::code(&tables::cell(&costed.text));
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
            alone.throughput.text(numbers::cycles),
            latency_text(&alone).unwrap_or_default(),
            tables::cell(&code.instructions[index].costed.text),
        ]
    });
    let mut rows = vec![header(&["cy", "lat"])];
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
    let mut rows = [header(&["port"]), header(&["cycles"])];
    for &(port, cycles) in ports {
        rows[0].push(code.core.ports[port].clone());
        rows[1].push(numbers::cycles(cycles));
    }
    (!ports.is_empty()).then(|| markdown::table(&rows))
}

fn latency_text(cost: &LineCost) -> Option<String> {
    cost.has_result.then(|| cost.latency.text(numbers::latency))
}

fn doubt(doubt: &Doubt) -> String {
    match doubt {
        Doubt::Call => "A lower bound: it leaves out what the call runs.".into(),
        Doubt::GuessedTiming => "An estimate: the model only guesses at these figures.".into(),
        _ => wording::doubt(doubt),
    }
}

fn comparison(code: &CostedCode, expansions: &[Vec<usize>]) -> [String; 2] {
    let compared = expansions.iter().map(|indexes| {
        let (joint, first) = (LineCost::of(code, indexes), &code.instructions[indexes[0]]);
        vec![
            first.range.start.line.to_string(),
            joint.throughput.text(numbers::cycles),
            latency_text(&joint).unwrap_or_default(),
            match indexes.len() {
                1 => tables::cell(&first.costed.text),
                several => format!("{several} instructions"),
            },
        ]
    });
    let mut rows = vec![header(&["from line", "cy", "lat"])];
    rows.extend(cut(compared, MOST_EXPANSIONS));
    let title = format!("This is the first of {} expansions:", expansions.len());
    [title, markdown::table(&rows)]
}

fn part_in_loop(report: &Report, indexes: &[usize]) -> Option<String> {
    let (found, place) = lines::enclosing(report, indexes[0])?;
    if found.kind == UnitKind::File {
        return None;
    }
    let title = loops::heading(found);
    let mut text = format!("{title}: {}.", loops::summary(found));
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
        let busy = numbers::cycles(busy);
        text += &format!(" It puts {busy} cycles of work on the limiting ports.");
    }
    Some(escape(&text))
}
