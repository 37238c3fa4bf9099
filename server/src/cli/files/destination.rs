//! A place that a command will write to, checked before the work begins.

use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::analysis::Language;
use crate::toolchain::files::{Lock, Sink, replace};

/// What a destination may hold already. An empty file has nothing to lose, and is always taken.
#[derive(Clone, Copy)]
pub(in crate::cli) enum MayReplace {
    Nothing,
    /// An earlier result of the same kind, known by the text that it starts with.
    FileStartingWith(&'static str),
    Anything,
}

impl MayReplace {
    pub fn unless_forced(self, force: bool) -> MayReplace {
        if force { MayReplace::Anything } else { self }
    }
}

pub(in crate::cli) struct Destination {
    /// As the user wrote it.
    path: PathBuf,
    sink: Sink,
    may_replace: MayReplace,
}

impl Destination {
    /// A file that the command owns or was told to edit, so whatever it holds may be replaced.
    pub fn at(path: &Path) -> Result<Destination> {
        Ok(Destination {
            path: path.into(),
            sink: Sink::of(path).with_context(|| cannot_write(path))?,
            may_replace: MayReplace::Anything,
        })
    }

    /// The value of a flag. A source file is refused even with `--force`, as it means that the flag
    /// took an input for its value.
    pub fn of_flag(flag: &str, path: &Path, may_replace: MayReplace) -> Result<Destination> {
        let destination = Destination {
            may_replace,
            ..Destination::at(path)?
        };
        if let Sink::File(real) = &destination.sink {
            for name in [path, real] {
                ensure!(
                    Language::of_path(name).is_none(),
                    "{flag} would write to {}, which is named as a source file; give it a file \
                     name of its own",
                    name.display()
                );
            }
        }
        destination.check_replaceable()?;
        Ok(destination)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// A stream, such as a pipe or standard output, gets every write in turn. A file keeps the last.
    pub fn is_stream(&self) -> bool {
        matches!(self.sink, Sink::Stream(_))
    }

    /// Whether `other` is a name of the same file, which need not exist yet.
    pub fn is_file_at(&self, other: &Path) -> bool {
        !self.is_stream()
            && (Sink::of(other).is_ok_and(|other| other == self.sink)
                || other.is_file() && same_file::is_same_file(&self.path, other).unwrap_or(false))
    }

    /// What the file holds now. A stream and a missing file hold nothing.
    pub fn content(&self) -> Result<Vec<u8>> {
        self.first_bytes(u64::MAX)
    }

    pub fn write(&mut self, content: impl AsRef<[u8]>) -> Result<()> {
        // Another program may have made the file while the command was at work.
        self.check_replaceable()?;
        let written = match &self.sink {
            Sink::File(real) => replace(real, content.as_ref()),
            Sink::Stream(stream) => stream.write(content.as_ref()),
        };
        written.with_context(|| cannot_write(&self.path))?;
        self.may_replace = MayReplace::Anything;
        Ok(())
    }

    /// Writes what `change` makes of the present content. Processes that update one file take
    /// turns, so none undoes the change of another.
    pub fn update(&mut self, change: impl FnOnce(Vec<u8>) -> Result<Vec<u8>>) -> Result<()> {
        let _turn = match &self.sink {
            Sink::File(real) => Some(Lock::wait(real).with_context(|| cannot_write(&self.path))?),
            Sink::Stream(_) => None,
        };
        self.write(change(self.content()?)?)
    }

    /// Keeps other content than `content` under the first free name of `PATH.1`, `PATH.2` and so
    /// on, and gives that name. If either write fails, both files are as they were.
    pub fn write_with_backup(&mut self, content: impl AsRef<[u8]>) -> Result<Option<PathBuf>> {
        let path = self.path.clone();
        let mut backup = None;
        let written = self.update(|old| {
            if !old.is_empty() && old != content.as_ref() {
                let mut names = (1..).map(|count| path.with_added_extension(count.to_string()));
                let free = names.find(|name| name.symlink_metadata().is_err());
                let name = free.context("no name is free for a backup")?;
                Destination::at(&name)?.write(old)?;
                backup = Some(name);
            }
            Ok(content.as_ref().into())
        });
        if let (Err(_), Some(needless)) = (&written, &backup) {
            let _ = std::fs::remove_file(needless);
        }
        written.map(|()| backup)
    }

    fn check_replaceable(&self) -> Result<()> {
        let own_start = match self.may_replace {
            MayReplace::Anything => return Ok(()),
            MayReplace::Nothing => None,
            MayReplace::FileStartingWith(start) => Some(start.as_bytes()),
        };
        let start = self.first_bytes(own_start.map_or(1, <[u8]>::len) as u64)?;
        ensure!(
            start.is_empty() || Some(&start[..]) == own_start,
            "{} exists; pass --force to replace it",
            self.path.display()
        );
        Ok(())
    }

    fn first_bytes(&self, most: u64) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        if let Sink::File(real) = &self.sink {
            std::fs::File::open(real)
                .and_then(|file| file.take(most).read_to_end(&mut bytes))
                .or_else(|error: io::Error| match error.kind() {
                    ErrorKind::NotFound => Ok(0),
                    _ => Err(error),
                })
                .with_context(|| format!("cannot read {}", self.path.display()))?;
        }
        Ok(bytes)
    }
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}
