//! The words for the cycles, the live registers and the waits of code for an AMD GPU.

use super::numbers::{counted, line_list};
use crate::analysis::amdgpu::{GpuCode, LineFigures};
use crate::analysis::{GpuIssue, GpuLoop, UnitKind};
use crate::asm::amdgpu::{Bank, Live};
use crate::gpu::timing::{Limit, Resource};

/// The short name that AMD's profilers use.
pub(crate) fn resource(resource: Resource) -> &'static str {
    match resource {
        Resource::Matrix => "matrix",
        Resource::Vector => "VALU",
        Resource::Transcendental => "trans",
        Resource::Lds => "LDS",
        Resource::VectorMemory => "VMEM",
        Resource::Scalar => "scalar",
        Resource::Branch => "branch",
        Resource::Export => "export",
    }
}

pub(crate) fn limit(limit: Limit) -> &'static str {
    match limit {
        Limit::Unit(unit) => resource(unit),
        Limit::Latency => "latency",
    }
}

/// Tenths of a cycle tell something only of a very short loop.
pub(crate) fn cycles(value: f64) -> String {
    match value < 10.0 && value.fract() != 0.0 {
        true => format!("{value:.1}"),
        false => format!("{value:.0}"),
    }
}

/// Such as `loop .LBB0_2`. A compiler's label means nothing beside the source.
pub(crate) fn title(found: GpuLoop, name: impl Fn(&str) -> String) -> String {
    let kind = match found.kind {
        UnitKind::Region => "region",
        UnitKind::File => "file",
        _ => "loop",
    };
    let label = found.label().filter(|_| !found.is_compiled());
    let label = label.map(|label| format!(" {}", name(label)));
    let function = (found.function.as_deref()).map(|function| format!(" in {}", name(function)));
    format!(
        "{kind}{}{}",
        label.unwrap_or_default(),
        function.unwrap_or_default()
    )
}

/// Such as `288 cy/wave, LDS-bound, needs 3 waves`. Editors may cut it after 43 characters.
pub(crate) fn summary(found: GpuLoop) -> String {
    let mut text = format!("{} cy/wave", found.cycles().text(cycles));
    if let Some(needed) = found.pass.waves_to_hide_latency() {
        text += &format!(
            ", {}-bound, needs {}",
            limit(found.limit()),
            counted(needed, "wave")
        );
    }
    if found.limit() == Limit::Latency && found.waves.value.is_some() {
        text += &format!(", has {}", waves(found));
    }
    text
}

/// The waves on each SIMD, with the mark of a bound.
pub(crate) fn waves(found: GpuLoop) -> String {
    found.waves.text(|waves| waves.to_string())
}

/// What limits a loop, and what would change that, in whole sentences.
pub(crate) fn verdict(found: GpuLoop) -> Option<String> {
    let ((unit, busy), needed) = (found.pass.busiest()?, found.pass.waves_to_hide_latency()?);
    let (unit, alone) = (resource(unit), cycles(found.pass.alone));
    let more_waves = match needed <= found.code.chip.most_waves {
        true => format!("{needed} waves, or with "),
        false => String::new(),
    };
    let (needed, held) = (counted(needed, "wave"), waves(found));
    Some(match found.limit() {
        Limit::Unit(_) => format!(
            "The {unit} unit limits it, at {} a pass. One wave alone takes {alone}, so it needs \
             {needed} per SIMD to hide its latency, and has {held}.",
            counted(busy, "cycle")
        ),
        Limit::Latency => format!(
            "Latency limits it: one wave alone takes {alone} cycles a pass, and each SIMD has \
             {held} to share that among. With {more_waves}more independent work between each \
             result and its use, it would near the {busy} of the {unit} unit."
        ),
    })
}

/// What the cycles of a loop take for granted. Loops with the same settings share the sentences.
pub(crate) fn assumptions(found: GpuLoop) -> Vec<String> {
    let latencies = found.pass.latencies;
    let mut sentences = vec![format!(
        "GPU cycles assume that vector memory answers in {} cycles (the memory-latency setting), \
         LDS in {} and scalar memory in {}; that accesses are coalesced, hit the cache and meet no \
         bank conflict; and that no wave waits at a barrier.",
        latencies.vector_memory, latencies.lds, latencies.scalar_memory
    )];
    sentences.extend(found.is_compiled().then(|| {
        "A pass is one of the compiled loop, which does several iterations if it is unrolled."
            .into()
    }));
    sentences
}

/// Such as `4 cy VALU`, or `waits for lines 12-13`.
pub(crate) fn line_cost(code: &GpuCode, figures: &LineFigures) -> String {
    let ranked = figures.work.ranked();
    let shown = ranked
        .iter()
        .take(if figures.only.is_some() { 1 } else { 3 });
    let mut parts =
        Vec::from_iter(shown.map(|&(unit, busy)| format!("{busy} cy {}", resource(unit))));
    // The waits inside a macro are its own affair.
    if !figures.awaited.is_empty() && ranked.is_empty() {
        parts.push(format!(
            "waits for {}",
            line_list(code.awaited_lines(figures))
        ));
    }
    if parts.is_empty() && figures.unknown < figures.instructions {
        parts.push(format!("{} cy", figures.issue));
    }
    parts.extend(match (figures.instructions, figures.unknown) {
        (1, 0) => None,
        (1, _) => Some("unknown".into()),
        (all, 0) => Some(format!("{all} inst")),
        (all, unknown) => Some(format!("{all} inst, {unknown} unknown")),
    });
    parts.join(", ")
}

/// Such as `12 VGPR 8 SGPR`.
pub(crate) fn live(live: Live) -> String {
    let agprs = (live.agprs > 0).then(|| format!(" {} AGPR", live.agprs));
    format!(
        "{} VGPR{} {} SGPR",
        live.vgprs,
        agprs.unwrap_or_default(),
        live.sgprs
    )
}

pub(super) fn describe(issue: &GpuIssue) -> String {
    match issue {
        GpuIssue::UnknownInstruction(name) if name == ".byte" => {
            "Machine code that is written as data is not decoded. The figures leave it out.".into()
        }
        GpuIssue::UnknownInstruction(name) => {
            format!(
                "`{name}` is no instruction of an AMD GPU, and no macro. The figures leave it out."
            )
        }
        GpuIssue::UndeclaredRegister {
            bank,
            number,
            declared,
        } => {
            let (letter, kind, directive) = match bank {
                Bank::Vector => ('v', "VGPR", "`.amdhsa_next_free_vgpr`"),
                Bank::Accumulator => ('a', "AGPR", "`.amdhsa_next_free_vgpr`"),
                Bank::Scalar | Bank::Condition => ('s', "SGPR", "`.amdhsa_next_free_sgpr`"),
            };
            format!(
                "This uses `{letter}{number}`, but the kernel declares only {}, so the wave may not \
                 own it. Raise its {directive}.",
                counted(declared, kind)
            )
        }
        GpuIssue::GuessedTarget(target) => format!(
            "This file names no GPU, so the figures are an estimate for {target}. Name its GPU with \
             the `gpu` setting, also to see the assembler's errors."
        ),
        GpuIssue::OtherTargets { target, unused } => format!(
            "Assembly is for one GPU, so the figures are for {target} and not for {}.",
            unused.join(" or ")
        ),
        GpuIssue::NoTimings(target) => {
            format!("{target} is newer than this release, so it has no cycles and no occupancy.")
        }
    }
}
