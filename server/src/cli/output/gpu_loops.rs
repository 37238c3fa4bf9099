//! The loops of GPU code as text: a table of them all, and for assembly the lines of a few.

use super::{BOLD, FileReport, wrapped};
use crate::analysis::GpuLoop;
use crate::analysis::wording::names::shortened;
use crate::analysis::wording::{self, amdgpu, caveat_names};
use crate::source::{Table, printable};

/// A file with up to this many loops has each of them in full.
const FEW_LOOPS: usize = 3;
const NAME_WIDTH: usize = 24;
const CODE_WIDTH: usize = 48;

/// `shows_all` gives every loop of assembly in full, however many there are.
pub(super) fn describe(file: &FileReport, shows_all: bool) -> Vec<String> {
    let loops = Vec::from_iter(file.gpu_loops());
    let is_detailed =
        loops.iter().all(|it| !it.is_compiled()) && (shows_all || loops.len() <= FEW_LOOPS);
    match is_detailed {
        true => loops.iter().map(|&found| in_full(file, found)).collect(),
        false => vec![overview(&loops)],
    }
}

fn overview(loops: &[GpuLoop]) -> String {
    let mut table = Table::default();
    table.row([
        "loop in",
        "lines",
        "target",
        "inst",
        "cycles/wave",
        "limit",
        "waves needed",
        "has",
        "notes",
    ]);
    table.style_header(BOLD);
    for &found in loops {
        let needed = found.pass.waves_to_hide_latency();
        table.row([
            shortened(found.function.clone().unwrap_or_default(), NAME_WIDTH),
            format!("{}-{}", found.first_line(), found.last_line),
            found.target.clone(),
            found.body.len().to_string(),
            found.cycles().text(amdgpu::cycles),
            amdgpu::limit(found.limit()).into(),
            needed.map_or("?".into(), |it| it.to_string()),
            amdgpu::waves(found),
            caveat_names(&found.doubts),
        ]);
    }
    table.to_string()
}

fn in_full(file: &FileReport, found: GpuLoop) -> String {
    let mut text = format!(
        "{BOLD}{}:{}{BOLD:#}: {} on {}: {}\n",
        printable(&file.path),
        found.first_line(),
        printable(&amdgpu::title(found, |name| shortened(
            name.into(),
            NAME_WIDTH
        ))),
        found.target,
        amdgpu::summary(found),
    );
    let sentences = amdgpu::verdict(found).into_iter();
    text.extend(
        sentences
            .chain(found.doubts.iter().map(wording::doubt))
            .map(|it| wrapped(&it)),
    );
    let units = found.pass.work.ranked().into_iter();
    let units =
        Vec::from_iter(units.map(|(unit, busy)| format!("{} {busy}", amdgpu::resource(unit))));
    text += &format!("Cycles by unit: {}.\n\n", units.join(", "));
    let mut table = Table::aligned_left();
    table.row(["line", "code", "VGPR", "SGPR", "cost"]);
    table.style_header(BOLD);
    for (line, statements) in found.by_line() {
        let figures = found.code.figures(&statements);
        let written = match statements[..] {
            [only] => found.code.program().statement_text(only),
            _ => file.text.line(line).trim(),
        };
        table.row([
            line.to_string(),
            shortened(written.replace('\t', " "), CODE_WIDTH),
            (figures.live.vgprs + figures.live.agprs).to_string(),
            figures.live.sgprs.to_string(),
            amdgpu::line_cost(found.code, &figures),
        ]);
    }
    text + &table.to_string()
}
