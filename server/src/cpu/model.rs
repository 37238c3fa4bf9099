//! One core's model, and the cost of an instruction on it.

use std::sync::Arc;

use dashmap::DashMap;
use rustc_hash::FxBuildHasher;

use super::rules::{Author, Parameters, Reader, Rule, RuleList};
use super::sorted::SortedRules;
use super::timing::Timing;
use super::{InstructionCost, Known, PortSet, user};
use crate::asm::forms::Forms;
use crate::asm::instruction::{FormId, Traits};
use crate::asm::{Instruction, Isa, Unknown};

/// A core of the catalogue: its model's files last as long as the program.
pub(crate) type Core = Model<'static>;

/// A generated table, and the rules over it. These stay in their files' texts.
pub(crate) struct Model<'files> {
    /// LLVM's name.
    pub name: &'static str,
    pub isa: Isa,
    /// The core whose tables stand in for this one's.
    pub borrowed_from: Option<&'static str>,
    /// Bit `i` of a `PortSet` is `ports[i]`.
    pub ports: Vec<String>,
    pub parameters: Parameters,
    /// What was left out of the user's model files, and why.
    pub problems: Vec<String>,
    pub known: &'static Known,
    /// It stands in for this machine's core, which has no model.
    pub is_stand_in: bool,
    /// A layer of timings of this very machine lies over it.
    pub is_calibrated: bool,
    rules: RuleList<'files>,
    /// What the rules gave so far. It cannot outgrow the table of forms.
    timings: DashMap<(FormId, Traits), Arc<Timing>, FxBuildHasher>,
}

/// One step on the way to an instruction's timing.
pub(crate) struct Layer<'files> {
    /// `file:line`; `None` for the generated table.
    pub place: Option<String>,
    pub source: &'files str,
    pub fields: &'files str,
}

impl<'files> Model<'files> {
    pub(super) fn new(known: &'static Known, user_files: &'files [user::File]) -> Model<'files> {
        Model::layered(known, known.measured, user_files)
    }

    /// Without the built-in layer of measurements, which is fitted over this.
    pub(super) fn unmeasured(known: &'static Known) -> Model<'files> {
        Model::layered(known, None, &[])
    }

    fn layered(
        known: &'static Known,
        measured: Option<&'static SortedRules>,
        user_files: &'files [user::File],
    ) -> Model<'files> {
        let mut reader = Reader::new(known);
        for (name, text) in known.corrections {
            reader.read(known, name, text, Author::Us);
        }
        if let Some(layer) = measured {
            reader.read(known, layer.file, layer.head, Author::Us);
            reader.rules.push_sorted(layer);
        }
        for file in user_files {
            match &file.text {
                Ok(text) => reader.read(known, &file.name, text, file.author()),
                Err(error) => reader.problems.push(format!("{}: {error}", file.name)),
            }
        }
        Model {
            name: known.name,
            isa: known.isa,
            borrowed_from: known.borrowed_from,
            ports: reader.ports,
            parameters: reader.parameters,
            problems: reader.problems,
            known,
            is_stand_in: false,
            is_calibrated: user_files.iter().any(user::File::is_calibration),
            rules: reader.rules,
            timings: DashMap::with_hasher_and_shard_amount(FxBuildHasher, 4),
        }
    }

    /// The error says which extension the instruction needs.
    pub fn cost(&self, instruction: &Instruction) -> Result<InstructionCost, Unknown> {
        Ok(self.cost_with(instruction, self.timing(instruction)?))
    }

    /// Where an instruction's timing comes from, in the order that the layers apply.
    pub fn layers(&self, instruction: &Instruction) -> Result<Vec<Layer<'files>>, Unknown> {
        let generated = Layer {
            place: None,
            source: "LLVM 22's scheduling model",
            fields: self.generated_fields(instruction)?,
        };
        let layer = |rule: Rule<'files>| Layer {
            place: Some(format!("{}:{}", rule.file, rule.line)),
            source: rule.source,
            fields: rule.fields,
        };
        Ok(std::iter::once(generated)
            .chain(self.rules_for(instruction).map(layer))
            .collect())
    }

    /// Such as `p0+p1`.
    pub fn port_names(&self, ports: PortSet) -> String {
        ports.names(&self.ports)
    }

    fn generated_fields(&self, instruction: &Instruction) -> Result<&'static str, Unknown> {
        let forms = Forms::of(self.isa);
        self.known.fields(instruction.form).ok_or_else(|| {
            let row = forms.row(instruction.form);
            let (mnemonic, core) = (row.parts().0, self.name);
            Unknown(match row.extension {
                "" => format!("{core} lacks this form of `{mnemonic}`"),
                extension => {
                    format!("this form of `{mnemonic}` needs {extension}, which {core} lacks")
                }
            })
        })
    }

    pub(super) fn timing(&self, instruction: &Instruction) -> Result<Arc<Timing>, Unknown> {
        let key = (instruction.form, all_traits(instruction));
        if let Some(timing) = self.timings.get(&key) {
            return Ok(timing.clone());
        }
        let mut timing = Timing::default();
        let generated = self.generated_fields(instruction)?;
        timing.apply(generated, &self.ports).map_err(Unknown)?;
        for rule in self.rules_for(instruction) {
            // Only an import that was edited can fail here.
            let at_its_place = |error| Unknown(format!("{}:{}: {error}", rule.file, rule.line));
            timing
                .apply(rule.fields, &self.ports)
                .map_err(at_its_place)?;
        }
        Ok(self.timings.entry(key).or_insert(Arc::new(timing)).clone())
    }

    fn rules_for(&self, instruction: &Instruction) -> impl Iterator<Item = Rule<'files>> {
        let form = Forms::of(self.isa).row(instruction.form).parts();
        self.rules
            .matching(form, all_traits(instruction))
            .into_iter()
    }
}

fn all_traits(instruction: &Instruction) -> Traits {
    let mut traits = instruction.traits;
    traits.set(Traits::LOADS, instruction.loads());
    traits.set(Traits::STORES, instruction.stores());
    traits
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cpu::known;

    #[test]
    fn every_correction_is_valid_and_has_a_source() {
        for core in known() {
            let measured = core
                .measured
                .map(|it| (it.file, [it.head, it.rules].concat()));
            let measured = measured.as_ref().map(|(file, text)| (*file, text.as_str()));
            // A user's file is checked as it is read, but lends a derived core none of its lender's lines.
            let is_derived = core.derived_from.is_some();
            let author = if is_derived { Author::Us } else { Author::User };
            let mut reader = Reader::new(core);
            for (name, text) in core.corrections.iter().copied().chain(measured) {
                reader.read(core, name, text, author);
            }
            for rule in reader.rules.iter().filter(|_| is_derived) {
                assert_eq!(reader.check(rule, core), Ok(()), "{}", core.name);
            }
            assert_eq!(reader.problems, [""; 0], "{}", core.name);
            assert!(
                reader.rules.iter().all(|rule| !rule.source.is_empty()),
                "{}",
                core.name
            );
        }
    }

    #[test]
    fn every_generated_timing_is_valid() {
        for known in known() {
            let (forms, ports) = (Forms::of(known.isa), Reader::new(known).ports);
            let all: std::collections::HashSet<_> =
                forms.all().filter_map(|form| known.fields(form)).collect();
            assert!(all.len() > 20, "{}", known.name);
            for fields in all {
                assert_eq!(
                    Timing::default().apply(fields, &ports),
                    Ok(()),
                    "{}",
                    known.name
                );
            }
        }
    }
}
