//! What a document shows for one target, while compiles run, fail and succeed.

use std::collections::HashMap;
use std::sync::Arc;

use super::compiled::Compiled;
use super::units::{self, MovedResults};
use crate::analysis::report::Unit;
use crate::build::{Built, Input, Request, Shown};
use crate::source::Freshness;

#[derive(Default)]
pub(super) struct View {
    pub whole: Shown<Compiled>,
    /// Provisional results count only until the whole file has newer figures.
    pub partial: Shown<Compiled>,
    /// The result for the saved text.
    pub saved: Option<Arc<Built<Compiled>>>,
}

impl View {
    /// `request` is `None` when there is no compiler.
    pub fn kernels(&self, request: Option<&Request>, present: &Input) -> Vec<Unit> {
        let kernels_of = |shown: &Shown<Compiled>, is_stale, if_current| {
            let Some((built, compiled)) = shown.product() else {
                return Vec::new();
            };
            let mut kernels = MovedResults::new(compiled, &built.request.input, present).kernels();
            for kernel in &mut kernels {
                kernel.freshness = if is_stale {
                    Freshness::Stale
                } else {
                    if_current
                };
            }
            kernels
        };
        let mut kernels = kernels_of(&self.whole, self.whole.is_stale(), Freshness::Current);
        let is_early_current = (self.partial.last_success.as_ref().zip(request))
            .is_some_and(|(built, request)| built.answers(request));
        let early = kernels_of(&self.partial, !is_early_current, Freshness::Provisional);
        // A renamed kernel has its old figures at the same place.
        let replaces = |new: &Unit, old: &Unit| new.symbol == old.symbol || new.range == old.range;
        kernels.retain(|old| !early.iter().any(|new| replaces(new, old)));
        kernels.extend(early);
        self.add_saved_figures(&mut kernels, present);
        kernels
    }

    fn add_saved_figures(&self, kernels: &mut [Unit], present: &Input) {
        let Some(saved) = self.saved.as_ref().and_then(|built| built.product.as_ref()) else {
            return;
        };
        let mut counts: HashMap<String, usize> = HashMap::new();
        for kernel in &*kernels {
            *counts.entry(kernel.name.clone()).or_default() += 1;
        }
        for kernel in kernels {
            let is_overloaded = counts[&kernel.name] > 1;
            let figures =
                units::resources_in(saved, kernel, is_overloaded, &present.recipe.settings);
            if let Some(usage) = &mut kernel.resources {
                usage.saved = figures;
            }
        }
    }
}
