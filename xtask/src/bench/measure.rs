//! Clocks and statistics. Times are in milliseconds.

use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};

pub fn timed(work: impl FnOnce()) -> f64 {
    let start = Instant::now();
    work();
    start.elapsed().as_secs_f64() * 1e3
}

pub fn percentile(mut samples: Vec<f64>, percent: usize) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples[samples.len() * percent / 100]
}

pub struct Process {
    pub time: f64,
    pub peak_megabytes: f64,
}

/// The median times of two commands, each with its runs in a round. They take turns, so that a busy
/// spell of the machine slows both.
pub fn in_turns(rounds: usize, mut commands: [(Command, usize); 2]) -> Result<[f64; 2]> {
    let mut times = [Vec::new(), Vec::new()];
    for _ in 0..rounds {
        for ((command, runs), times) in commands.iter_mut().zip(&mut times) {
            times.push(process(command, *runs)?.time);
        }
    }
    Ok(times.map(|it| percentile(it, 50)))
}

/// The median time of some runs of a whole process, and the most memory that one took.
pub fn process(command: &mut Command, runs: usize) -> Result<Process> {
    command.stdout(Stdio::null()).stderr(Stdio::null());
    let (mut times, mut peak_megabytes) = (Vec::new(), 0.0);
    for _ in 0..runs {
        let start = Instant::now();
        let id = command
            .spawn()
            .with_context(|| format!("cannot start {command:?}"))?
            .id();
        let mut status = 0;
        // SAFETY: `rusage` is plain numbers, and both pointers are valid for the call.
        let usage = unsafe {
            let mut usage: libc::rusage = std::mem::zeroed();
            libc::wait4(id as libc::pid_t, &mut status, 0, &mut usage);
            usage
        };
        times.push(start.elapsed().as_secs_f64() * 1e3);
        ensure!(status == 0, "{command:?} failed");
        peak_megabytes = f64::max(peak_megabytes, usage.ru_maxrss as f64 * 1024.0 / 1e6);
    }
    Ok(Process {
        time: percentile(times, 50),
        peak_megabytes,
    })
}
