//! A kernel's whole code, interleaved with its source.

use super::{by_kernel, summary};
use crate::analysis::{Kernel, Report, Snapshot};
use crate::gpu::Vendor;
use crate::ide::amdgpu;
use crate::source::{Line, Text};

/// The ISA of the kernel at a line, interleaved with its source. The error says why there is none.
pub(crate) fn isa(snapshot: &Snapshot, report: &Report, line: Line) -> Result<String, String> {
    let all: Vec<Kernel> = by_kernel(report).iter().map(|targets| targets[0]).collect();
    let distance = |kernel: Kernel| {
        let outside = kernel
            .range
            .start
            .line
            .distance(line)
            .min(kernel.last_line.distance(line));
        if kernel.holds_line(line) { 0 } else { outside }
    };
    let Some(nearest) = all.iter().copied().min_by_key(|kernel| distance(*kernel)) else {
        return Err("no kernel of this file has compiled yet".into());
    };
    let lines = &snapshot.text;
    let kernels = all.iter().filter(|kernel| kernel.range == nearest.range);
    let mut view = String::new();
    for &kernel in kernels {
        view += if view.is_empty() { "" } else { "\n" };
        let (listing, above) = (listing(kernel, lines)?, view.lines().count());
        view += &amdgpu::annotated(listing, above, kernel, &snapshot.settings);
    }
    Ok(view)
}

fn listing(kernel: Kernel, lines: &Text) -> Result<String, String> {
    if kernel.usage.listing.functions().next().is_none() {
        return Err(format!(
            "{} gives no listing of `{}`",
            kernel.target, kernel.name
        ));
    }
    let comment = if kernel.usage.vendor == Vendor::Nvidia {
        "//"
    } else {
        ";"
    };
    let mut text = format!(
        "{comment} {} on {}, {}\n",
        kernel.name, kernel.target, kernel.compilation.compiler
    );
    text += &format!("{comment} {}\n", summary(kernel));
    if kernel.usage.listing.is_ptx() {
        text +=
            &format!("{comment} This is PTX, which ptxas still optimises. SASS takes nvdisasm.\n");
    }
    if kernel.freshness.is_stale() {
        text += &format!("{comment} STALE: this code is from an older text.\n");
    }
    for (name, rows) in kernel.usage.listing.functions() {
        text += &format!("\n{name}:\n");
        let mut shown = None;
        for row in rows {
            if row.class.is_none() {
                text += &format!("{}\n", row.text);
                continue;
            }
            if row.line != shown {
                let source = row
                    .line
                    .map(|line| format!("{line}: {}", lines.line(line).trim()));
                text += &format!("{comment} {}\n", source.as_deref().unwrap_or("(no line)"));
                shown = row.line;
            }
            text += &format!("    {}\n", row.text);
        }
    }
    Ok(text)
}
