//! The loops of the scalar build, in which each machine iteration is one of the source's.

use rustc_hash::FxHashMap;

use super::elements::Shape;
use super::outline::Outline;
use super::site::{self, Site};
use crate::asm::loops;
use crate::build::native::{MachineCode, RemarkKind};

#[derive(Default)]
pub(super) struct Twins(FxHashMap<Site, Vec<Shape>>);

impl Twins {
    pub fn of(scalar: &MachineCode, outline: &Outline) -> Twins {
        let mut twins = Twins::default();
        for cycle in loops::innermost(&scalar.program) {
            let Some(site) = site::candidates(scalar, outline, &cycle.path)
                .into_iter()
                .next()
            else {
                continue;
            };
            // A pragma in a macro or a header can force what the flags forbid.
            let is_forced = scalar.remarks.iter().any(|remark| {
                matches!(
                    remark.kind,
                    RemarkKind::Vectorised | RemarkKind::PartlyUnrolled
                ) && site.is_subject_of(remark, outline, scalar, &cycle.path)
            });
            let shapes = twins.0.entry(site).or_default();
            shapes.extend((!is_forced).then(|| Shape::of(&scalar.program, &cycle.path)));
        }
        twins
    }

    pub fn has(&self, site: &Site) -> bool {
        self.0.contains_key(site)
    }

    pub fn has_loop_inside(&self, site: &Site) -> bool {
        let is_inside =
            |other: &Site| other.symbol == site.symbol && other.steps.starts_with(&site.steps);
        !self.has(site) && self.0.keys().any(is_inside)
    }

    /// If the two builds inlined differently, this gives the loop's twins in every function.
    pub fn at(&self, site: &Site) -> Vec<&Shape> {
        let is_same_loop = |(other, _): &(&Site, &Vec<Shape>)| other.is_same_loop(site);
        match self.0.get(site) {
            Some(shapes) => shapes.iter().collect(),
            None => self
                .0
                .iter()
                .filter(is_same_loop)
                .flat_map(|it| it.1)
                .collect(),
        }
    }
}
