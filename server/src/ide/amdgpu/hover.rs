//! The hover on a loop of GPU code, and on a line of its assembly.

use super::loops::loops_at;
use crate::analysis::amdgpu::{GpuCode, LineFigures};
use crate::analysis::wording::{self, amdgpu, counted, numbers};
use crate::analysis::{GpuLoop, Report};
use crate::asm::program::StatementId;
use crate::gpu::timing::Work;
use crate::ide::Hover;
use crate::ide::markdown::{block, code, escape, prose, table};
use crate::source::{Line, Text};

const MOST_LOOPS: usize = 4;
const MOST_ACCESSES: usize = 16;

/// Puts the loops at a line before another hover, and the line's instructions after it.
pub(in crate::ide) fn with_hover(
    other: Option<Hover>,
    report: &Report,
    text: &Text,
    line: Line,
) -> Option<Hover> {
    let loops = loops_at(report, line);
    let of_loops = loops.iter().take(MOST_LOOPS).enumerate();
    let mut parts = Vec::from_iter(of_loops.map(|(index, &it)| loop_section(it, index == 0)));
    let range = other
        .as_ref()
        .map_or_else(|| text.trimmed_range(line), |it| it.range);
    parts.extend(other.map(|it| it.markdown));
    parts.extend(
        report
            .gpu_code()
            .and_then(|code| line_section(report, code, line)),
    );
    (!parts.is_empty()).then(|| Hover {
        range,
        markdown: parts.join("\n\n---\n\n"),
    })
}

fn loop_section(found: GpuLoop, states_assumptions: bool) -> String {
    let mut parts = vec![format!(
        "**{} cycles per wave** for a pass of the {} on {}, of {}.",
        escape(&found.cycles().text(amdgpu::cycles)),
        amdgpu::title(found, code),
        escape(&found.target),
        counted(found.body.len(), "instruction"),
    )];
    parts.extend(amdgpu::verdict(found).as_deref().map(prose));
    parts.extend(work_table(&found.pass.work));
    parts.extend(
        found
            .freshness
            .is_stale()
            .then(|| "*Stale: the figures are for an older text.*".into()),
    );
    parts.extend(
        found
            .doubts
            .iter()
            .map(|doubt| prose(&wording::doubt(doubt))),
    );
    if states_assumptions {
        parts.push(prose(&amdgpu::assumptions(found).join(" ")));
    }
    parts.join("\n\n")
}

fn work_table(work: &Work) -> Option<String> {
    let ranked = Some(work.ranked()).filter(|it| !it.is_empty())?;
    let names = ranked
        .iter()
        .map(|&(unit, _)| amdgpu::resource(unit).to_owned());
    let cycles = ranked.iter().map(|(_, cycles)| cycles.to_string());
    Some(table(&[
        ["unit".to_owned()].into_iter().chain(names).collect(),
        ["cycles".to_owned()].into_iter().chain(cycles).collect(),
    ]))
}

fn line_section(report: &Report, gpu_code: &GpuCode, line: Line) -> Option<String> {
    let statements = gpu_code.by_line(&(line..=line)).remove(&line)?;
    let figures = gpu_code.figures(&statements);
    let subject = match statements[..] {
        [only] => code(gpu_code.program().statement_text(only)),
        _ => format!("**{}**", counted(statements.len(), "instruction")),
    };
    let target = escape(report.targets.first()?);
    let mut parts = vec![format!(
        "{subject} on {target}, in waves of {}.",
        gpu_code.chip.wave_size
    )];
    parts.push(timing(&figures));
    parts.extend(work_table(&figures.work));
    parts.extend(awaited(gpu_code, &figures));
    parts.push(format!(
        "Live here: {}.{}",
        amdgpu::live(figures.live),
        peak(gpu_code, statements[0])
    ));
    Some(parts.join("\n\n"))
}

fn timing(figures: &LineFigures) -> String {
    if figures.unknown == figures.instructions {
        return "It is not known, so it has no cost.".into();
    }
    let latency = figures.only.map(|cost| cost.latency).filter(|&it| it > 0);
    let latency = latency.map(|it| format!(", and its result is ready after {it}"));
    let unknown = (figures.unknown > 0).then(|| {
        format!(
            " That leaves out {}.",
            counted(figures.unknown, "unknown instruction")
        )
    });
    format!(
        "It takes the wave {} to issue{}.{}",
        counted(figures.issue, "cycle"),
        latency.unwrap_or_default(),
        unknown.unwrap_or_default()
    )
}

fn awaited(gpu_code: &GpuCode, figures: &LineFigures) -> Option<String> {
    let lines = Some(gpu_code.awaited_lines(figures)).filter(|it| !it.is_empty())?;
    let row = |&id: &StatementId| {
        format!(
            "{}: {}",
            gpu_code.line_of(id),
            gpu_code.program().statement_text(id)
        )
    };
    let mut rows = Vec::from_iter(figures.awaited.iter().take(MOST_ACCESSES).map(row));
    let rest = figures.awaited.len() - rows.len();
    rows.extend((rest > 0).then(|| format!("; and {rest} more")));
    Some(format!(
        "It waits for {}:\n\n{}",
        numbers::line_list(lines),
        block("asm", &rows.join("\n"))
    ))
}

/// A sentence on where the function around a statement has the most vector registers live.
fn peak(gpu_code: &GpuCode, statement: StatementId) -> String {
    let program = gpu_code.program();
    let own = (program.statements.indices().rev())
        .filter(|&id| program.function_of(id) == program.function_of(statement));
    let peak = own.max_by_key(|&id| {
        let live = gpu_code.code.live(id);
        live.vgprs + live.agprs
    });
    let peak = peak.unwrap_or(statement);
    format!(
        " The peak is {}, at line {}.",
        amdgpu::live(gpu_code.code.live(peak)),
        gpu_code.line_of(peak)
    )
}
