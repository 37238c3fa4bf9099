//! A kernel's resources on every target, and the code of one of its lines.

use std::collections::BTreeMap;

use super::{by_kernel, inlined};
use crate::analysis::wording::numbers::capitalised;
use crate::analysis::wording::{self, counted, spills};
use crate::analysis::{CompiledLine, Kernel, Report, Snapshot};
use crate::gpu::{Class, Resources, Vendor};
use crate::ide::Hover;
use crate::ide::markdown::{block, code, escape, prose, table};
use crate::source::Position;

const MOST_INSTRUCTIONS: usize = 40;
const MOST_KERNELS: usize = 12;
const MOST_CALLEES: usize = 4;

type Getter = fn(&Resources) -> Option<u32>;

pub(crate) fn hover(snapshot: &Snapshot, report: &Report, position: Position) -> Option<Hover> {
    let line = position.line;
    let section = |targets: Vec<Kernel>| {
        let kernel = targets[0];
        if kernel.range.start.line == line {
            return Some(kernel_section(&targets));
        }
        let code = kernel.lines.iter().find(|code| code.line == line)?;
        Some(line_section(snapshot, kernel, code))
    };
    let here = by_kernel(report)
        .into_iter()
        .filter(|targets| targets[0].holds_line(line));
    let mut sections: Vec<String> = here.filter_map(section).take(MOST_KERNELS).collect();
    if sections.is_empty() {
        let of_inlined = |targets: Vec<Kernel>| {
            let instructions = *inlined::own_lines(targets[0]).get(&line)?;
            let code = CompiledLine {
                line,
                instructions,
                live_vgprs: None,
            };
            Some(line_section(snapshot, targets[0], &code))
        };
        sections.extend(by_kernel(report).into_iter().find_map(of_inlined));
    }
    (!sections.is_empty()).then(|| Hover {
        range: snapshot.text.trimmed_range(line),
        markdown: sections.join("\n\n---\n\n"),
    })
}

fn kernel_section(targets: &[Kernel]) -> String {
    let mut parts = vec![format!("**Kernel** {}", code(&targets[0].name))];
    parts.extend(targets.iter().copied().filter_map(spill));
    let rows = resource_rows(targets);
    parts.extend((rows.len() > 1).then(|| table(&rows)));
    parts.extend(targets.iter().copied().filter_map(occupancy));
    for remark in targets.iter().copied().flat_map(remarks) {
        if !parts.contains(&remark) {
            parts.push(remark);
        }
    }
    parts.extend(targets.iter().copied().map(origin));
    parts.join("\n\n")
}

fn spill(kernel: Kernel) -> Option<String> {
    let (spill, terms) = (kernel.spill()?, kernel.terms());
    Some(format!(
        "**{}** on {}. {}",
        capitalised(&spills::amount(&spill, &terms)),
        escape(&kernel.target),
        spills::causes(&spill, &terms, &|line| line.to_string())
    ))
}

/// A column for each target, and a row for each figure that one of them tells.
fn resource_rows(targets: &[Kernel]) -> Vec<Vec<String>> {
    let terms = targets[0].terms();
    let is_amd = targets[0].usage.vendor == Vendor::Amd;
    let figures: [(String, Getter); 10] = [
        (terms.registers.into(), |has| has.vgprs),
        ("AGPRs".into(), |has| has.agprs),
        ("SGPRs".into(), |has| has.sgprs),
        (format!("{}, bytes", terms.lds), |has| has.lds_bytes),
        (format!("{}, bytes", terms.scratch), |has| has.scratch_bytes),
        (format!("{} spills", terms.register), |has| has.vgpr_spills),
        ("SGPR spills".into(), |has| has.sgpr_spills),
        (
            if is_amd { "wave size" } else { "warp size" }.into(),
            |has| has.wave_size,
        ),
        (format!("largest {}", terms.work_group), |has| {
            has.max_work_group_size
        }),
        ("code size, bytes".into(), |has| has.code_bytes),
    ];
    let row = |label: &str, cell: &dyn Fn(Kernel) -> Option<String>| {
        let cells: Vec<Option<String>> = targets.iter().copied().map(cell).collect();
        let is_told = cells.iter().any(Option::is_some);
        let cells = cells.into_iter().map(|cell| cell.unwrap_or("-".into()));
        is_told.then(|| std::iter::once(label.to_owned()).chain(cells).collect())
    };
    let counts = (figures.iter())
        .map(|(label, of)| row(label, &|kernel| Some(of(kernel.resources)?.to_string())));
    let header = row("", &|kernel| Some(kernel.target.clone()));
    let rows = std::iter::once(header).chain(counts);
    rows.chain([row("occupancy", &waves)]).flatten().collect()
}

fn waves(kernel: Kernel) -> Option<String> {
    let bound = kernel.occupancy().certainty.bound_mark();
    let most = kernel
        .resources
        .max_occupancy
        .map(|most| format!("/{most}"));
    Some(format!(
        "{bound}{}{}",
        kernel.resources.occupancy?,
        most.unwrap_or_default()
    ))
}

fn occupancy(kernel: Kernel) -> Option<String> {
    let (terms, sizes) = (
        kernel.terms(),
        kernel.usage.model.as_ref()?.work_group_sizes(),
    );
    let up_to = if sizes.start() == sizes.end() {
        ""
    } else {
        "up to "
    };
    let mut text = format!(
        "On {}, {} {} per {} with {}s of {up_to}{}",
        escape(&kernel.target),
        waves(kernel)?,
        terms.waves,
        terms.unit,
        terms.work_group,
        sizes.end()
    );
    text.extend(
        kernel
            .limiter()
            .map(|limiter| format!(", limited by {limiter}")),
    );
    text.extend(
        kernel
            .advised_step()
            .map(|step| format!(". Next step, {step}")),
    );
    Some(text + ".")
}

fn remarks(kernel: Kernel) -> Vec<String> {
    let doubts = kernel
        .doubts
        .iter()
        .map(|doubt| prose(&wording::doubt(doubt)));
    let remarks = state_remark(kernel).into_iter().chain(doubts);
    remarks.chain(callee_remark(kernel)).collect()
}

/// Compilers count only the spills of a kernel's own code.
fn callee_remark(kernel: Kernel) -> Option<String> {
    let callees: Vec<String> = kernel
        .usage
        .listing
        .callees()
        .take(MOST_CALLEES)
        .map(|name| code(&name))
        .collect();
    (!callees.is_empty() && kernel.resources.scratch_bytes > Some(0)).then(|| {
        format!(
            "Spills in a callee ({}) count as {}, and not as spills.",
            callees.join(", "),
            kernel.terms().scratch
        )
    })
}

fn state_remark(kernel: Kernel) -> Option<String> {
    let reason = if kernel.freshness.is_stale() {
        "the figures are for an older text"
    } else {
        "compiled without the file's other kernels; the whole file is still to confirm the figures"
    };
    kernel
        .freshness
        .name()
        .map(|state| format!("*{state}*: {reason}."))
}

fn origin(kernel: Kernel) -> String {
    let names = [
        Some(&kernel.target),
        kernel.compilation.device.as_ref(),
        kernel.compilation.platform.as_ref(),
        Some(&kernel.compilation.compiler),
    ];
    let mut parts: Vec<String> = names
        .into_iter()
        .flatten()
        .map(|name| escape(name))
        .collect();
    if !kernel.compilation.options.is_empty() {
        parts.push(code(&kernel.compilation.options.join(" ")));
    }
    let name =
        |path: &std::path::Path| code(&path.file_name().unwrap_or_default().to_string_lossy());
    parts.extend(
        kernel
            .compilation
            .includer
            .as_deref()
            .map(|it| format!("through {}", name(it))),
    );
    if let Some(command) = &kernel.compilation.command {
        let dropped = Some(&command.dropped_flags).filter(|flags| !flags.is_empty());
        let dropped = dropped.map(|flags| format!(", without {}", code(&flags.join(" "))));
        parts.push(format!(
            "from {}{}",
            name(&command.database),
            dropped.unwrap_or_default()
        ));
    }
    parts.join(" · ")
}

fn line_section(snapshot: &Snapshot, kernel: Kernel, line: &CompiledLine) -> String {
    let listing = &kernel.usage.listing;
    let instructions: Vec<(Class, &str)> = listing
        .instructions()
        .filter(|it| {
            it.line == Some(line.line) || listing.inlined_lines(it).any(|it| it == line.line)
        })
        .filter_map(|row| Some((row.class?, row.text)))
        .collect();
    let mut parts = vec![format!(
        "**{}** in {} on {}: {}.",
        match listing.is_ptx() {
            true => counted(instructions.len(), "PTX instruction"),
            false => counted(instructions.len(), "instruction"),
        },
        code(&kernel.name),
        escape(&kernel.target),
        classes(kernel, &instructions)
    )];
    parts.extend(inlined::breakdown(
        kernel,
        line.line,
        &snapshot.text,
        &*snapshot.files,
    ));
    parts.extend(live_registers(kernel, line));
    parts.extend(state_remark(kernel));
    let mut shown: Vec<&str> = instructions
        .iter()
        .take(MOST_INSTRUCTIONS)
        .map(|row| row.1)
        .collect();
    let rest = format!("; and {} more", instructions.len() - shown.len());
    shown.extend((instructions.len() > MOST_INSTRUCTIONS).then_some(&*rest));
    parts.push(block("asm", &shown.join("\n")));
    parts.join("\n\n")
}

fn classes(kernel: Kernel, instructions: &[(Class, &str)]) -> String {
    let mut counts: BTreeMap<Class, u32> = BTreeMap::new();
    for (class, _) in instructions {
        *counts.entry(*class).or_default() += 1;
    }
    let is_amd = kernel.usage.vendor == Vendor::Amd;
    let part = |(class, count)| {
        let name = match class {
            Class::Vector if is_amd => "vector",
            Class::Vector => "arithmetic",
            Class::Scalar if is_amd => "scalar",
            Class::Scalar => "control",
            Class::Memory => "memory",
            Class::Lds => kernel.terms().lds,
            Class::Wait => return counted(count, "wait"),
        };
        format!("{count} {name}")
    };
    counts.into_iter().map(part).collect::<Vec<_>>().join(", ")
}

fn live_registers(kernel: Kernel, line: &CompiledLine) -> Option<String> {
    let (vgprs, peak) = (line.live_vgprs?, kernel.peak()?);
    let comparison = if peak.line == line.line {
        "the kernel's peak".to_owned()
    } else {
        format!("the peak is {}, at line {}", peak.live_vgprs?, peak.line)
    };
    let stage = match kernel.usage.vendor {
        Vendor::Nvidia => "after",
        _ => "before",
    };
    let live = counted(vgprs, &format!("live {}", kernel.terms().register));
    Some(format!("{live} {stage} allocation: {comparison}."))
}
