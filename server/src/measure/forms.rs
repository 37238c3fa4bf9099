//! Times the instruction forms of this CPU.

use super::loops::{self, Refusal, Statement};
use super::timer::protocol::Sampling;
use crate::asm::Syntax;
use crate::asm::instruction::FormId;
use crate::cpu::calibration::{PERIOD, Probe, Timings};
use crate::toolchain::Cancel;

const SAMPLING: Sampling = Sampling {
    sample_cycles: 6000,
    samples: 7,
    patience_ms: 60,
};
/// A body has about this many instructions, so that its closing branch hardly counts.
const BODY_INSTRUCTIONS: usize = 48;
/// The forms that one processor times between two reports of progress.
const FORMS_PER_BATCH: usize = 100;
/// The probes that were disturbed are tried again.
const ATTEMPTS: usize = 3;

/// A form that faults, or that this CPU lacks, is left out. `progress` gets the count of forms that
/// were just finished.
pub(crate) fn time(
    forms: &[FormId],
    processors: usize,
    cancel: &Cancel,
    progress: impl Fn(usize),
) -> Result<Timings, Refusal> {
    let mut timings = Timings::default();
    for batch in forms.chunks(FORMS_PER_BATCH * processors) {
        // Each fault costs a new process, so a form's other probes wait until its first has run.
        let first = batch.iter().map(|&form| (form, Probe::Throughput));
        let disturbed = time_probes(first.collect(), &mut timings, processors, cancel)?;
        // On a core that is always shared, each further probe would only use up its patience.
        if timings.0.is_empty() && disturbed > 0 {
            break;
        }
        let running = batch.iter().filter(|form| timings.0.contains_key(form));
        let others = running.flat_map(|&form| Probe::all().skip(1).map(move |probe| (form, probe)));
        time_probes(others.collect(), &mut timings, processors, cancel)?;
        progress(batch.len());
    }
    Ok(timings)
}

/// Gives the count of probes that were disturbed in every attempt.
fn time_probes(
    probes: Vec<(FormId, Probe)>,
    timings: &mut Timings,
    processors: usize,
    cancel: &Cancel,
) -> Result<usize, Refusal> {
    let with_body = |(form, probe): (FormId, Probe)| {
        let lines = probe.lines(form)?;
        let rounds = BODY_INSTRUCTIONS.div_ceil(lines.len());
        let statement = |text: &String| Statement {
            text: text.clone(),
            syntax: Syntax::Intel,
            is_taken: false,
        };
        let body = Vec::from_iter(
            lines
                .iter()
                .cycle()
                .take(rounds * lines.len())
                .map(statement),
        );
        Some((form, probe, rounds * PERIOD, body))
    };
    let mut pending: Vec<_> = probes.into_iter().filter_map(with_body).collect();
    for _ in 0..ATTEMPTS {
        if pending.is_empty() {
            break;
        }
        let bodies: Vec<&[Statement]> = pending.iter().map(|(.., body)| &body[..]).collect();
        let mut results = loops::time_briefly(&bodies, SAMPLING, processors, cancel)?.into_iter();
        pending.retain(|&(form, probe, copies, _)| match results.next() {
            Some(Ok(cycles)) if cycles > 0.0 => {
                timings
                    .0
                    .entry(form)
                    .or_default()
                    .insert(probe, cycles / copies as f64);
                false
            }
            Some(Ok(_) | Err(Refusal::Disturbed)) => true,
            _ => false,
        });
    }
    Ok(pending.len())
}
