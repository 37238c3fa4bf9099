//! Costs chosen loops of a program that a compiler gave.

use std::sync::Arc;

use super::code::CostedCode;
use super::costs::Costs;
use super::units::UnitBuilder;
use crate::analysis::Unit;
use crate::asm::loops::Cycle;
use crate::asm::program::Program;
use crate::asm::reader::Format;
use crate::cpu::{Core, Spread};
use crate::source::{Freshness, Text};

/// It keeps the costs of the last program, most of which the next one has too.
#[derive(Default)]
pub(in crate::analysis) struct Costing(Option<Arc<Costs>>);

impl Costing {
    /// Gives a unit for each cycle. The caller says which lines it stands on.
    pub fn loops<'a>(
        &mut self,
        program: Arc<Program>,
        format: Format,
        (core, spread): (&Arc<Core>, Spread),
        freshness: Freshness,
        cycles: impl Iterator<Item = &'a Cycle>,
    ) -> Vec<Unit> {
        let mut costs = Costs::new(program.clone(), core.clone(), spread, self.0.take());
        let code = Arc::new(CostedCode {
            core: core.clone(),
            spread,
            instructions: costs.instructions.clone(),
            marked: Vec::new(),
            freshness,
            program,
            format,
        });
        let mut builder = UnitBuilder {
            code: &code,
            text: &Text::default(),
            costs: &mut costs,
        };
        let units = cycles.map(|cycle| builder.cycle(cycle)).collect();
        self.0 = Some(costs.finish());
        units
    }
}
