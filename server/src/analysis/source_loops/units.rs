//! The units of a mapped build: one for each machine loop, on the lines of its source loop.

use std::sync::Arc;

use super::mapping::{Group, MachineLoop, Mapping};
use crate::analysis::assembly::Costing;

use crate::analysis::{Loop, Pace, Role, SourceLoop, Unit};
use crate::asm::program::Program;
use crate::cpu::{Core, Spread};
use crate::source::{Doubt, Freshness, Line, Text};

/// The text that figures are shown on, which may be newer than the one that was compiled.
pub(super) struct Placement<'a> {
    pub text: &'a Text,
    /// The mapping's program, moved to that text.
    pub program: Arc<Program>,
    pub moved: &'a dyn Fn(Line) -> Line,
    pub freshness: Freshness,
}

/// Gives the units of each group, in the order of its machine loops.
pub(super) fn of_groups(
    mapping: &Mapping,
    placement: &Placement,
    core: &Arc<Core>,
    spread: Spread,
    costing: &mut Costing,
) -> Vec<Vec<Unit>> {
    let cycles = mapping
        .groups
        .iter()
        .flat_map(|it| &it.loops)
        .map(|it| &it.cycle);
    let program = placement.program.clone();
    let costed = costing.loops(
        program,
        mapping.format,
        (core, spread),
        placement.freshness,
        cycles,
    );
    let mut costed = costed.into_iter();
    let of_group = |(index, group): (usize, &Group)| {
        let (first, last) = (
            (placement.moved)(group.lines.0),
            (placement.moved)(group.lines.1),
        );
        let unit = |(found, costed): (&MachineLoop, Unit)| Unit {
            function: Some(group.function.clone()),
            symbol: group.symbol.clone(),
            range: placement.text.trimmed_range(first),
            last_line: last.max(first),
            doubts: (costed.doubts.iter().cloned())
                .chain(group.is_split.then_some(Doubt::SplitLoop))
                .collect(),
            source_loop: Some(Box::new(SourceLoop {
                group: index,
                role: found.role,
                elements: found.elements,
                lanes: found.lanes,
                is_vector: found.shape.is_vector,
                needs_unit_stride: group.needs_unit_stride(found),
                is_outer: group.is_outer,
                authorship: group.authorship,
                inlined_at: group.site.inlined_at().map(placement.moved),
                reason: group.reason.clone().filter(|_| found.role == Role::Main),
                saved: None,
                trials: Vec::new(),
                restriction: Vec::new(),
            })),
            ..costed
        };
        group.loops.iter().zip(&mut costed).map(unit).collect()
    };
    mapping.groups.iter().enumerate().map(of_group).collect()
}

/// Gives the figure of each source loop that has one with nothing left out.
pub(super) fn paces<'a>(
    mapping: &'a Mapping,
    core: &Arc<Core>,
    spread: Spread,
    costing: &mut Costing,
) -> Vec<(&'a Group, Pace)> {
    let placement = Placement {
        text: &Text::default(),
        program: mapping.program.clone(),
        moved: &|line| line,
        freshness: Freshness::Current,
    };
    let units = of_groups(mapping, &placement, core, spread, costing);
    let pace = |units: &[Unit]| Loop::of(&units[0])?.whole_pace();
    (mapping.groups.iter().zip(units))
        .filter_map(|(group, units)| Some((group, pace(&units)?)))
        .collect()
}
