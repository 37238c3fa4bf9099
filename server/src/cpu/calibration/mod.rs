//! Makes a layer of an x86 model from timings of its instruction forms.
//!
//! The layer holds only what the timings contradict. A form is fitted after its twin with registers
//! and no mask, and starts from what was learnt of that.

mod latency;
mod probes;
mod subject;
mod throughput;
mod timings;

use std::fmt::Write;

pub(crate) use probes::{PERIOD, Probe};
pub(crate) use timings::{HEADER as TIMINGS_HEADER, Timings};

use super::model::Model;
use super::rules::{HEADER, exact_pattern};
use super::timing::Timing;
use super::{Cycles, Known};
use crate::asm::forms::Forms;
use crate::asm::instruction::{FormId, Traits};
use crate::asm::x86::encode::is_memory_class;
use crate::asm::{Instruction, Isa};
use subject::{Fitted, Subject};

/// The moves that carry a chain from one register file to another. Other fits rest on theirs.
const BRIDGES: [&str; 5] = ["movq", "vmovq", "kmovw", "vpmovm2d", "vpmovd2m"];

pub(crate) struct Layer {
    /// The model file.
    pub text: String,
    /// The forms that have a rule in it.
    pub corrected: Vec<FormId>,
}

/// The forms that have probes, and that the core has.
pub(crate) fn timeable_forms(
    core: &'static Known,
    is_wanted: impl Fn(FormId) -> bool,
) -> Vec<FormId> {
    let forms = Forms::of(Isa::X86);
    let is_on_core = |&form: &FormId| core.fields(form).is_some();
    let has_probes = |&form: &FormId| Probe::Throughput.lines(form).is_some();
    forms
        .all()
        .filter(|&form| is_wanted(form))
        .filter(is_on_core)
        .filter(has_probes)
        .collect()
}

/// A layer to lie over all that is built in for the core.
pub(crate) fn fit(core: &'static Known, timings: &Timings, source: &str) -> Layer {
    fit_over(Model::new(core, &[]), timings, source)
}

/// The core's own built-in layer of measurements.
pub(crate) fn fit_built_in(core: &'static Known, timings: &Timings, source: &str) -> Layer {
    fit_over(Model::unmeasured(core), timings, source)
}

fn fit_over(mut model: Model, timings: &Timings, source: &str) -> Layer {
    let forms = Forms::of(Isa::X86);
    let mut text = format!(
        "{HEADER}\n# Made from timings of this core's instructions. Put changes in another file.\n\
         cores {}\nsource {source}\n",
        model.name
    );
    let measured = |key, probe| timings.0.get(&forms.find(key)?)?.get(&probe).copied();
    let width =
        measured("nop m32", Probe::Throughput).map(|cycles: Cycles| cycles.recip().round() as u32);
    // A disturbance can only make a core seem narrower.
    if let Some(width) = width.filter(|&it| it > model.parameters.issue_width) {
        model.parameters.issue_width = width;
        let _ = writeln!(text, "set issue-width={width}");
    }
    let is_timed = |form| timings.0.contains_key(&form);
    let mut order = timeable_forms(model.known, |form| {
        is_timed(form) || twin(form).is_some_and(is_timed)
    });
    order.sort_by_key(|&form| {
        (
            twin(form).is_some(),
            !BRIDGES.contains(&forms.row(form).parts().0),
        )
    });
    let mut fitted = Fitted::new(&model);
    let mut rules = Vec::new();
    for form in order {
        let Some(mut subject) = Subject::new(form, timings, &fitted) else {
            continue;
        };
        if let Some(twin) = twin(form).and_then(|twin| Subject::new(twin, timings, &fitted)) {
            subject.inherit(&twin);
        }
        latency::fit(&mut subject);
        throughput::fit(&mut subject);
        let (instruction, base, timing) = subject.finish();
        let fields = timing.fields_over(&base, &model.ports);
        if !fields.is_empty() {
            let pattern =
                exact_pattern(&instruction, deciding_traits(&model, &instruction, &fields));
            rules.push((form, format!("{pattern} : {fields}\n")));
        }
        fitted.insert(form, timing);
    }
    rules.sort();
    Layer {
        corrected: rules.iter().map(|&(form, _)| form).collect(),
        text: rules.iter().fold(text, |text, (_, rule)| text + rule),
    }
}

/// The same operation on registers, without a mask.
fn twin(form: FormId) -> Option<FormId> {
    let forms = Forms::of(Isa::X86);
    let (mnemonic, classes, _) = forms.row(form).parts();
    let is_twin = |&other: &FormId| {
        let (_, own, tags) = forms.row(other).parts();
        let is_alike = |(own, class): (&str, &str)| match is_memory_class(class) {
            true => !is_memory_class(own) && own != "imm",
            false => own == class,
        };
        tags.is_empty()
            && own.split(',').count() == classes.split(',').count()
            && own.split(',').zip(classes.split(',')).all(is_alike)
    };
    let is_store = is_memory_class(classes);
    let mut twins = forms.with_mnemonic(mnemonic).filter(is_twin);
    // With several, as from general or vector registers, it is not known which one is meant.
    twins
        .next()
        .filter(|&twin| twin != form && !is_store && twins.next().is_none())
}

/// The traits with which the model times the instruction otherwise, in these fields. The probes
/// say nothing of those variants, such as an idiom or a locked update.
fn deciding_traits(model: &Model, instruction: &Instruction, fields: &str) -> Traits {
    let names: Vec<&str> = fields
        .split(' ')
        .filter_map(|it| Some(it.split_once('=')?.0))
        .collect();
    let timing = |traits| {
        let variant = Instruction {
            traits,
            ..instruction.clone()
        };
        model.timing(&variant).unwrap_or_default()
    };
    let own = timing(instruction.traits);
    let differs = |other: &Timing| {
        let changes = other.fields_over(&own, &model.ports);
        changes
            .split(' ')
            .filter_map(|it| it.split_once('='))
            .any(|(name, _)| names.contains(&name))
    };
    let of_addresses = Traits::BASED
        | Traits::INDEXED
        | Traits::SCALED
        | Traits::DISPLACED
        | Traits::RELATIVE
        | Traits::NEGATIVE;
    let classes = Forms::of(Isa::X86).row(instruction.form).parts().1;
    let mut impossible = Traits::LOADS | Traits::STORES | Traits::REPEATED;
    impossible.set(of_addresses, !classes.split(',').any(is_memory_class));
    impossible.set(
        Traits::LOCKED,
        !(instruction.loads() && instruction.stores()),
    );
    impossible.set(Traits::HIGH | Traits::ACCUMULATOR, !classes.contains("r8"));
    let possible = impossible.complement().iter();
    let toggled = possible.filter(|&flag| differs(&timing(instruction.traits ^ flag)));
    let mut deciding: Traits = toggled.collect();
    // Some rules need three parts in an address at once.
    if differs(&timing(
        instruction.traits | (Traits::INDEXED | Traits::DISPLACED).difference(impossible),
    )) {
        deciding |= Traits::INDEXED;
    }
    deciding
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::asm::{self, Syntax};
    use crate::cpu::{InstructionCost, known, user};

    /// The costs on Skylake with a layer from these timings.
    fn costs<const COUNT: usize>(rows: &str, texts: [&str; COUNT]) -> [InstructionCost; COUNT] {
        let core = &known()[known::position("skylake").unwrap()];
        let timings = Timings::parse(&format!("{}\n{rows}", timings::HEADER)).unwrap();
        assert_eq!(Timings::parse(&timings.to_string()).as_ref(), Ok(&timings));
        let files = [user::File {
            name: "layer.model".into(),
            text: Ok(fit(core, &timings, "a test").text),
        }];
        let model = Model::new(core, &files);
        assert_eq!(model.problems, [""; 0]);
        texts.map(|text| {
            model
                .cost(&asm::parse(text, Syntax::Intel).unwrap())
                .unwrap()
        })
    }

    #[test]
    fn timings_reach_the_form_and_its_memory_twin_but_not_its_idiom() {
        let rows = "vpxor ymm,ymm,ymm\tthroughput=1 1>0=2 2>0=2 vpshufb=3 vmulpd=1\n\
                    imul r64,r64\tthroughput=1 0>0=3 1>0=5\n\
                    vaddpd ymm,ymm,ymm\tthroughput=0.51 1>0=4.03\n";
        let texts = [
            "vpxor ymm0, ymm1, ymm2",
            "vpxor ymm0, ymm1, [rax]",
            "vpxor ymm0, ymm1, ymm1",
            "imul rax, rbx",
            "vaddpd ymm0, ymm1, ymm2",
        ];
        let [xor, from_memory, idiom, product, sum] = costs(rows, texts);
        let shuffle_port = costs("", ["vpshufb xmm0, xmm1, xmm2"])[0].pressure.clone();
        assert_eq!(
            (xor.latency, xor.throughput, xor.pressure),
            (Some(2.0), Some(1.0), shuffle_port)
        );
        assert_eq!(
            (from_memory.latency, from_memory.throughput),
            (Some(2.0), Some(1.0))
        );
        assert_eq!((idiom.latency, idiom.pressure), (Some(0.0), Vec::new()));
        let pairs = product.pair_latencies();
        let into_register = pairs.iter().filter(|pair| pair.result.name == "rax");
        assert_eq!(
            Vec::from_iter(into_register.map(|pair| pair.cycles)),
            [3.0, 5.0]
        );
        assert_eq!((sum.latency, sum.throughput), (Some(4.0), Some(0.5)));
    }

    #[test]
    fn further_timings_undo_a_disturbed_one_and_confirm_a_true_one() {
        let core = &known()[known::position("skylake").unwrap()];
        let timings = |shift: f64, product: f64| {
            let rows =
                format!("vpsrld xmm,xmm,imm\tthroughput={shift}\nimul r64,r64\t0>0={product}");
            Timings::parse(&format!("{}\n{rows}", timings::HEADER)).unwrap()
        };
        for disturbed in [1.0, 0.33] {
            let first = timings(disturbed, 5.0);
            assert!(fit(core, &first, "a test").text.contains("vpsrld"));
            let all = Timings::median([first, timings(0.5, 5.1), timings(0.51, 4.9)]);
            let text = fit(core, &all, "a test").text;
            assert!(text.contains("imul") && !text.contains("vpsrld"), "{text}");
        }
    }

    #[test]
    fn a_chain_through_a_register_that_is_only_written_is_a_false_dependency() {
        let [count] = costs(
            "lzcnt r64,r64\tthroughput=1 0>0=3 1>0=3\n",
            ["lzcnt rax, rbx"],
        );
        assert!(
            count
                .instruction
                .reads
                .iter()
                .any(|read| read.name == "rax")
        );
    }
}
