//! Saved figures, and what got worse since. Entries go by name, so moving code changes nothing.

mod pairing;

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::wording::{loop_title, rounded};
use super::{Kernel, Loop, Report};
use crate::asm::forms::Forms;
use crate::source::{Code, Diagnostic, Range, Severity, Text};

const VERSION: u64 = 1;

/// The one figure of which more is better.
const OCCUPANCY: &str = "occupancy";

#[derive(Serialize, Deserialize)]
pub(crate) struct Baseline {
    version: u64,
    /// By path from the baseline's folder.
    pub files: BTreeMap<String, Vec<Entry>>,
}

/// A kernel or a loop on one target.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Entry {
    /// The kernel, or the function that holds the loop.
    pub name: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    label: Option<String>,
    /// What tells it from others of its name: a C++ kernel's symbol, or a loop's mnemonics, as in
    /// `add jne 4*vfmadd231pd`.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    signature: String,
    pub target: String,
    /// What made the figures: the compiler, or for a loop our own release.
    compiler: String,
    figures: BTreeMap<String, serde_json::Number>,
}

/// An entry for today's code, and how to point at it.
pub(crate) struct Current {
    pub entry: Entry,
    title: String,
    range: Range,
}

#[derive(Default)]
pub(crate) struct Comparison {
    pub diagnostics: Vec<Diagnostic>,
    pub compared: usize,
    /// Those noted so far.
    compiler_changes: BTreeSet<(String, String)>,
}

impl Default for Baseline {
    fn default() -> Baseline {
        Baseline {
            version: VERSION,
            files: BTreeMap::new(),
        }
    }
}

impl Baseline {
    pub fn parse(text: &str) -> Result<Baseline, String> {
        let value: serde_json::Value =
            serde_json::from_str(text).map_err(|error| error.to_string())?;
        match value["version"].as_u64() {
            Some(VERSION) => serde_json::from_value(value).map_err(|error| error.to_string()),
            Some(other) => Err(format!(
                "it has version {other}, and this release reads version {VERSION}"
            )),
            None => Err("it has no version".into()),
        }
    }
}

pub(crate) fn current(report: &Report, lines: &Text) -> Vec<Current> {
    let kernels = report.kernels().map(|kernel| Current {
        entry: Entry::of_kernel(kernel),
        title: format!("`{}`", kernel.name),
        range: kernel.range,
    });
    let loops = report.loops().map(|found| Current {
        entry: Entry::of_loop(found),
        title: loop_title(found),
        range: lines.trimmed_range(found.first_line()),
    });
    kernels.chain(loops).collect()
}

impl Entry {
    fn of_kernel(kernel: Kernel) -> Entry {
        let resources = kernel.resources;
        let figures = [
            ("vgprs", resources.vgprs),
            ("agprs", resources.agprs),
            ("sgprs", resources.sgprs),
            ("lds_bytes", resources.lds_bytes),
            ("scratch_bytes", resources.scratch_bytes),
            ("vgpr_spills", resources.vgpr_spills),
            ("sgpr_spills", resources.sgpr_spills),
            (OCCUPANCY, resources.occupancy),
        ];
        let known = |(key, figure): (&str, Option<u32>)| Some((key.into(), figure?.into()));
        Entry {
            name: kernel.name.clone(),
            signature: if kernel.symbol == kernel.name {
                String::new()
            } else {
                kernel.symbol.clone()
            },
            target: kernel.target.clone(),
            compiler: kernel.compilation.compiler.clone(),
            figures: figures.into_iter().filter_map(known).collect(),
            ..Entry::default()
        }
    }

    fn of_loop(found: Loop) -> Entry {
        let cycles = serde_json::Number::from_f64(rounded(found.cost.cycles));
        let cycles = cycles.map(|cycles| ("cycles".into(), cycles));
        let unknown = (
            "unknown_instructions".into(),
            found.unknown_instructions().into(),
        );
        let forms = Forms::of(found.code.core.isa);
        let costs =
            (found.body.iter()).flat_map(|&index| &found.code.instructions[index].costed.cost);
        let mnemonics = costs.map(|cost| forms.row(cost.instruction.form).parts().0);
        Entry {
            name: found.function.clone().unwrap_or_default(),
            label: found.label().map(String::from),
            signature: pairing::summary(mnemonics),
            target: found.code.core.name.into(),
            compiler: concat!("kernel-lens ", env!("CARGO_PKG_VERSION")).into(),
            figures: cycles.into_iter().chain([unknown]).collect(),
        }
    }
}

/// `tolerance` is the share by which a figure may get worse.
pub(crate) fn compare(saved: &[Entry], current: &[Current], tolerance: f64) -> Comparison {
    let mut groups: BTreeMap<_, (Vec<&Entry>, Vec<&Current>)> = BTreeMap::new();
    for old in saved {
        let (before, _) = groups.entry((&old.name, &old.target)).or_default();
        before.push(old);
    }
    for now in current {
        let (_, after) = groups
            .entry((&now.entry.name, &now.entry.target))
            .or_default();
        after.push(now);
    }
    let targets: BTreeSet<_> = current.iter().map(|now| &now.entry.target).collect();
    let mut comparison = Comparison::default();
    for ((_, target), (before, after)) in groups {
        let partners =
            pairing::partners(&before, &Vec::from_iter(after.iter().map(|it| &it.entry)));
        let mut gone: Vec<_> = before.into_iter().map(Some).collect();
        for (now, partner) in after.into_iter().zip(partners) {
            comparison.add(partner.and_then(|place| gone[place].take()), now, tolerance);
        }
        for old in gone
            .into_iter()
            .flatten()
            .filter(|_| targets.contains(target))
        {
            let name = format!("{} {}", old.name, old.label.as_deref().unwrap_or_default());
            let name = name.trim();
            let message = format!("`{name}` on {target} is in the baseline, but no longer here");
            comparison.note(Range::default(), Severity::Info, message);
        }
    }
    comparison
}

impl Comparison {
    fn add(&mut self, old: Option<&Entry>, now: &Current, tolerance: f64) {
        let subject = format!("{} on {}", now.title, now.entry.target);
        let Some(old) = old else {
            let message = format!("{subject} is not in the baseline");
            return self.note(now.range, Severity::Info, message);
        };
        self.compared += 1;
        let (was, is) = (&old.compiler, &now.entry.compiler);
        if was != is && self.compiler_changes.insert((was.clone(), is.clone())) {
            let message = format!(
                "the compiler changed from {was} to {is} since the baseline; that alone can move \
                 figures"
            );
            self.note(now.range, Severity::Warning, message);
        }
        let worse = regressions(old, &now.entry, tolerance).join(", ");
        if !worse.is_empty() {
            let message = format!("{subject} regressed from the baseline: {worse}");
            self.note(now.range, Severity::Error, message);
        }
    }

    fn note(&mut self, range: Range, severity: Severity, message: String) {
        let diagnostic = Diagnostic::new(range, severity, Code::Budget, message);
        self.diagnostics.push(diagnostic);
    }
}

fn regressions(old: &Entry, new: &Entry, tolerance: f64) -> Vec<String> {
    let regression = |(key, before): (&String, &serde_json::Number)| {
        let Some(after) = new.figures.get(key) else {
            return Some(format!("{key} {before} -> unknown"));
        };
        let (was, is) = (before.as_f64()?, after.as_f64()?);
        let worse_by = if key == OCCUPANCY { was - is } else { is - was };
        (worse_by > was.abs() * tolerance + 1e-9).then(|| format!("{key} {before} -> {after}"))
    };
    old.figures.iter().filter_map(regression).collect()
}

#[cfg(test)]
impl From<Entry> for Current {
    fn from(entry: Entry) -> Current {
        Current {
            entry,
            title: String::new(),
            range: Range::default(),
        }
    }
}
