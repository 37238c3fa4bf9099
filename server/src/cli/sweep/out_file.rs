//! The file of `--out`, which follows the rows as they finish.

use std::path::Path;

use anyhow::{Result, ensure};

use crate::cli::files::{Destination, MayReplace};

pub(super) struct OutFile {
    pub destination: Destination,
    /// The rows that this sweep has added to those of others; `None` if the file is all its own.
    appended: Option<String>,
}

impl OutFile {
    pub fn replacing(path: &Path, may_replace: MayReplace) -> Result<OutFile> {
        Ok(OutFile {
            destination: Destination::of_flag("--out", path, may_replace)?,
            appended: None,
        })
    }

    /// Adds CSV rows to a file, which must have the columns of `header`.
    pub fn appending(path: &Path, header: &str) -> Result<OutFile> {
        let destination = Destination::of_flag("--out", path, MayReplace::Anything)?;
        if let Some(first) = first_record(&destination.content()?) {
            let wanted = first_record(header.as_bytes()).unwrap_or_default();
            let is_header = first.iter().take(2).eq(wanted.iter().take(2));
            ensure!(
                first == wanted || !is_header && first.len() == wanted.len(),
                "cannot append to {}, which does not have this sweep's columns; give --out \
                 another file, or pass --force to replace it",
                path.display()
            );
        }
        Ok(OutFile {
            destination,
            appended: Some(String::new()),
        })
    }

    /// Puts `rows` in the place of what this sweep wrote before, as a new row can unmark old ones.
    pub fn write(&mut self, rows: String) -> Result<()> {
        let Some(earlier) = &mut self.appended else {
            return self.destination.write(rows);
        };
        self.destination.update(|mut content| {
            if content.last().is_some_and(|&last| last != b'\n') {
                content.push(b'\n');
            }
            // Other sweeps may have added their rows since.
            let starts_line = |&start: &usize| start == 0 || content[start - 1] == b'\n';
            let found = memchr::memmem::rfind_iter(&content, earlier.as_bytes()).find(starts_line);
            let end = content.len();
            let place = found.map_or(end..end, |start| start..start + earlier.len());
            content.splice(place, rows.bytes());
            Ok(content)
        })?;
        *earlier = rows;
        Ok(())
    }
}

fn first_record(text: &[u8]) -> Option<csv::ByteRecord> {
    let mut reader = csv::ReaderBuilder::new()
        .has_headers(false)
        .from_reader(text);
    reader.byte_records().next()?.ok()
}
