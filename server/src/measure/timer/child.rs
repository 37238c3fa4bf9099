//! The timer's own process. It forks workers that run the programs, and replaces each that is stopped.

use std::io::Write;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use super::clock::{Clock, MOST_ARGUMENTS, call_repeatedly};
use super::protocol::{CODE_ADDRESS, Effort, Outcome, PAGE, Program, REQUEST_FILE, Request, Stop};
use crate::toolchain::sandbox::{self, Process, Signal};

/// A program that runs this much longer than its sampling may is taken never to end.
const GRACE: Duration = Duration::from_secs(3);
const CHECK_INTERVAL: Duration = Duration::from_millis(5);
/// The processors among which the quietest are chosen, unless more are to work.
const MOST_CANDIDATES: usize = 16;
/// The status of a worker that could not shut itself in. No signal has this number.
const UNPREPARED: i32 = 125;

/// One processor's share of the programs.
struct Worker<'a> {
    programs: &'a [Program],
    effort: Effort,
    clock: Option<Clock>,
    processor: Option<usize>,
    /// The number of programs that are done, and the address of a fault.
    done: &'static AtomicU64,
    fault: &'static AtomicU64,
    /// A row for each program. The bits of cycles are 0 where the samples were disturbed.
    results: &'static [[AtomicU64; MOST_ARGUMENTS]],
    stops: Vec<Option<Outcome>>,
    /// With the count in `done` when it last changed, and the time of that.
    running: Option<(Process, u64, Instant)>,
}

pub(super) fn answer() -> Result<()> {
    let request: Request = rmp_serde::from_slice(&std::fs::read(REQUEST_FILE)?)?;
    let share = request.programs.len().div_ceil(request.processors.max(1));
    let mut processors = sandbox::allowed_processors();
    processors.truncate(request.processors.max(MOST_CANDIDATES));
    // The clock is set before the workers start, as they may share cores with each other.
    let (clock, processors) = match request.effort {
        Effort::CallOnce => (None, processors),
        Effort::Sample(_) => {
            let (clock, quietest) = Clock::calibrate(&processors, request.width);
            (Some(clock), quietest)
        }
    };
    let mut processors = processors.into_iter().cycle();
    let shares = request.programs.chunks(share.max(1));
    let workers =
        shares.map(|programs| Worker::new(programs, request.effort, clock, processors.next()));
    let mut workers = workers.collect::<Result<Vec<_>>>()?;
    while workers.iter().any(|worker| !worker.is_finished()) {
        workers.iter_mut().try_for_each(Worker::supervise)?;
        std::thread::sleep(CHECK_INTERVAL);
    }
    let outcomes: Vec<Outcome> = workers.into_iter().flat_map(Worker::outcomes).collect();
    Ok(std::io::stdout().write_all(&rmp_serde::to_vec(&outcomes)?)?)
}

impl<'a> Worker<'a> {
    fn new(
        programs: &'a [Program],
        effort: Effort,
        clock: Option<Clock>,
        processor: Option<usize>,
    ) -> Result<Worker<'a>> {
        let words = sandbox::shared_words(2 + programs.len() * MOST_ARGUMENTS)?;
        Ok(Worker {
            programs,
            effort,
            clock,
            processor,
            done: &words[0],
            fault: &words[1],
            results: words[2..].as_chunks().0,
            stops: vec![None; programs.len()],
            running: None,
        })
    }

    fn is_finished(&self) -> bool {
        self.running.is_none() && self.done.load(SeqCst) >= self.programs.len() as u64
    }

    /// Starts a process if there is work and none runs, and notes how the last one ended.
    fn supervise(&mut self) -> Result<()> {
        let Some((process, last_done, since)) = &mut self.running else {
            if !self.is_finished() {
                let process = Process::fork(|| self.work())?;
                self.running = Some((process, self.done.load(SeqCst), Instant::now()));
            }
            return Ok(());
        };
        let (end, done) = (process.end(), self.done.load(SeqCst));
        if done != *last_done {
            (*last_done, *since) = (done, Instant::now());
        }
        let patience = match self.effort {
            Effort::CallOnce => 0,
            Effort::Sample(sampling) => sampling.patience_ms,
        };
        let Some(signal) = end else {
            if since.elapsed() > GRACE + Duration::from_millis(patience) {
                process.kill();
            }
            return Ok(());
        };
        ensure!(
            signal != UNPREPARED,
            "this system cannot run code without system calls"
        );
        self.running = None;
        if let Some(stop) = self.stops.get_mut(done as usize) {
            let cause = match Signal::of(signal) {
                Signal::IllegalInstruction => Stop::IllegalInstruction,
                Signal::Arithmetic => Stop::Arithmetic,
                Signal::SystemCall => Stop::SystemCall,
                Signal::Killed => Stop::Deadline,
                Signal::Other => Stop::Fault,
            };
            let address = self.fault.swap(0, SeqCst);
            *stop = Some(Outcome::Stopped { cause, address });
            self.done.store(done + 1, SeqCst);
        }
        Ok(())
    }

    /// What the forked process does. It gives its status.
    fn work(&self) -> i32 {
        let first = self.done.load(SeqCst) as usize;
        if let Err(error) = self.prepare(&self.programs[first..]) {
            eprintln!("{error:#}");
            return UNPREPARED;
        }
        for (program, results) in self.programs.iter().zip(self.results).skip(first) {
            load(program);
            // SAFETY: the program was just loaded. Whatever it does stays within this process.
            let call = |argument, times| unsafe { call_repeatedly(program.entry, argument, times) };
            match (self.effort, &self.clock) {
                (Effort::Sample(sampling), Some(clock)) => {
                    let cycles = clock.sample(
                        |it, times| _ = call(it, times),
                        &program.arguments,
                        sampling,
                    );
                    let pairs = results.iter().zip(cycles.unwrap_or_default());
                    pairs.for_each(|(result, cycles)| result.store(cycles.to_bits(), SeqCst));
                }
                _ => (results.iter().zip(&program.arguments))
                    .for_each(|(result, &argument)| result.store(call(argument, 1), SeqCst)),
            }
            self.done.fetch_add(1, SeqCst);
        }
        0
    }

    fn prepare(&self, programs: &[Program]) -> Result<()> {
        self.processor
            .inspect(|&processor| sandbox::pin_to(processor));
        let longest = programs.iter().map(|it| it.code.len() as u64).max();
        let code = CODE_ADDRESS..CODE_ADDRESS + longest.unwrap_or(1).next_multiple_of(PAGE);
        sandbox::map_at(&code, true).context("cannot map the code")?;
        for pages in data_pages(programs) {
            sandbox::map_at(&pages, false).context("cannot map the data")?;
        }
        sandbox::record_faults_in(self.fault);
        sandbox::forbid_system_calls().context("cannot install a seccomp filter")
    }

    fn outcomes(self) -> impl Iterator<Item = Outcome> {
        let rows = self.programs.iter().zip(self.results).zip(self.stops);
        rows.map(move |((program, results), stop)| {
            let words = results[..program.arguments.len()]
                .iter()
                .map(|it| it.load(SeqCst));
            stop.unwrap_or_else(|| match self.effort {
                Effort::CallOnce => Outcome::Returned(words.collect()),
                _ if results[0].load(SeqCst) == 0 => Outcome::Disturbed,
                _ => Outcome::Cycles(words.map(f64::from_bits).collect()),
            })
        })
    }
}

/// The runs of pages that hold the programs' data. All between them stays unmapped, so that a stray
/// address faults.
fn data_pages(programs: &[Program]) -> Vec<Range<u64>> {
    let segments = programs.iter().flat_map(|program| &program.data);
    let mut runs: Vec<Range<u64>> = segments
        .map(|it| it.address / PAGE * PAGE..(it.address + it.length).next_multiple_of(PAGE))
        .collect();
    runs.sort_by_key(|run| run.start);
    runs.dedup_by(|next, run| {
        let touches = next.start <= run.end;
        if touches {
            run.end = run.end.max(next.end);
        }
        touches
    });
    runs
}

fn load(program: &Program) {
    let code = &program.code;
    // SAFETY: `prepare` mapped all of these addresses, and nothing else refers to them.
    unsafe {
        std::ptr::copy_nonoverlapping(code.as_ptr(), CODE_ADDRESS as *mut u8, code.len());
        for segment in &program.data {
            let (start, length) = (segment.address as *mut u8, segment.length as usize);
            let mut filled = length.min(8 * segment.pattern.len());
            std::ptr::copy_nonoverlapping(segment.pattern.as_ptr().cast(), start, filled);
            while 0 < filled && filled < length {
                std::ptr::copy_nonoverlapping(
                    start,
                    start.add(filled),
                    filled.min(length - filled),
                );
                filled *= 2;
            }
        }
    }
}
