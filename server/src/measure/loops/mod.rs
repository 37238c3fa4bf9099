//! Times a loop on this CPU, apart from the program that it is in.
//!
//! One iteration is traced on unknown values, and a state is solved from that. A rehearsal shows that
//! the loop then runs as planned. Its cycles are the growth of its time with its trip count, which
//! leaves out the setup and the exit.

mod body;
mod code;
mod linear;
mod regions;
mod state;
mod trace;

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::timer::protocol::{Effort, Outcome, Program, Request, Sampling, Stop};
use super::timer::{self, IS_SUPPORTED};
use crate::asm::Isa;
use crate::cpu;
use crate::toolchain::{Cancel, RunError};
use body::Decoded;
pub(crate) use body::{Body, Measurement, Refusal, Statement, Timed};
use code::{Built, Plan, Rehearsal};
use state::State;
use trace::Trace;

const SAMPLING: Sampling = Sampling {
    sample_cycles: 20_000,
    samples: 40,
    patience_ms: 2000,
};
/// The longest run has about this many instructions, within these trip counts.
const RUN_INSTRUCTIONS: i64 = 16_000;
const TRIPS: std::ops::RangeInclusive<i64> = 32..=2048;
/// The share by which two slopes of a steady loop may differ.
const STEADY: f64 = 0.06;
const ATTEMPTS: usize = 3;

pub(crate) fn time(body: &Body, cancel: &Cancel) -> Timed {
    if body.statements.iter().any(|it| it.syntax.isa() != Isa::X86) {
        return Err(Refusal::OtherIsa);
    }
    if !IS_SUPPORTED {
        return Err(Refusal::UnsupportedMachine);
    }
    let statements = decode(&body.statements)?;
    // What cannot be followed may have changed any register.
    let lead_in = body.lead_in.iter().rev().map_while(|it| it.decode(0).ok());
    let mut lead_in: Vec<Decoded> = lead_in.collect();
    lead_in.reverse();
    let trace = Trace::of(&statements);
    let most_trips =
        (RUN_INSTRUCTIONS / statements.len().max(1) as i64).clamp(*TRIPS.start(), *TRIPS.end());

    // A loop whose path ends by falling into its label is repeated, as a region is.
    let is_closed = body.is_closed && statements.last().is_some_and(Decoded::is_branch);
    let exits: Vec<usize> = state::exits(&trace).filter(|_| is_closed).collect();
    let mut refusal = Refusal::Unsteady;
    // The lead-in's constants may fix addresses or trip counts that cannot run here.
    let lead_ins = [&lead_in[..]]
        .into_iter()
        .chain((!lead_in.is_empty()).then_some(&[][..]));
    for lead_in in lead_ins {
        for exit in exits.iter().copied().map(Some).chain([None]) {
            let plan =
                State::new(lead_in, &statements, &trace, exit, most_trips).and_then(|state| {
                    let counter = exit.is_none().then(|| code::free_register(&statements));
                    let plan = Plan {
                        body: &statements,
                        is_closed,
                        state,
                        counter: counter.transpose()?,
                        inverted: BTreeSet::new(),
                    };
                    rehearse(plan, exit, cancel)
                });
            match plan {
                Ok(plan) => return measure(&plan, cancel),
                Err(Refusal::NoFreeRegister) if !exits.is_empty() => {}
                Err(reason @ (Refusal::Timer(_) | Refusal::NeverEnds)) => return Err(reason),
                Err(reason) => refusal = reason,
            }
        }
    }
    Err(refusal)
}

/// Cycles per iteration of many bodies without branches, each from a few short samples.
pub(crate) fn time_briefly(
    bodies: &[&[Statement]],
    sampling: Sampling,
    processors: usize,
    cancel: &Cancel,
) -> Result<Vec<Result<f64, Refusal>>, Refusal> {
    const TRIP_COUNTS: [i64; 2] = [16, 48];
    let build = |statements: &&[Statement]| {
        let body = decode(statements)?;
        let plan = Plan {
            state: State::new(&[], &body, &Trace::of(&body), None, TRIP_COUNTS[1])?,
            counter: Some(code::free_register(&body)?),
            body: &body,
            is_closed: false,
            inverted: BTreeSet::new(),
        };
        plan.build(&TRIP_COUNTS, false)
    };
    let threads = std::thread::available_parallelism().map_or(1, usize::from);
    let built: Vec<Result<Built, Refusal>> = std::thread::scope(|scope| {
        let shares = bodies.chunks(bodies.len().div_ceil(threads).max(1));
        let threads = Vec::from_iter(
            shares.map(|it| scope.spawn(move || Vec::from_iter(it.iter().map(build)))),
        );
        threads
            .into_iter()
            .flat_map(|it| it.join().unwrap_or_else(|it| std::panic::resume_unwind(it)))
            .collect()
    });
    let programs = built
        .iter()
        .flatten()
        .map(|it| it.program.clone())
        .collect();
    let mut outcomes = run(programs, Effort::Sample(sampling), processors, cancel)?.into_iter();
    let slope = |built: Result<Built, Refusal>| {
        let built = built?;
        match outcomes.next().unwrap_or(Outcome::Disturbed) {
            Outcome::Cycles(cycles) => {
                Ok((cycles[1] - cycles[0]) / (TRIP_COUNTS[1] - TRIP_COUNTS[0]) as f64)
            }
            other => Err(refusal(&other, &built)),
        }
    };
    Ok(built.into_iter().map(slope).collect())
}

fn decode(statements: &[Statement]) -> Result<Vec<Decoded>, Refusal> {
    let mut known: FxHashMap<&Statement, Decoded> = FxHashMap::default();
    let decode = |(place, statement)| {
        if !known.contains_key(statement) {
            known.insert(statement, Statement::decode(statement, place)?);
        }
        Ok(known[statement].clone())
    };
    statements.iter().enumerate().map(decode).collect()
}

fn trip_counts(plan: &Plan) -> [i64; 4] {
    [1, 2, 3, 4].map(|quarters| plan.state.most_trips / 4 * quarters)
}

/// Inverts each branch that leaves the path at once, until the loop runs its planned iterations.
fn rehearse<'a>(
    mut plan: Plan<'a>,
    exit: Option<usize>,
    cancel: &Cancel,
) -> Result<Plan<'a>, Refusal> {
    let counts = trip_counts(&plan);
    loop {
        let built = plan.build(&counts, true)?;
        let results = match run_one(&built, Effort::CallOnce, cancel)? {
            Outcome::Returned(results) => results,
            other => return Err(refusal(&other, &built)),
        };
        let runs: Vec<Rehearsal> = results.into_iter().map(Rehearsal::from_result).collect();
        // A test of order may let the loop run an iteration more or less than one of equality.
        let surplus = runs[0].turns - counts[0];
        let is_planned = |&(run, trips): &(&Rehearsal, i64)| {
            run.left_at == exit && run.turns - trips == surplus && surplus.abs() <= 2
        };
        let Some((run, _)) = runs.iter().zip(counts).find(|it| !is_planned(it)) else {
            return Ok(plan);
        };
        match run.left_at {
            Some(place) if run.turns == 0 && plan.inverted.insert(place) => {}
            Some(place) => return Err(Refusal::BranchVaries(place)),
            None => return Err(Refusal::Unsteady),
        }
    }
}

fn measure(plan: &Plan, cancel: &Cancel) -> Timed {
    let counts = trip_counts(plan);
    let built = plan.build(&counts, false)?;
    let mut last = Refusal::Unsteady;
    for _ in 0..ATTEMPTS {
        match run_one(&built, Effort::Sample(SAMPLING), cancel)? {
            Outcome::Cycles(totals) => match steady_slope(&totals) {
                Some(slope) => {
                    return Ok(Measurement {
                        cycles: slope / counts[0] as f64,
                        has_added_counter: plan.counter.is_some(),
                    });
                }
                None => last = Refusal::Unsteady,
            },
            Outcome::Disturbed => last = Refusal::Disturbed,
            other => return Err(refusal(&other, &built)),
        }
    }
    Err(last)
}

/// The growth from one of four evenly spaced totals to the next. One step may differ from the other
/// two: that is where the branch predictor stops foreseeing the loop's end.
fn steady_slope(totals: &[f64]) -> Option<f64> {
    let mut steps: Vec<f64> = totals.windows(2).map(|pair| pair[1] - pair[0]).collect();
    steps.sort_by(f64::total_cmp);
    let spread = |steps: &[f64]| steps[steps.len() - 1] / steps[0] - 1.0;
    let agree = |steps: &&[f64]| steps[0] > 0.0 && spread(steps) < STEADY;
    let closest_two = || {
        steps
            .windows(2)
            .filter(agree)
            .min_by(|a, b| spread(a).total_cmp(&spread(b)))
    };
    let agreeing = Some(&steps[..]).filter(agree).or_else(closest_two)?;
    Some(agreeing.iter().sum::<f64>() / agreeing.len() as f64)
}

fn run_one(built: &Built, effort: Effort, cancel: &Cancel) -> Result<Outcome, Refusal> {
    let mut outcomes = run(vec![built.program.clone()], effort, 1, cancel)?;
    Ok(outcomes.pop().unwrap_or(Outcome::Disturbed))
}

fn run(
    programs: Vec<Program>,
    effort: Effort,
    processors: usize,
    cancel: &Cancel,
) -> Result<Vec<Outcome>, Refusal> {
    let request = Request {
        programs,
        effort,
        processors,
        width: cpu::own_width(),
    };
    timer::run(&request, cancel).map_err(|error| match error {
        RunError::Cancelled => Refusal::Timer("it was cancelled".into()),
        RunError::Limit(text) | RunError::Failed(text) | RunError::Unusable(_, text) => {
            Refusal::Timer(text)
        }
    })
}

fn refusal(outcome: &Outcome, built: &Built) -> Refusal {
    let &Outcome::Stopped { cause, address } = outcome else {
        return Refusal::Disturbed;
    };
    let place = (built.addresses.windows(2)).position(|pair| (pair[0]..pair[1]).contains(&address));
    match cause {
        Stop::IllegalInstruction => Refusal::Illegal(place),
        Stop::Arithmetic => Refusal::DivisionFails(place),
        Stop::SystemCall => Refusal::SystemCall,
        Stop::Deadline => Refusal::NeverEnds,
        Stop::Fault => Refusal::Faults(place),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_odd_step_is_left_out_and_two_are_unsteady() {
        assert_eq!(steady_slope(&[150.0, 250.0, 350.0, 450.0]), Some(100.0));
        assert_eq!(steady_slope(&[150.0, 250.0, 370.0, 470.0]), Some(100.0));
        assert_eq!(steady_slope(&[150.0, 250.0, 370.0, 520.0]), None);
        assert_eq!(steady_slope(&[150.0; 4]), None);
    }
}
