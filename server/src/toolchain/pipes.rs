//! Noticing a tool that waits for a named pipe. Macros can piece an include's name together, so
//! only the tool knows every file that it will open.

#![cfg_attr(not(target_os = "linux"), allow(unused))]

use std::ffi::OsStr;
use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileExt, FileTypeExt};
use std::path::{Path, PathBuf};

/// The named pipe that a process, or one that it started, is blocked on. Only Linux tells.
pub(super) fn awaited_by(id: &str) -> Option<PathBuf> {
    let process = Path::new("/proc").join(id);
    let is_pipe = |path: &PathBuf| path.metadata().is_ok_and(|file| file.file_type().is_fifo());
    awaited_file(&process).filter(is_pipe).or_else(|| {
        let children = fs::read_to_string(process.join("task").join(id).join("children")).ok()?;
        children.split_whitespace().find_map(awaited_by)
    })
}

/// `syscall` holds the number and the arguments of the call that a process is blocked in.
fn awaited_file(process: &Path) -> Option<PathBuf> {
    let call = fs::read_to_string(process.join("syscall")).ok()?;
    let mut words = call.split(' ');
    let number: libc::c_long = words.next()?.parse().ok()?;
    let mut arguments = words.map(|word| u64::from_str_radix(word.strip_prefix("0x")?, 16).ok());
    match number {
        // A pipe with no name links to `pipe:[1]`, which is no file.
        #[cfg(target_os = "linux")]
        libc::SYS_read => process
            .join(format!("fd/{}", arguments.next()??))
            .read_link()
            .ok(),
        #[cfg(target_os = "linux")]
        libc::SYS_openat => {
            let folder = process.join("cwd").read_link().ok()?;
            Some(folder.join(path_at(process, arguments.nth(1)??)?))
        }
        _ => None,
    }
}

/// The C string at an address in a process.
fn path_at(process: &Path, address: u64) -> Option<PathBuf> {
    let mut bytes = [0; libc::PATH_MAX as usize];
    File::open(process.join("mem"))
        .ok()?
        .read_at(&mut bytes, address)
        .ok()?;
    Some(OsStr::from_bytes(bytes.split(|&byte| byte == 0).next()?).into())
}
