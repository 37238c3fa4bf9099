//! The stored form of a baseline.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Number, Value};

use crate::analysis::wording::rounded;
use crate::analysis::{GpuLoop, Kernel, Loop, Report, Unit};
use crate::asm::forms::Forms;
use crate::asm::text::split_word;

const VERSION: u64 = 1;

/// The one figure of which more is better.
pub(super) const OCCUPANCY: &str = "occupancy";

/// What stands before our release as the `compiler` of assembly.
pub(super) const OWN_NAME: &str = "kernel-lens ";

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
    pub(super) label: Option<String>,
    /// What tells it from others of its name: a C++ kernel's symbol, or a loop's mnemonics, as in
    /// `add jne 4*vfmadd231pd`.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub(super) signature: String,
    pub target: String,
    /// What made the code: the compiler, or for assembly our own name and release.
    pub(super) compiler: String,
    /// The release of kernel-lens that saved it. The first release did not write this.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) release: Option<String>,
    pub(super) figures: BTreeMap<String, Number>,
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
        let value: Value = serde_json::from_str(text).map_err(|error| error.to_string())?;
        match value["version"].as_u64() {
            Some(VERSION) => serde_json::from_value(value).map_err(|error| error.to_string()),
            Some(other) => Err(format!(
                "it has version {other}, and this release reads version {VERSION}"
            )),
            None => Err("it has no version".into()),
        }
    }
}

impl Entry {
    /// An entry for each kernel and loop of a report.
    pub fn all_of(report: &Report) -> impl Iterator<Item = (Entry, &Unit)> {
        let kernels = (report.kernels()).map(|kernel| (Entry::of_kernel(kernel), kernel.unit));
        let loops = (report.loops()).map(|found| (Entry::of_loop(found), found.unit));
        let gpu_loops = (report.gated_gpu_loops()).map(|it| (Entry::of_gpu_loop(it), it.unit));
        kernels.chain(loops).chain(gpu_loops)
    }

    /// All that it says of the code, whatever made it.
    pub(super) fn content(&self) -> impl std::hash::Hash + Eq {
        (
            &self.name,
            &self.label,
            &self.signature,
            &self.target,
            &self.figures,
        )
    }

    fn of_unit(unit: &Unit) -> Entry {
        let release = env!("CARGO_PKG_VERSION");
        Entry {
            target: unit.target.clone(),
            compiler: match unit.compilation.compiler.as_str() {
                "" => format!("{OWN_NAME}{release}"),
                compiler => compiler.into(),
            },
            release: Some(release.into()),
            ..Entry::default()
        }
    }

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
        let symbol = Some(&kernel.symbol).filter(|&symbol| *symbol != kernel.name);
        Entry {
            name: kernel.name.clone(),
            signature: symbol.cloned().unwrap_or_default(),
            figures: figures.into_iter().filter_map(known).collect(),
            ..Entry::of_unit(&kernel)
        }
    }

    fn of_loop(found: Loop) -> Entry {
        let forms = Forms::of(found.code.core.isa);
        let costs = (0..found.body.len()).flat_map(|place| &found.instruction(place).costed.cost);
        let mnemonics = costs.map(|cost| forms.row(cost.instruction.form).parts().0);
        Entry::of_cycles(
            &found,
            found.cost.cycles,
            found.unknown_instructions(),
            summary(mnemonics),
        )
    }

    fn of_gpu_loop(found: GpuLoop) -> Entry {
        let mnemonic = |&id| split_word(found.code.program().statement_text(id)).0;
        let cycles = found.cycles().value.unwrap_or(0.0);
        Entry::of_cycles(
            &found,
            cycles,
            found.unknown_instructions(),
            summary(found.body.iter().map(mnemonic)),
        )
    }

    fn of_cycles(unit: &Unit, cycles: f64, unknown: u32, signature: String) -> Entry {
        let cycles = Number::from_f64(rounded(cycles)).map(|cycles| ("cycles".into(), cycles));
        let unknown = ("unknown_instructions".into(), unknown.into());
        Entry {
            name: unit.function.clone().unwrap_or_default(),
            label: unit.label().map(String::from),
            signature,
            figures: cycles.into_iter().chain([unknown]).collect(),
            ..Entry::of_unit(unit)
        }
    }
}

/// Each mnemonic with its count, as a baseline stores them.
pub(super) fn summary<'a>(mnemonics: impl Iterator<Item = &'a str>) -> String {
    let mut counts: BTreeMap<&str, u32> = BTreeMap::new();
    mnemonics.for_each(|name| *counts.entry(name).or_default() += 1);
    let word = |(name, count): (&str, u32)| match count {
        1 => name.to_owned(),
        _ => format!("{count}*{name}"),
    };
    counts.into_iter().map(word).collect::<Vec<_>>().join(" ")
}
