//! Running a tool: with a deadline, caps on memory and output, and a way to cancel.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read, Seek};
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::Once;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use super::cancel::{Cancel, Turn};
use super::folder::{self, Folder};
use super::limits::{Limit, Limits};
use super::pipes;
use super::process::{self, Group};
use super::space;

/// These add options to a tool, which would change its figures unseen, or make it write elsewhere.
const OPTION_VARIABLES: &[&str] = &[
    "AMD_COMGR_DRIVER_OPTIONS_APPEND",
    "AMD_OCL_BUILD_OPTIONS",
    "AMD_OCL_BUILD_OPTIONS_APPEND",
    "AS_SECURE_LOG_FILE",
    "CCC_OVERRIDE_OPTIONS",
    "CC_LOG_DIAGNOSTICS",
    "CC_PRINT_HEADERS",
    "CC_PRINT_OPTIONS",
    "CC_PRINT_PROC_STAT",
    "DEPENDENCIES_OUTPUT",
    "NASMENV",
    "NVCC_APPEND_FLAGS",
    "NVCC_PREPEND_FLAGS",
    "POCL_EXTRA_BUILD_FLAGS",
    "PTXAS_FLAGS",
];

/// How often a running tool is held against its limits. Its end is noticed at once.
const CHECK_INTERVAL: Duration = Duration::from_millis(100);

/// A private temporary folder to run tools in. Dropping it removes the folder.
pub(crate) struct Run {
    folder: Folder,
    environment: Vec<(OsString, OsString)>,
    pub(super) cancel: Cancel,
    is_alone: bool,
    pub(super) limits: Limits,
}

#[derive(Debug)]
pub(crate) struct Output {
    pub success: bool,
    pub stdout: Vec<u8>,
    pub stderr: String,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum RunError {
    Cancelled,
    /// The tool ran past a limit on time, memory or output. The text names the tool and the limit.
    Limit(String),
    /// The tool could not start, or crashed.
    Failed(String),
    /// The program ran, but does not behave as the tool does. The text names it.
    Unusable(PathBuf, String),
}

/// Files, not pipes: a tool never blocks on them, and no stray child of its can hold one open.
pub(super) struct Streams {
    pub stdout: File,
    pub stderr: File,
}

impl Run {
    pub fn new(cancel: &Cancel) -> Result<Run, RunError> {
        Ok(Run {
            folder: Folder::new().map_err(RunError::no_temporary_file)?,
            environment: Vec::new(),
            cancel: cancel.clone(),
            is_alone: false,
            limits: Limits::from_environment(),
        })
    }

    /// Makes its programs wait until no other tool runs, and keeps the others waiting meanwhile.
    pub fn alone(mut self) -> Run {
        self.is_alone = true;
        self
    }

    /// The tools' working folder, and the only place that they may write to.
    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// Writes a file into the folder, or into a folder below it.
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> Result<PathBuf, RunError> {
        let path = self.folder().join(name);
        std::fs::create_dir_all(path.parent().unwrap_or(&path))
            .and_then(|()| std::fs::write(&path, content))
            .map_err(RunError::no_temporary_file)?;
        Ok(path)
    }

    pub fn set_env(&mut self, name: &str, value: impl Into<OsString>) {
        self.environment.push((name.into(), value.into()));
    }

    /// Blocks until the program ends. Its standard input is empty.
    pub fn output(&self, program: &Path, arguments: &[OsString]) -> Result<Output, RunError> {
        let _turn = self.turn()?;
        let (child, streams) = self.spawn(program, arguments, Stdio::null())?;
        self.finish(program, child, &streams)
    }

    pub(super) fn turn(&self) -> Result<Turn, RunError> {
        Turn::wait(&self.cancel, self.is_alone).ok_or(RunError::Cancelled)
    }

    pub(super) fn spawn(
        &self,
        program: &Path,
        arguments: &[OsString],
        input: Stdio,
    ) -> Result<(Child, Streams), RunError> {
        let new_file = || tempfile::tempfile_in(self.folder()).map_err(RunError::no_temporary_file);
        let streams = Streams {
            stdout: new_file()?,
            stderr: new_file()?,
        };
        let child = (self.command(program, &streams))
            .and_then(|mut command| command.args(arguments).stdin(input).spawn())
            .map_err(|error| RunError::cannot_run(program, error))?;
        Ok((child, streams))
    }

    /// Waits for a program that was spawned, and holds it to the limits from now on.
    pub(super) fn finish(
        &self,
        program: &Path,
        mut child: Child,
        streams: &Streams,
    ) -> Result<Output, RunError> {
        let failed = |error| RunError::cannot_run(program, error);
        let stopped = self.supervise(Group::led_by(&child), streams);
        let status = child.wait().map_err(failed)?;
        if self.cancel.is_cancelled() {
            return Err(RunError::Cancelled);
        }
        let name = program.file_name().unwrap_or_default().display();
        let past = |limit| RunError::Limit(format!("{name} {}", self.limits.passed(limit)));
        if let Some(limit) = stopped.or_else(|| streams.limit_passed(&self.limits)) {
            return Err(past(limit));
        }
        let stderr =
            String::from_utf8_lossy(&content(&streams.stderr).map_err(failed)?).into_owned();
        if space::ran_out(self.folder(), status.success(), &stderr) {
            return Err(RunError::no_temporary_file(
                io::ErrorKind::StorageFull.into(),
            ));
        }
        match fatal_signal(status) {
            None => Ok(Output {
                success: status.success(),
                stdout: content(&streams.stdout).map_err(failed)?,
                stderr,
            }),
            Some(libc::SIGXFSZ) => Err(past(Limit::Output)),
            Some(_) if stderr.contains("out of memory") || stderr.contains("bad_alloc") => {
                Err(past(Limit::Memory))
            }
            Some(signal) => Err(RunError::Failed(format!(
                "{name} crashed with signal {signal}{}; another version of it may do better",
                first_message(&stderr)
            ))),
        }
    }

    pub(super) fn command(&self, program: &Path, streams: &Streams) -> io::Result<Command> {
        let mut command = Command::new(program);
        for name in OPTION_VARIABLES {
            command.env_remove(name);
        }
        command
            .env("TMPDIR", self.folder())
            // We read the tools' messages, so they must be in English.
            .env("LC_ALL", "C")
            .envs(self.environment.iter().cloned())
            .current_dir(self.folder())
            .stdin(Stdio::null())
            .stdout(streams.stdout.try_clone()?)
            .stderr(streams.stderr.try_clone()?);
        process::confine(&mut command, self.limits);
        Ok(command)
    }

    /// Waits for the tool to end, and ends what it started. Gives the limit that stopped it.
    fn supervise(&self, group: Group, streams: &Streams) -> Option<Limit> {
        let wait = || {
            let (running, ended) = mpsc::channel();
            std::thread::scope(|scope| {
                let watcher = scope.spawn(move || self.enforce_limits(group, streams, &ended));
                // While the first tool runs, this thread has time to spare.
                static SWEPT: Once = Once::new();
                SWEPT.call_once(|| folder::sweep_up(&std::env::temp_dir()));
                group.wait_for_leader();
                group.kill();
                drop(running);
                watcher.join().unwrap_or(None)
            })
        };
        self.folder
            .guarding(group, || self.cancel.covering(group, wait))
    }

    fn enforce_limits(
        &self,
        group: Group,
        streams: &Streams,
        ended: &Receiver<()>,
    ) -> Option<Limit> {
        let started = Instant::now();
        while ended.recv_timeout(CHECK_INTERVAL) == Err(RecvTimeoutError::Timeout) {
            let late = (started.elapsed() >= self.limits.time).then_some(Limit::Time);
            let blocked = || pipes::awaited_by(&group.0.to_string()).map(Limit::Pipe);
            if let Some(limit) = streams.limit_passed(&self.limits).or(late).or_else(blocked) {
                group.kill();
                return Some(limit);
            }
        }
        None
    }
}

impl Streams {
    fn limit_passed(&self, limits: &Limits) -> Option<Limit> {
        let reaches = |file: &File, most| file.metadata().is_ok_and(|file| file.len() >= most);
        let output = reaches(&self.stdout, limits.output_bytes).then_some(Limit::Output);
        output.or(reaches(&self.stderr, limits.message_bytes).then_some(Limit::Messages))
    }
}

pub(super) fn content(mut file: &File) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Shell scripts and clang's driver report a child's signal as 128 plus its number.
fn fatal_signal(status: ExitStatus) -> Option<i32> {
    let passed_on = status
        .code()
        .map(|code| code - 128)
        .filter(|signal| (1..32).contains(signal));
    status.signal().or(passed_on)
}

/// The start of a log in parentheses, to follow a clause; empty for an empty log.
pub(crate) fn first_message(stderr: &str) -> String {
    let first = stderr.lines().map(str::trim).find(|line| !line.is_empty());
    first.map_or(String::new(), |line| {
        format!(" ({})", &line[..line.floor_char_boundary(200)])
    })
}

impl RunError {
    pub(super) fn cannot_run(program: &Path, error: io::Error) -> RunError {
        RunError::Failed(format!("cannot run {}: {error}", program.display()))
    }

    pub fn no_temporary_file(error: io::Error) -> RunError {
        RunError::Failed(format!(
            "cannot write a temporary file in {}: {error}; set TMPDIR to a writable folder with room",
            std::env::temp_dir().display()
        ))
    }
}
