//! A compile's results as units, moved to the lines of the present text.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use super::compiled::Compiled;
use super::launch::at_launch;
use super::placement::{self, Placed};
use crate::analysis::{Compilation, CompiledLine, KernelListing, ResourceUse, Unit, UnitKind};
use crate::build::{Alignment, Input};
use crate::config::Settings;
use crate::gpu::base_name;
use crate::gpu::{Doubt, Listing, PrivateVariable, Resources, SpillingLoop};
use crate::source::{Line, Range, normal_path};

pub(super) struct MovedResults<'a> {
    compiled: &'a Compiled,
    /// The input that was compiled.
    old: &'a Input,
    present: &'a Input,
    alignment: Arc<Alignment>,
}

impl<'a> MovedResults<'a> {
    pub fn new(compiled: &'a Compiled, old: &'a Input, present: &'a Input) -> MovedResults<'a> {
        MovedResults {
            compiled,
            old,
            present,
            alignment: Arc::new(Alignment::new(old, present)),
        }
    }

    /// A kernel whose text is gone is left out.
    pub fn kernels(&self) -> Vec<Unit> {
        let kernels = self.compiled.kernels.iter();
        kernels
            .filter_map(|placed| self.kernel(placed, &self.present.recipe.settings))
            .collect()
    }

    fn kernel(&self, placed: &Placed, settings: &Settings) -> Option<Unit> {
        let (range, last_line) = self.place(placed)?;
        let build = &self.compiled.build;
        let kernel = at_launch(placed, settings);
        let symbols: Vec<String> = [vec![kernel.symbol.clone()], kernel.callees].concat();
        let resources = ResourceUse {
            vendor: build.vendor,
            figures: kernel.resources,
            saved: None,
            model: kernel.model,
            spilling_loops: self.spilling_loops(placed),
            private_variables: self.private_variables(&symbols),
            listing: KernelListing {
                build: build.clone(),
                machine_code: self.machine_code(placed).cloned(),
                symbols,
                alignment: self.alignment.clone(),
            },
        };
        Some(Unit {
            kind: UnitKind::Kernel,
            name: placed.name.clone(),
            symbol: kernel.symbol,
            range,
            last_line,
            target: self.compiled.target.to_string(),
            doubts: kernel.doubts,
            compilation: Compilation {
                compiler: build.compiler.clone(),
                device: build.device.clone(),
                platform: build.platform.clone(),
                options: self.old.recipe.arguments(),
                includer: self.old.recipe.includer.clone(),
                command: settings.command.clone(),
            },
            resources: Some(Box::new(resources)),
            lines: self.lines(placed),
            ..Unit::default()
        })
    }

    /// A definition with the kernel's name is a better guide than the alignment, which cannot
    /// follow text that was moved past other text.
    fn place(&self, placed: &Placed) -> Option<(Range, Line)> {
        let (source, aligned) = (self.present.source(), self.alignment.range(placed.range));
        let old = self.old.source();
        let name = base_name(&placed.name);
        let had_name = old.word(old.token_from(placed.range.start)) == name;
        let named = (source.functions.iter())
            .filter(|function| {
                had_name
                    && old.fingerprint != source.fingerprint
                    && source.word(function.name) == name
            })
            .min_by_key(|function| {
                source.tokens[function.name]
                    .line
                    .distance(aligned.start.line)
            });
        if let Some(function) = named {
            return Some((
                source.tokens[function.name].range(),
                source.tokens[function.close].line,
            ));
        }
        let line = self.alignment.line(placed.range.start.line);
        let line = line.or((old.fingerprint == source.fingerprint).then_some(aligned.start.line))?;
        let is_another = |other: &Placed| {
            let other = base_name(&other.name);
            let mut here = source.functions_on(line);
            other != name && here.any(|function| source.word(function.name) == other)
        };
        if old.fingerprint != source.fingerprint && self.compiled.kernels.iter().any(is_another) {
            return None;
        }
        let range = Some(aligned)
            .filter(|range| range.start.line == line)
            .or(source.line_range(line))?;
        Some((
            range,
            self.alignment
                .line(placed.last_line)
                .unwrap_or(line)
                .max(line),
        ))
    }

    fn machine_code(&self, placed: &Placed) -> Option<&'a Arc<HashMap<String, Listing>>> {
        let code = &self.compiled.details.get()?.machine_code;
        code.contains_key(&placed.kernel.symbol).then_some(code)
    }

    fn lines(&self, placed: &Placed) -> Vec<CompiledLine> {
        let details = self.compiled.details.get();
        let live = details.and_then(|details| details.live_vgprs.get(&placed.kernel.symbol));
        let mut lines = BTreeMap::new();
        let own = placed.range.start.line..=placed.last_line;
        let machine_code = self.machine_code(placed);
        let counts = machine_code.map(|code| placement::instructions(code, &placed.kernel, own));
        for (old, &instructions) in counts.as_ref().unwrap_or(&placed.instructions) {
            if let Some(line) = self.alignment.line(*old) {
                let entry = lines.entry(line).or_insert(CompiledLine {
                    line,
                    ..CompiledLine::default()
                });
                entry.instructions += instructions;
                entry.live_vgprs = entry
                    .live_vgprs
                    .max(live.and_then(|live| live.get(old).copied()));
            }
        }
        let is_withheld = placed.kernel.doubts.iter().any(Doubt::withholds);
        lines.into_values().filter(|_| !is_withheld).collect()
    }

    fn spilling_loops(&self, placed: &Placed) -> Vec<SpillingLoop> {
        let own = placed.range.start.line..=placed.last_line;
        let loops = self.compiled.build.spilling_loops.iter();
        let moved = |found: &SpillingLoop| {
            let line = self.alignment.line(found.line)?;
            Some(SpillingLoop { line, ..*found })
        };
        // The instantiations of a template share their lines, so whose loop it is would be a guess.
        let sharing = self
            .compiled
            .kernels
            .iter()
            .filter(|other| other.range == placed.range);
        let is_alone = sharing
            .filter(|other| other.kernel.resources.vgpr_spills > Some(0))
            .count()
            == 1;
        loops
            .filter(|found| is_alone && own.contains(&found.line))
            .filter_map(moved)
            .collect()
    }

    fn private_variables(&self, symbols: &[String]) -> Vec<PrivateVariable> {
        let details = self.compiled.details.get();
        let of_symbol = |symbol| details?.private_variables.get(symbol);
        let mut variables: Vec<_> = symbols
            .iter()
            .filter_map(of_symbol)
            .flatten()
            .cloned()
            .collect();
        for location in variables.iter_mut().map(|variable| &mut variable.location) {
            location.file = location.file.as_deref().map(normal_path);
            if location.file.is_none() {
                let line = location.position.line;
                location.position.line = self.alignment.line(line).unwrap_or(line);
            }
        }
        variables.sort_by_key(|variable| std::cmp::Reverse(variable.bytes));
        variables
    }
}

/// The figures that another compile gave a kernel. A change of parameters changes a C++ kernel's
/// symbol; it is then known by its name, unless that is overloaded.
pub(super) fn resources_in(
    compiled: &Compiled,
    kernel: &Unit,
    is_overloaded: bool,
    settings: &Settings,
) -> Option<Resources> {
    let named = || (compiled.kernels.iter()).filter(|placed| placed.name == kernel.name);
    let only = || {
        named()
            .next()
            .filter(|_| !is_overloaded && named().count() == 1)
    };
    let placed = named()
        .find(|placed| placed.kernel.symbol == kernel.symbol)
        .or_else(only)?;
    Some(at_launch(placed, settings).resources)
}
