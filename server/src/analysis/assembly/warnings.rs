//! Findings on loops that one bound holds far above the others, and on markers without a pair.

use super::regions::{MAX_REGIONS, Marked};
use crate::analysis::{AssemblyIssue, Finding, Issue, Loop, UnitKind};
use crate::config::Thresholds;
use crate::cpu::{Bound, Bounds, Cycles};

/// A loop this fast has nothing to gain: its counter or its branch takes a cycle.
const FAST: Cycles = 1.0;

pub(in crate::analysis) fn of_loop(found: Loop, thresholds: &Thresholds) -> Option<Finding> {
    // With a callee or an unknown instruction the balance is not known, and a file without a loop
    // is not run over and over.
    if found.kind == UnitKind::File || found.cycles().certainty.is_lower_bound {
        return None;
    }
    let Bounds {
        ports,
        latency,
        front_end,
        ..
    } = found.cost.bounds;
    let exceeds = |bound: Cycles, other: Cycles, times: f64| {
        bound > FAST && bound >= times * other.max(front_end).max(FAST) - 1e-6
    };
    let issue = match found.cost.bounds.highest().0 {
        Bound::Ports if exceeds(ports, latency, thresholds.port_pressure) => Issue::PortPressure,
        Bound::Latency if exceeds(latency, ports, thresholds.carried_dependency) => {
            Issue::CarriedDependency
        }
        _ => return None,
    };
    let unit = Box::new(found.unit.clone());
    Some(Finding::warning(found.range, issue(unit)))
}

/// For markers that lack their other half, and for those past the limit.
pub(super) fn of_regions(regions: &[Marked]) -> impl Iterator<Item = Finding> {
    regions.iter().enumerate().filter_map(|(index, region)| {
        let issue = match (region.begin, region.end) {
            _ if index == MAX_REGIONS => AssemblyIssue::TooManyRegions(MAX_REGIONS),
            (Some(_), Some(_)) => return None,
            (Some(_), None) => AssemblyIssue::RegionWithoutEnd {
                runs_to_end_of_file: region.runs_to_end,
            },
            (None, _) => AssemblyIssue::EndWithoutRegion,
        };
        let range = region.begin.or(region.end)?.range;
        Some(Finding::warning(range, Issue::Assembly(issue)))
    })
}
