//! The process in which drivers are loaded and kernels run. It reads a request a line, and answers
//! each with any number of lines that end with its result.

use std::io::{self, BufRead, BufReader, Write};

use serde::{Deserialize, Serialize};

use super::cuda::{self, CudaDevice};
use super::device::{Address, Device};
use super::driver::Driver;
use super::launch::Trial;
use super::opencl::OpenCl;
use super::outcome::{Fault, Outcome};
use super::trial::Bench;
use crate::toolchain::parent_channel;

/// The build that a trial runs, in the working folder.
pub(super) const IMAGE_FILE: &str = "image.bin";

#[derive(Serialize, Deserialize)]
pub(super) enum Request {
    CudaDevices,
    /// It comes once, before all trials.
    Open(Address),
    Run {
        trial: Trial,
        options: String,
    },
}

#[derive(Serialize, Deserialize)]
pub(super) enum Reply {
    /// A kernel has started or has ended.
    Busy(bool),
    Devices(Vec<Device>),
    Ran(Outcome),
    Failed(Fault),
}

/// Answers requests until the parent closes the channel.
pub(crate) fn serve() -> io::Result<()> {
    let channel = parent_channel()?;
    let mut requests = (BufReader::new(&channel).lines())
        .map_while(|line| serde_json::from_str::<Request>(&line.ok()?).ok());
    let send = |reply: Reply| {
        let line = serde_json::to_string(&reply).unwrap_or_default() + "\n";
        // A parent that has gone needs no answer.
        let _ = (&channel).write_all(line.as_bytes());
    };
    let served = match requests.next() {
        Some(Request::CudaDevices) => cuda::devices().map(|devices| send(Reply::Devices(devices))),
        Some(Request::Open(Address::OpenCl { platform, device })) => {
            OpenCl::open(platform, device).map(|driver| run_trials(driver, requests, &send))
        }
        Some(Request::Open(Address::Cuda(number))) => {
            CudaDevice::open(number).map(|driver| run_trials(driver, requests, &send))
        }
        _ => return Err(io::ErrorKind::InvalidInput.into()),
    };
    served.unwrap_or_else(|fault| send(Reply::Failed(fault)));
    Ok(())
}

fn run_trials(
    driver: impl Driver,
    mut requests: impl Iterator<Item = Request>,
    send: &dyn Fn(Reply),
) {
    let mut bench = Bench::new(driver);
    send(Reply::Devices(vec![bench.driver.device().clone()]));
    while let Some(Request::Run { trial, options }) = requests.next() {
        let image = std::fs::read(IMAGE_FILE).map_err(|error| Fault::Driver(error.to_string()));
        let busy = |is_busy| send(Reply::Busy(is_busy));
        let outcome = image.and_then(|image| bench.run(&trial, &image, &options, &busy));
        send(outcome.map_or_else(Reply::Failed, Reply::Ran));
    }
}
