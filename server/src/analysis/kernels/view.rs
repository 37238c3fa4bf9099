//! What a document shows for one target, while compiles run, fail and succeed.

use std::collections::HashMap;
use std::sync::Arc;

use super::compiled::Compiled;
use super::input::Request;
use super::units::{self, MovedResults};
use crate::analysis::Unit;
use crate::config::Settings;
use crate::source::c::Source;
use crate::source::{Diagnostic, Freshness};

#[derive(Default)]
pub(super) struct View {
    /// The last result, whose messages are shown.
    latest: Option<Arc<Compiled>>,
    /// The last result with figures.
    pub whole: Option<Arc<Compiled>>,
    /// A provisional result that is newer than `whole`.
    partial: Option<Arc<Compiled>>,
    /// The last provisional result, with figures or not.
    pub tried_partial: Option<Arc<Compiled>>,
    /// The result for the saved text.
    pub saved: Option<Arc<Compiled>>,
}

impl View {
    pub fn show(&mut self, compiled: &Arc<Compiled>) {
        self.latest = Some(compiled.clone());
        if compiled.has_figures() {
            self.whole = Some(compiled.clone());
            (self.partial, self.tried_partial) = (None, None);
        }
    }

    pub fn show_partial(&mut self, compiled: Arc<Compiled>) {
        if compiled.has_figures() {
            self.partial = Some(compiled.clone());
        }
        self.tried_partial = Some(compiled);
    }

    /// A compiler that is gone cannot take its messages back.
    pub fn forget_messages(&mut self) {
        self.latest = None;
    }

    /// The compiler's diagnostics, and the kernels. `request` is `None` when there is no compiler.
    pub fn report(
        &self,
        request: Option<&Request>,
        source: &Source,
        settings: &Settings,
    ) -> (Vec<Diagnostic>, Vec<Unit>) {
        let kernels_of = |compiled: &Option<Arc<Compiled>>, if_current| {
            let Some(compiled) = compiled else {
                return Vec::new();
            };
            let stale = !request.is_some_and(|request| compiled.is_result_of(request));
            let mut kernels = MovedResults::new(compiled, source).kernels(settings);
            for kernel in &mut kernels {
                kernel.freshness = if stale { Freshness::Stale } else { if_current };
            }
            kernels
        };
        let mut kernels = kernels_of(&self.whole, Freshness::Current);
        let early = kernels_of(&self.partial, Freshness::Provisional);
        // A renamed kernel has its old figures at the same place.
        let replaces = |new: &Unit, old: &Unit| new.symbol == old.symbol || new.range == old.range;
        kernels.retain(|old| !early.iter().any(|new| replaces(new, old)));
        kernels.extend(early);
        self.add_saved_figures(&mut kernels, settings);
        let latest = self
            .latest
            .as_deref()
            .filter(|latest| !latest.diagnostics.is_empty());
        let diagnostics = latest.map(|latest| MovedResults::new(latest, source).diagnostics());
        (diagnostics.unwrap_or_default(), kernels)
    }

    fn add_saved_figures(&self, kernels: &mut [Unit], settings: &Settings) {
        let Some(saved) = &self.saved else {
            return;
        };
        let mut counts: HashMap<String, usize> = HashMap::new();
        for kernel in &*kernels {
            *counts.entry(kernel.name.clone()).or_default() += 1;
        }
        for kernel in kernels {
            let figures = units::resources_in(saved, kernel, counts[&kernel.name] > 1, settings);
            if let Some(usage) = &mut kernel.resources {
                usage.saved = figures;
            }
        }
    }
}
