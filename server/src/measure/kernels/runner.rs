//! The parent's side of the child process. It starts a new one after every fault.

use std::time::Duration;

use super::child::{IMAGE_FILE, Reply, Request};
use super::device::{Address, Device};
use super::launch::Trial;
use super::outcome::{Fault, Outcome};
use crate::gpu::Executable;
use crate::toolchain::{Cancel, Conversation, Run, RunError, Silence};

/// The hidden command of this binary that calls `serve`.
pub(crate) const CHILD_COMMAND: &str = "kernel-runner";

/// It must stay on the thread that made it, as the child ends with that thread.
pub(crate) struct Runner {
    pub device: Device,
    child: Option<Conversation>,
    /// How long one launch may take.
    timeout: Duration,
    cancel: Cancel,
}

pub(crate) fn cuda_devices(cancel: &Cancel) -> Result<Vec<Device>, Fault> {
    Ok(start(&Request::CudaDevices, cancel)?.1)
}

impl Runner {
    pub fn open(address: Address, timeout: Duration, cancel: &Cancel) -> Result<Runner, Fault> {
        let (child, mut devices) = start(&Request::Open(address), cancel)?;
        Ok(Runner {
            device: devices.pop().ok_or_else(out_of_turn)?,
            child: Some(child),
            timeout,
            cancel: cancel.clone(),
        })
    }

    pub fn run(&mut self, executable: &Executable, trial: Trial) -> Result<Outcome, Fault> {
        self.device.admit(&trial.launch)?;
        let mut child = match self.child.take() {
            Some(child) => child,
            None => start(&Request::Open(self.device.address), &self.cancel)?.0,
        };
        child.run().write(IMAGE_FILE, &executable.image)?;
        let options = executable.options.clone();
        let result = match ask(&mut child, &Request::Run { trial, options }, self.timeout) {
            Ok(Reply::Ran(outcome)) => Ok(outcome),
            Ok(_) => Err(out_of_turn()),
            Err(fault) => Err(fault),
        };
        // After any other fault, neither the driver nor the process's memory can be trusted.
        if matches!(result, Ok(_) | Err(Fault::Refused(_))) {
            self.child = Some(child);
        }
        result
    }
}

fn start(request: &Request, cancel: &Cancel) -> Result<(Conversation, Vec<Device>), Fault> {
    let mut run = Run::new(cancel)?;
    run.set_env("CUDA_CACHE_DISABLE", "1");
    run.set_env("POCL_CACHE_DIR", run.folder().join("pocl"));
    let program = std::env::current_exe().map_err(|error| Fault::Driver(error.to_string()))?;
    let mut child = run.converse(&program, CHILD_COMMAND)?;
    match ask(&mut child, request, Duration::ZERO)? {
        Reply::Devices(devices) => Ok((child, devices)),
        _ => Err(out_of_turn()),
    }
}

fn ask(child: &mut Conversation, request: &Request, timeout: Duration) -> Result<Reply, Fault> {
    let line = serde_json::to_string(request).map_err(|error| Fault::Driver(error.to_string()))?;
    child.say(&line);
    // The driver's own work gets as long as a compiler does.
    let mut patience = child.usual_patience();
    loop {
        let line = child.listen(patience).map_err(|silence| match silence {
            Silence::Cancelled => Fault::Cancelled,
            Silence::Late => Fault::Hung {
                seconds: patience.as_secs_f64(),
            },
            Silence::Ended(how) => Fault::Crashed(how),
        })?;
        match serde_json::from_str(&line).map_err(|_| out_of_turn())? {
            Reply::Busy(true) => patience = timeout,
            Reply::Busy(false) => patience = child.usual_patience(),
            Reply::Failed(fault) => return Err(fault),
            reply => return Ok(reply),
        }
    }
}

/// A kernel on a CPU device can overwrite any memory of the child.
fn out_of_turn() -> Fault {
    Fault::Crashed("it gave an answer that makes no sense".into())
}

impl From<RunError> for Fault {
    fn from(error: RunError) -> Fault {
        match error {
            RunError::Cancelled => Fault::Cancelled,
            RunError::Limit(text) | RunError::Failed(text) | RunError::Unusable(_, text) => {
                Fault::Driver(text)
            }
        }
    }
}
