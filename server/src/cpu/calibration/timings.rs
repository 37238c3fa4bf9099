//! What the probes took, and the file that keeps it.

use std::collections::BTreeMap;
use std::fmt;

use super::probes::Probe;
use crate::asm::Isa;
use crate::asm::forms::Forms;
use crate::asm::instruction::FormId;
use crate::cpu::Cycles;

pub(crate) const HEADER: &str = "kernel-lens timings 1";

/// Cycles per copy of the form, for each probe that could be timed.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct Timings(pub BTreeMap<FormId, BTreeMap<Probe, Cycles>>);

impl Timings {
    /// Gives each probe the median of its timings, or the faster of two. Other work adds time, but
    /// a change of the core's clock can also take some away.
    pub fn median(runs: impl IntoIterator<Item = Timings>) -> Timings {
        let mut samples: BTreeMap<(FormId, Probe), Vec<Cycles>> = BTreeMap::new();
        for (form, probes) in runs.into_iter().flat_map(|run| run.0) {
            for (probe, cycles) in probes {
                samples.entry((form, probe)).or_default().push(cycles);
            }
        }
        let mut medians = Timings::default();
        for ((form, probe), mut cycles) in samples {
            cycles.sort_by(Cycles::total_cmp);
            let median = cycles[(cycles.len() - 1) / 2];
            medians.0.entry(form).or_default().insert(probe, median);
        }
        medians
    }

    /// After the header, a line is a comment, or a form, a tab, and words such as `1>0=3`.
    pub fn parse(text: &str) -> Result<Timings, String> {
        let mut lines = (1..).zip(text.lines());
        if lines.next().is_none_or(|(_, first)| first != HEADER) {
            return Err(format!("its first line is not `{HEADER}`"));
        }
        let probes: BTreeMap<String, Probe> = Probe::all().map(|it| (it.name(), it)).collect();
        let timing = |word: &str| {
            let (name, cycles) = word.split_once('=')?;
            Some((*probes.get(name)?, crate::cpu::timing::cycles(cycles).ok()?))
        };
        let row = |line: &str| {
            let (key, words) = line.split_once('\t')?;
            let timings = words.split_whitespace().map(timing).collect::<Option<_>>();
            Forms::of(Isa::X86).find(key).zip(timings)
        };
        let rows = lines.filter(|(_, line)| !line.is_empty() && !line.starts_with('#'));
        let rows = rows.map(|(number, line)| {
            row(line).ok_or_else(|| format!("line {number} is not a form and its timings"))
        });
        rows.collect::<Result<_, _>>().map(Timings)
    }
}

impl fmt::Display for Timings {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        writeln!(formatter, "{HEADER}")?;
        for (&form, timings) in &self.0 {
            let word = |(probe, cycles): (&Probe, &Cycles)| {
                format!("{}={}", probe.name(), (cycles * 100.0).round() / 100.0)
            };
            let words: Vec<String> = timings.iter().map(word).collect();
            writeln!(
                formatter,
                "{}\t{}",
                Forms::of(Isa::X86).row(form).key,
                words.join(" ")
            )?;
        }
        Ok(())
    }
}
