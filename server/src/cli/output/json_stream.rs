//! Prints the JSON report while it is made, as its text is many times as large as the files.

use std::io::{self, Write};

use anyhow::Result;

use super::{FileReport, escape, json, print};

/// Text is printed in whole lines once this much of it waits.
const BATCH_BYTES: usize = 64 << 10;

/// It prints what `json::document` would for the files.
#[derive(Default)]
pub(in crate::cli) struct JsonStream {
    has_files: bool,
    /// Text of a file's entry that is not yet indented.
    waiting: Vec<u8>,
}

impl JsonStream {
    pub fn add(&mut self, file: &FileReport) -> Result<()> {
        match std::mem::replace(&mut self.has_files, true) {
            true => print(",")?,
            false => print(json::opening("files"))?,
        }
        self.waiting.push(b'\n');
        serde_json::to_writer_pretty(&mut *self, &json::entry(file))?;
        Ok(self.flush()?)
    }

    pub fn finish(self) -> Result<()> {
        if !self.has_files {
            print(json::opening("files"))?;
        }
        print(json::CLOSING)
    }
}

impl Write for JsonStream {
    /// No escape spans two lines, so a batch may end at any line's end.
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.waiting.extend_from_slice(bytes);
        if self.waiting.len() >= BATCH_BYTES && bytes.ends_with(b"\n") {
            self.flush()?;
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        let text = json::indented(str::from_utf8(&self.waiting).map_err(io::Error::other)?);
        self.waiting.clear();
        print(escape::json(text)).map_err(|error| io::Error::other(format!("{error:#}")))
    }
}
