//! What a path leads to, once its symbolic links are followed.

use std::fs::File;
use std::io::{self, Write};
use std::os::fd::{FromRawFd, RawFd};
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};

/// As many links in a row as Linux follows.
const MOST_LINKS: usize = 40;

#[derive(Clone, PartialEq)]
pub(crate) enum Sink {
    /// A regular file, or the place for a new one. The path is absolute and holds no link.
    File(PathBuf),
    Stream(Stream),
}

/// Something that can only be added to.
#[derive(Clone, PartialEq)]
pub(crate) enum Stream {
    /// One of our own descriptors, as `/dev/stdout` names one. The shell may have sent it to a
    /// regular file, which is then the shell's to truncate or append to.
    Descriptor(RawFd),
    /// A named pipe, a terminal, or a descriptor of another process.
    Named(PathBuf),
}

impl Sink {
    /// Links are followed one at a time, because the last may dangle or stand for a descriptor.
    pub fn of(path: &Path) -> io::Result<Sink> {
        let mut path = std::path::absolute(path)?;
        for _ in 0..MOST_LINKS {
            let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else {
                return Err(not_a_file("a folder"));
            };
            if path.as_os_str().as_encoded_bytes().ends_with(b"/") {
                return Err(not_a_file("the name of a folder"));
            }
            let folder = folder.canonicalize().map_err(|error| match error.kind() {
                io::ErrorKind::NotFound => {
                    io::Error::other(format!("there is no folder {}", folder.display()))
                }
                _ => error,
            })?;
            path = folder.join(name);
            if let Some(stream) = Stream::of_descriptor(&folder, &path) {
                return Ok(Sink::Stream(stream));
            }
            match path.symlink_metadata().map(|found| found.file_type()) {
                Ok(kind) if kind.is_symlink() => path = folder.join(path.read_link()?),
                Ok(kind) if kind.is_dir() => return Err(not_a_file("a folder")),
                Ok(kind) if kind.is_block_device() => return Err(not_a_file("a disk")),
                Ok(kind) if !kind.is_file() => return Ok(Sink::Stream(Stream::Named(path))),
                Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
                _ => return Ok(Sink::File(path)),
            }
        }
        Err(io::Error::from_raw_os_error(libc::ELOOP))
    }
}

fn not_a_file(what: &str) -> io::Error {
    io::Error::other(format!("it is {what}, and a file is needed"))
}

impl Stream {
    /// The stream at `path`, if its folder is one in which the system lists descriptors.
    fn of_descriptor(folder: &Path, path: &Path) -> Option<Stream> {
        let is_in_proc = folder.starts_with("/proc") && folder.ends_with("fd");
        if !is_in_proc && folder != "/dev/fd" {
            return None;
        }
        let number = path.file_name()?.to_str()?.parse().ok()?;
        let is_in_own = |own: PathBuf| folder.starts_with(own);
        if !is_in_proc || Path::new("/proc/self").canonicalize().is_ok_and(is_in_own) {
            Some(Stream::Descriptor(number))
        } else {
            Some(Stream::Named(path.into()))
        }
    }

    /// A reader that has seen enough, as `head` has, is no error.
    pub fn write(&self, content: &[u8]) -> io::Result<()> {
        match self.open()?.write_all(content) {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
            result => result,
        }
    }

    fn open(&self) -> io::Result<File> {
        match self {
            Stream::Named(path) => File::options().append(true).open(path),
            // A duplicate shares the descriptor's position, which opening its name would not.
            // SAFETY: the call fails for a number that is not open, and else the copy is ours alone.
            Stream::Descriptor(number) => unsafe {
                match libc::fcntl(*number, libc::F_DUPFD_CLOEXEC, 0) {
                    -1 => Err(io::Error::last_os_error()),
                    copy => Ok(File::from_raw_fd(copy)),
                }
            },
        }
    }
}
