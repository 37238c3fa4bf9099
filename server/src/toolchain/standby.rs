//! A tool that is started before its input is made. Clang takes as long to load as to compile a
//! small kernel, and can load while an earlier step runs.

use std::ffi::OsString;
use std::io::Write;
use std::path::Path;
use std::process::{Child, Stdio};

use super::process::Group;
use super::run::{Output, Run, RunError, Streams};

/// Dropping it ends the tool.
pub(crate) struct Standby<'a> {
    run: &'a Run,
    program: &'a Path,
    /// It is `None` only once the tool has its input.
    child: Option<Child>,
    streams: Streams,
}

impl Run {
    /// The program must read its standard input. It takes no permit and no deadline while it waits.
    pub fn stand_by<'a>(
        &'a self,
        program: &'a Path,
        arguments: &[OsString],
    ) -> Result<Standby<'a>, RunError> {
        let (child, streams) = self.spawn(program, arguments, Stdio::piped())?;
        Ok(Standby {
            run: self,
            program,
            child: Some(child),
            streams,
        })
    }
}

impl Standby<'_> {
    /// Blocks until the program ends.
    pub fn output(mut self, input: &[u8]) -> Result<Output, RunError> {
        let _turn = self.run.turn()?;
        let mut child = self.child.take().expect("it has had no input yet");
        let mut pipe = child.stdin.take().expect("its input is a pipe");
        std::thread::scope(|scope| {
            // A tool that ends without reading says why in its own output.
            scope.spawn(move || drop(pipe.write_all(input)));
            self.run.finish(self.program, child, &self.streams)
        })
    }
}

impl Drop for Standby<'_> {
    fn drop(&mut self) {
        if let Some(child) = &mut self.child {
            Group::led_by(child).kill();
            let _ = child.wait();
        }
    }
}
