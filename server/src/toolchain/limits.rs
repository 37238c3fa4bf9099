//! What one run of a tool may take.

use std::path::PathBuf;
use std::time::Duration;

use crate::config::machine;

const SECONDS_VARIABLE: &str = "KERNEL_LENS_TOOL_SECONDS";
const MEMORY_VARIABLE: &str = "KERNEL_LENS_TOOL_MEMORY_MIB";

#[derive(Clone, Copy)]
pub(super) struct Limits {
    pub time: Duration,
    pub memory_bytes: u64,
    /// For standard output, and for each file that the tool writes.
    pub output_bytes: u64,
    /// For standard error.
    pub message_bytes: u64,
}

pub(super) enum Limit {
    Time,
    Memory,
    Output,
    Messages,
    /// It waited for this named pipe.
    Pipe(PathBuf),
}

impl Limits {
    pub fn from_environment() -> Limits {
        let number = |name, default: u32| {
            let given = machine::variable(name).and_then(|text| text.to_str()?.parse().ok());
            u64::from(given.filter(|&number| number > 0).unwrap_or(default))
        };
        Limits {
            time: Duration::from_secs(number(SECONDS_VARIABLE, 90)),
            memory_bytes: number(MEMORY_VARIABLE, 4096) << 20,
            output_bytes: 256 << 20,
            message_bytes: 16 << 20,
        }
    }

    /// What a tool did to pass the limit, to follow its name in a sentence.
    pub fn passed(&self, limit: Limit) -> String {
        match limit {
            Limit::Time => format!(
                "was stopped at the time limit of {} s; {SECONDS_VARIABLE} sets another",
                self.time.as_secs()
            ),
            Limit::Memory => format!(
                "ran out of memory at the limit of {} MiB; {MEMORY_VARIABLE} sets another",
                self.memory_bytes >> 20
            ),
            Limit::Output => format!(
                "was stopped at the limit of {} MiB of output; look for a runaway macro or repeat",
                self.output_bytes >> 20
            ),
            Limit::Messages => format!(
                "was stopped at the limit of {} MiB of messages in its output; run it by hand to \
                 see the first",
                self.message_bytes >> 20
            ),
            Limit::Pipe(path) => format!(
                "was stopped while it waited for {}; a pipe or a device cannot be included",
                path.display()
            ),
        }
    }
}
