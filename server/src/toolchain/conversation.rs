//! A child process that stays, and answers one line after another. Starting a GPU's driver takes
//! longer than most kernels do, so one process serves many requests.

use std::fs::File;
use std::io::{self, BufRead, BufReader, ErrorKind, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Child, Stdio};
use std::time::Duration;

use super::limits::Limits;
use super::process::Group;
use super::run::{Run, RunError, Streams, content, first_message};

/// Dropping it ends the process.
pub(crate) struct Conversation {
    child: Child,
    channel: BufReader<UnixStream>,
    stderr: File,
    run: Run,
}

/// Why no line came.
pub(crate) enum Silence {
    Cancelled,
    Late,
    /// How the process ended, such as "signal 11".
    Ended(String),
}

/// In the child: the channel to its parent. It takes the place of standard input, and works both
/// ways, because drivers and kernels print to standard output.
pub(crate) fn parent_channel() -> io::Result<UnixStream> {
    Ok(io::stdin().as_fd().try_clone_to_owned()?.into())
}

impl Run {
    /// Starts the program with one argument. It takes no permit, as it mostly waits. Its memory and
    /// files have no limit, as it holds the data that the user asked for.
    pub fn converse(mut self, program: &Path, argument: &str) -> Result<Conversation, RunError> {
        self.limits = Limits {
            memory_bytes: u64::MAX,
            output_bytes: u64::MAX,
            ..self.limits
        };
        let start = || -> io::Result<_> {
            let (ours, theirs) = UnixStream::pair()?;
            let stderr = tempfile::tempfile_in(self.folder())?;
            let streams = Streams {
                stdout: stderr.try_clone()?,
                stderr,
            };
            let mut command = self.command(program, &streams)?;
            command
                .arg(argument)
                .stdin(OwnedFd::from(theirs))
                .stdout(Stdio::null());
            Ok((command.spawn()?, BufReader::new(ours), streams.stderr))
        };
        let (child, channel, stderr) = start().map_err(|it| RunError::cannot_run(program, it))?;
        Ok(Conversation {
            child,
            channel,
            stderr,
            run: self,
        })
    }
}

impl Conversation {
    pub fn run(&self) -> &Run {
        &self.run
    }

    /// The time limit of every tool.
    pub fn usual_patience(&self) -> Duration {
        self.run.limits.time
    }

    /// If the process has ended, the next `listen` says so.
    pub fn say(&mut self, line: &str) {
        let _ = self
            .channel
            .get_ref()
            .write_all(format!("{line}\n").as_bytes());
    }

    pub fn listen(&mut self, patience: Duration) -> Result<String, Silence> {
        let (group, mut line) = (Group::led_by(&self.child), String::new());
        let read = self.run.cancel.covering(group, || {
            self.channel.get_ref().set_read_timeout(Some(patience))?;
            self.channel.read_line(&mut line)
        });
        match read.map_err(|error| error.kind()) {
            _ if self.run.cancel.is_cancelled() => Err(Silence::Cancelled),
            Ok(_) if line.ends_with('\n') => Ok(line),
            Err(ErrorKind::WouldBlock | ErrorKind::TimedOut) => Err(Silence::Late),
            _ => Err(Silence::Ended(self.end())),
        }
    }

    fn end(&mut self) -> String {
        let _ = self.child.kill();
        let how = match self.child.wait() {
            Ok(status) => status
                .signal()
                .map_or(status.to_string(), |it| format!("signal {it}")),
            Err(error) => error.to_string(),
        };
        how + &first_message(&String::from_utf8_lossy(
            &content(&self.stderr).unwrap_or_default(),
        ))
    }
}

impl Drop for Conversation {
    fn drop(&mut self) {
        // Once the process has been reaped, its id may be another's.
        if matches!(self.child.try_wait(), Ok(None)) {
            Group::led_by(&self.child).kill();
            let _ = self.child.wait();
        }
    }
}
