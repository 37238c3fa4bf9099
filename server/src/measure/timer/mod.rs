//! Times machine code in core cycles, without performance counters or privileges.
//!
//! The parent sends programs to a copy of itself. That copy forks a process which maps their memory,
//! gives up all system calls, and takes the samples.

#[cfg(has_sandbox)]
mod child;
#[cfg(has_sandbox)]
mod clock;
pub(crate) mod protocol;
#[cfg(has_sandbox)]
mod sharing;

use crate::toolchain::{Cancel, Run, RunError};
use protocol::{Outcome, REQUEST_FILE, Request};

/// The hidden command that makes this program the timer.
pub(crate) const CHILD_COMMAND: &str = "timer";
pub(crate) const IS_SUPPORTED: bool = cfg!(has_sandbox);

/// An outcome for each program of the request. No tool of ours runs meanwhile.
pub(crate) fn run(request: &Request, cancel: &Cancel) -> Result<Vec<Outcome>, RunError> {
    let failed =
        |error: &dyn std::fmt::Display| RunError::Failed(format!("the timer failed: {error}"));
    let run = Run::new(cancel)?.alone();
    run.write(
        REQUEST_FILE,
        rmp_serde::to_vec(request).map_err(|it| failed(&it))?,
    )?;
    let program = std::env::current_exe().map_err(|it| failed(&it))?;
    let output = run.output(&program, &[CHILD_COMMAND.into()])?;
    match output.success {
        true => rmp_serde::from_slice(&output.stdout).map_err(|it| failed(&it)),
        false => Err(failed(&output.stderr.trim())),
    }
}

/// Answers the request in the working folder, on standard output.
pub(crate) fn answer() -> anyhow::Result<()> {
    #[cfg(has_sandbox)]
    return child::answer();
    #[cfg(not(has_sandbox))]
    anyhow::bail!("timing needs Linux on x86-64")
}
