//! A hint for each loop of GPU code, and for each line of its assembly.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use super::loops::loops_at;
use crate::analysis::wording::{amdgpu, counted};
use crate::analysis::{GpuLoop, Report, UnitKind};
use crate::config::Hints;
use crate::ide::Hint;
use crate::source::{Freshness, Line};

/// A line has one hint. A loop's part comes before what is there already, and an instruction's after.
pub(in crate::ide) fn add_hints(
    hints: &mut Vec<Hint>,
    report: &Report,
    settings: &Hints,
    wanted: &RangeInclusive<Line>,
) {
    let mut places: BTreeMap<Line, usize> = hints.iter().map(|it| it.line).zip(0..).collect();
    let mut add = |line, label: String, is_loop: bool| match places.get(&line) {
        Some(&place) => {
            let hint = &mut hints[place];
            hint.label = match is_loop && !hint.is_headline {
                true => format!("{label} | {}", hint.label),
                false => format!("{} | {label}", hint.label),
            };
            hint.is_headline |= is_loop;
        }
        None => {
            places.insert(line, hints.len());
            hints.push(Hint {
                is_headline: is_loop,
                ..Hint::new(line, label)
            });
        }
    };
    let starts = report.gpu_loops().map(|it| it.first_line());
    for line in BTreeSet::from_iter(starts.filter(|line| settings.loops && wanted.contains(line))) {
        let loops = loops_at(report, line);
        let others = (loops.len() > 1).then(|| format!(", +{}", counted(loops.len() - 1, "loop")));
        add(
            line,
            loop_summary(loops[0]) + &others.unwrap_or_default(),
            true,
        );
    }
    let Some(file) = report.units.iter().find(|it| it.gpu_code.is_some()) else {
        return;
    };
    let Some(code) = file.gpu_code.as_ref().filter(|_| settings.instructions) else {
        return;
    };
    let loops = report.gpu_loops().filter(|it| it.kind != UnitKind::File);
    let spans =
        Vec::from_iter(loops.filter_map(|it| Some(it.body.iter().min()?..=it.body.iter().max()?)));
    let shows_all = settings.outside_loops || spans.is_empty();
    for (line, statements) in code.by_line(wanted) {
        if shows_all
            || statements
                .iter()
                .any(|id| spans.iter().any(|span| span.contains(&id)))
        {
            let figures = code.figures(&statements);
            let (cost, live) = (
                amdgpu::line_cost(code, &figures),
                amdgpu::live(figures.live),
            );
            add(
                line,
                marked(format!("{cost}  live {live}"), file.freshness),
                false,
            );
        }
    }
}

pub(in crate::ide) fn loop_summary(found: GpuLoop) -> String {
    marked(amdgpu::summary(found), found.freshness)
}

/// The sign comes first, where an editor that cuts hints short still shows it.
fn marked(label: String, freshness: Freshness) -> String {
    match freshness.is_stale() {
        true => format!("? {label} (stale)"),
        false => label,
    }
}
