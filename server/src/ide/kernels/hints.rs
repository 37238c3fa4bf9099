//! A hint for each kernel, and for each of its lines that has code.

use std::collections::{BTreeMap, BTreeSet};

use super::{by_kernel, inlined};
use crate::analysis::{CompiledLine, Kernel, Report, Snapshot};
use crate::gpu::{Resources, Vendor};
use crate::ide::Hint;
use crate::source::{Certainty, Doubt, Freshness, Line, Quantity};

/// A kernel's hint follows a signature of up to this many characters.
const LONGEST_SIGNATURE: usize = 56;
/// The hints of a template's further instantiations would be beyond the window's edge.
const MOST_INSTANTIATIONS: usize = 4;

pub(crate) fn hints(snapshot: &Snapshot, report: &Report) -> Vec<Hint> {
    let wanted = &snapshot.settings.hints;
    let mut by_line: BTreeMap<Line, Vec<Kernel>> = BTreeMap::new();
    for kernel in by_kernel(report).iter().map(|targets| targets[0]) {
        by_line
            .entry(kernel.range.start.line)
            .or_default()
            .push(kernel);
    }
    let mut hints = Vec::new();
    for (&line, kernels) in &by_line {
        for label in headlines(kernels, report)
            .into_iter()
            .filter(|_| wanted.kernels)
        {
            // The end of a long signature is beyond the edge of a window, but its name is not.
            let is_long = snapshot.text.line(line).chars().count() > LONGEST_SIGNATURE;
            let name_end = Some(kernels[0].range.end).filter(|end| is_long && end.line == line);
            hints.push(Hint {
                column: name_end.map(|end| end.column),
                is_headline: true,
                ..Hint::new(line, label)
            });
        }
        // Of a template's instantiations, the lines show the first.
        let kernel = kernels[0];
        let peak = kernel.peak().map(|peak| peak.line);
        let own = kernel
            .lines
            .iter()
            .filter(|code| wanted.kernel_lines && ![line, kernel.last_line].contains(&code.line));
        hints.extend(own.map(|code| {
            Hint::new(
                code.line,
                marked(kernel, line_label(kernel, code, peak == Some(code.line))),
            )
        }));
    }
    // A function that several kernels inline shows its code in the first of them.
    let mut hinted: BTreeSet<Line> = hints.iter().map(|hint| hint.line).collect();
    for kernel in by_line
        .values()
        .map(|it| it[0])
        .filter(|_| wanted.kernel_lines)
    {
        for (line, instructions) in inlined::own_lines(kernel) {
            let code = CompiledLine {
                line,
                instructions,
                live_vgprs: None,
            };
            let label = format!("{} in {}", line_label(kernel, &code, false), kernel.name);
            hints.extend(
                hinted
                    .insert(line)
                    .then(|| Hint::new(line, marked(kernel, label))),
            );
        }
    }
    hints
}

/// The hints of the kernels that start on one line. Those that spill come first, to be in view.
fn headlines(kernels: &[Kernel], report: &Report) -> Vec<String> {
    let mut shown = kernels.to_vec();
    shown.sort_by_key(|kernel| kernel.resources.spills() <= Some(0));
    let more = shown.drain(shown.len().min(MOST_INSTANTIATIONS)..).len();
    let label = |&kernel: &Kernel| qualifier(kernel, kernels.len(), report) + &summary(kernel);
    let mut labels = Vec::from_iter(shown.iter().map(label));
    labels.extend((more > 0).then(|| format!("{more} more in the outline")));
    let before_last = labels.iter_mut().rev().skip(1);
    before_last.for_each(|label| label.push_str(" |"));
    labels
}

/// The text of a kernel's own hint.
pub(crate) fn summary(kernel: Kernel) -> String {
    let withheld = kernel.doubts.iter().find_map(|doubt| match doubt {
        Doubt::Unresolved(names) => Some(format!("no figures: {} is undefined", names.first()?)),
        Doubt::NoImages => Some("no figures: images need a driver".to_owned()),
        Doubt::NoDeviceLibraries => Some("no figures: no device libraries".to_owned()),
        _ => None,
    });
    marked(kernel, withheld.unwrap_or_else(|| figures(kernel)))
}

/// What tells a kernel's hint from others on its line, and names a target that is not the first.
fn qualifier(kernel: Kernel, sharing: usize, report: &Report) -> String {
    let name = &kernel.name[kernel.name.find('<').unwrap_or(0)..];
    let name = (sharing > 1).then_some(name);
    let target = (report.targets.first() != Some(&kernel.target)).then_some(&*kernel.target);
    name.into_iter()
        .chain(target)
        .map(|part| format!("{part}: "))
        .collect()
}

fn figures(kernel: Kernel) -> String {
    let [registers, lds, scratch] = match kernel.usage.vendor {
        Vendor::Amd => ["VGPR", "LDS", "scratch"],
        Vendor::Nvidia => ["REG", "SMEM", "stack"],
        Vendor::Other => ["REG", "local", "private"],
    };
    let mark = |quantity| Certainty::of(quantity, &kernel.doubts).bound_mark();
    let has_spilled = kernel
        .usage
        .saved
        .iter()
        .chain([kernel.resources])
        .any(|has| has.spills() > Some(0));
    let most = kernel
        .resources
        .max_occupancy
        .map_or(String::new(), |most| format!("/{most}"));
    let number = |count: u32| count.to_string();
    let spills = figure(kernel, "spills", Resources::spills, number).filter(|_| has_spilled);
    let parts = [
        spills.map(|spills| spills + ","),
        figure(kernel, registers, |has| has.vgprs, number),
        figure(kernel, "SGPR", |has| has.sgprs, number),
        figure(kernel, lds, |has| has.lds_bytes, bytes),
        figure(
            kernel,
            scratch,
            |has| has.scratch_bytes,
            |count| mark(Quantity::Scratch).to_owned() + &bytes(count),
        ),
        figure(
            kernel,
            "occ",
            |has| has.occupancy,
            |waves| format!("{}{waves}{most}", mark(Quantity::Occupancy)),
        ),
        figure(kernel, "max group", |has| has.max_work_group_size, number)
            .filter(|_| kernel.usage.vendor == Vendor::Other),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(" ")
}

/// A figure with its change since the last save: `VGPR 48 +4`.
fn figure(
    kernel: Kernel,
    label: &str,
    of: impl Fn(&Resources) -> Option<u32>,
    show: impl Fn(u32) -> String,
) -> Option<String> {
    let now = of(kernel.resources)?;
    let saved = kernel
        .usage
        .saved
        .as_ref()
        .and_then(of)
        .filter(|&saved| saved != now);
    let change = saved.map(|saved| format!(" {:+}", i64::from(now) - i64::from(saved)));
    Some(format!(
        "{label} {}{}",
        show(now),
        change.unwrap_or_default()
    ))
}

/// Never rounded: a few bytes can decide how many work-groups fit.
fn bytes(count: u32) -> String {
    match count {
        1024.. if count.is_multiple_of(1024) => format!("{}K", count / 1024),
        _ => count.to_string(),
    }
}

fn line_label(kernel: Kernel, line: &CompiledLine, is_peak: bool) -> String {
    let kind = if kernel.usage.listing.is_ptx() {
        "PTX inst"
    } else {
        "inst"
    };
    let mut label = format!("{} {kind}", line.instructions);
    let register = match kernel.usage.vendor {
        Vendor::Nvidia => "REG",
        _ => "VGPR",
    };
    label.extend(
        line.live_vgprs
            .map(|count| format!(", {count} live {register}")),
    );
    label.extend(is_peak.then_some(", peak"));
    label
}

/// The sign comes first, where an editor that cuts hints short still shows it.
fn marked(kernel: Kernel, label: String) -> String {
    let is_estimate = Certainty::of(Quantity::Registers, &kernel.doubts).is_estimate;
    match kernel.freshness {
        Freshness::Stale => format!("? {label} (stale)"),
        Freshness::Provisional => format!("~ {label} (provisional)"),
        Freshness::Current if is_estimate => format!("~ {label}"),
        Freshness::Current => label,
    }
}
