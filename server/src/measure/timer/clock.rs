//! Core cycles from the time stamp counter. It makes no system call and allocates nothing.
//!
//! The counter's rate is fixed while the core's is not, so a chain of dependent additions, one a
//! cycle, is timed on both sides of each sample. A sample counts only if the two agree, and if runs
//! of no-ops show that no other thread shares the core.

use std::arch::asm;
use std::time::{Duration, Instant};

use super::protocol::Sampling;
use super::sharing::{Survey, Unshared};
use crate::toolchain::sandbox;

pub(super) const MOST_ARGUMENTS: usize = 4;
const MOST_SAMPLES: usize = 64;
const CHAIN_CYCLES: u64 = 6000;
/// Between the two chains of a sample.
const CLOCK_TOLERANCE: f64 = 1.015;
/// For all processors together, though each gets its least number of probes.
const SURVEY_TIME: Duration = Duration::from_millis(40);
const LEAST_PROBES: usize = 50;
/// The instructions of `no_ops`.
const NO_OPS: f64 = 12_000.0;

#[derive(Clone, Copy)]
pub(super) struct Clock {
    ticks_per_ms: u64,
    /// The ticks of timing nothing.
    overhead: u64,
    unshared: Unshared,
    /// Zen cores run dense loops slowly for a while after light work, until heavy work lifts that.
    needs_priming: bool,
}

impl Clock {
    /// This one step makes system calls. It also gives the processors, the quietest first.
    pub fn calibrate(processors: &[usize], width: Option<u32>) -> (Clock, Vec<usize>) {
        let (started, first_tick) = (Instant::now(), now());
        let mut clock = Clock {
            ticks_per_ms: 0,
            overhead: (0..50).map(|_| ticks_of(|| {})).min().unwrap_or(0),
            unshared: Unshared::new(&[], width),
            needs_priming: is_x86_feature_detected!("sse4a") && is_x86_feature_detected!("fma"),
        };
        let time = SURVEY_TIME / processors.len().max(1) as u32;
        let surveys = Vec::from_iter(processors.iter().map(|&it| clock.survey(it, time)));
        clock.unshared = Unshared::new(&surveys, width);
        let milliseconds = started.elapsed().as_secs_f64() * 1e3;
        clock.ticks_per_ms = ((now() - first_tick) as f64 / milliseconds) as u64;
        (clock, clock.unshared.quietest_first(surveys))
    }

    fn survey(&self, processor: usize, time: Duration) -> Survey {
        sandbox::pin_to(processor);
        let started = Instant::now();
        let tries = (0..).take_while(|&count| count < LEAST_PROBES || started.elapsed() < time);
        let probes = tries.filter_map(|_| {
            self.prime();
            let (before, no_op, after) = (self.cycle(), self.no_op(), self.cycle());
            Some(no_op / agreed(before, after)?)
        });
        Survey {
            processor,
            probes: probes.collect(),
        }
    }

    /// The cycles of one call for each argument, or `None` if the core is rarely left alone.
    pub fn sample(
        &self,
        call: impl Fn(u64, u64),
        arguments: &[u64],
        sampling: Sampling,
    ) -> Option<[f64; MOST_ARGUMENTS]> {
        let deadline = now() + sampling.patience_ms * self.ticks_per_ms;
        let wanted = sampling.samples.min(MOST_SAMPLES);
        // The widest vector units run slowly for some microseconds after they wake.
        let awake = now() + self.ticks_per_ms / 8;
        while let Some(&argument) = arguments.first().filter(|_| now() < awake) {
            call(argument, 1);
        }
        let mut calls = [0; MOST_ARGUMENTS];
        for (calls, &argument) in calls.iter_mut().zip(arguments) {
            let once = (0..3).map(|_| ticks_of(|| call(argument, 1))).min();
            *calls = sampling.sample_cycles / once.unwrap_or(1).max(1) + 1;
        }
        let mut samples = [[0.0; MOST_SAMPLES]; MOST_ARGUMENTS];
        let mut counts = [0; MOST_ARGUMENTS];
        // The arguments take turns, so that a drift in the machine touches all alike.
        while let Some(place) = (0..arguments.len()).min_by_key(|&place| counts[place])
            && counts[place] < wanted
            && now() < deadline
        {
            let sample = self.one_sample(|times| call(arguments[place], times), calls[place]);
            if let Some(cycles) = sample {
                samples[place][counts[place]] = cycles;
                counts[place] += 1;
            }
        }
        let mut cycles = [0.0; MOST_ARGUMENTS];
        for place in 0..arguments.len() {
            let taken = &mut samples[place][..counts[place]];
            taken.sort_unstable_by(f64::total_cmp);
            // Disturbances only add time, but the very fastest samples are errors of the clock.
            cycles[place] = *taken
                .get(taken.len() / 4)
                .filter(|_| 3 * taken.len() >= wanted)?;
        }
        Some(cycles)
    }

    fn one_sample(&self, call: impl Fn(u64), calls: u64) -> Option<f64> {
        self.prime();
        // This fills the cache, teaches the branch predictor, and wakes the wide vector units.
        call(calls.max(3));
        let is_alone = |cycle: f64| self.unshared.fits(self.no_op() / cycle);
        let before = Some(self.cycle()).filter(|&cycle| is_alone(cycle))?;
        call((calls / 4).max(2));
        let ticks = self.ticks(|| call(calls));
        let after = Some(self.cycle()).filter(|&cycle| is_alone(cycle))?;
        Some(ticks / agreed(before, after)? / calls as f64)
    }

    fn ticks(&self, work: impl FnOnce()) -> f64 {
        ticks_of(work).saturating_sub(self.overhead) as f64
    }

    /// The ticks of one core cycle.
    fn cycle(&self) -> f64 {
        // SAFETY: it touches only its own registers.
        let chain = || unsafe {
            asm!(".p2align 6", "2:", ".rept 100", "add {sum}, {sum}", ".endr", "dec {count}", "jnz 2b",
                sum = inout(reg) 1u64 => _, count = inout(reg) CHAIN_CYCLES / 100 => _, options(nomem, nostack));
        };
        self.ticks(chain) / CHAIN_CYCLES as f64
    }

    /// The ticks of one no-op. The first run brings them back into the micro-op cache.
    fn no_op(&self) -> f64 {
        no_ops();
        self.ticks(no_ops) / NO_OPS
    }

    fn prime(&self) {
        static ZEROS: [f64; 4] = [0.0; 4];
        if !self.needs_priming {
            return;
        }
        // SAFETY: the core has FMA, the loads are of `ZEROS`, and the registers count as overwritten.
        unsafe {
            asm!("vzeroall", ".p2align 6", "2:", ".irp n,0,1,2,3,4,5,6,7,8,9,10,11",
                "vfmadd231pd ymm\\n, ymm15, [rsi]", ".endr", "dec rdi", "jnz 2b", "vzeroupper",
                in("rsi") &ZEROS, inout("rdi") 20_000 => _, clobber_abi("sysv64"), options(readonly, nostack));
        }
    }
}

/// The ticks of a cycle, if they were the same before and after some work.
fn agreed(before: f64, after: f64) -> Option<f64> {
    let (least, most) = (before.min(after), before.max(after));
    (most < least * CLOCK_TOLERANCE).then_some(least)
}

/// Calls the function `times` times, at least once. No call starts before the last one has ended.
///
/// # Safety
/// `entry` must be a function of the System V convention. Code that is not fit to run may end the process.
pub(super) unsafe fn call_repeatedly(entry: u64, argument: u64, times: u64) -> u64 {
    let returned;
    // SAFETY: the caller vouches for the function, which keeps r12 to r14.
    unsafe {
        asm!(".p2align 5", "2:", "mov rdi, r13", "call r12", "lfence", "dec r14", "jnz 2b",
            in("r12") entry, in("r13") argument, inout("r14") times.max(1) => _, out("rax") returned,
            clobber_abi("sysv64"));
    }
    returned
}

/// Fills the whole width of the front end for about 2,000 cycles.
#[inline(never)]
fn no_ops() {
    // SAFETY: it touches only its own register.
    unsafe {
        asm!(".p2align 6", "2:", ".rept 119", "nop dword ptr [rax]", ".endr", "dec {count}", "jnz 2b",
            count = inout(reg) 100u64 => _, options(nomem, nostack));
    }
}

fn ticks_of(work: impl FnOnce()) -> u64 {
    let start = now();
    work();
    now() - start
}

fn now() -> u64 {
    let (low, high): (u32, u32);
    // SAFETY: it only reads the counter.
    unsafe { asm!("lfence", "rdtsc", "lfence", out("eax") low, out("edx") high, options(nostack)) };
    u64::from(high) << 32 | u64::from(low)
}
