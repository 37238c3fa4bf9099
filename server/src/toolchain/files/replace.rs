//! Giving a regular file new content, so that a failure leaves the old content.

use std::fs::{File, Metadata, Permissions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{FileExt, MetadataExt, PermissionsExt};
use std::path::Path;

use tempfile::{Builder, TempPath};

const PREFIX: &str = ".kernel-lens-";
/// The mode of a new file, before the user's umask narrows it.
const NEW_FILE_MODE: u32 = 0o666;

/// The path is absolute and holds no link. The file keeps its mode, its owner and its other names.
pub(crate) fn replace(path: &Path, content: &[u8]) -> io::Result<()> {
    // Opening it for writing refuses a read-only file, which a rename would pass over.
    let old = match File::options().write(true).open(path) {
        Ok(old) => old,
        Err(error) if error.kind() == ErrorKind::NotFound => return swap_in(path, content, None),
        Err(error) => return Err(error),
    };
    let metadata = old.metadata()?;
    if metadata.nlink() > 1 {
        return overwrite(&old, path, content);
    }
    // A rename cannot serve if the folder is not ours to change, or the file is a mount point.
    swap_in(path, content, Some(&metadata)).or_else(|error| match error.kind() {
        ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem | ErrorKind::ResourceBusy => {
            overwrite(&old, path, content)
        }
        _ => Err(error),
    })
}

/// Renames a finished file into place, so readers see the old content or the new, never a part.
fn swap_in(path: &Path, content: &[u8], old: Option<&Metadata>) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    let fill = |mut new: &File| {
        if let Some(old) = old {
            // Only root may give a file away; for others it is theirs already.
            let _ = std::os::unix::fs::fchown(new, Some(old.uid()), Some(old.gid()));
            new.set_permissions(old.permissions())?;
        }
        new.write_all(content)?;
        new.sync_data()
    };
    let finished = match fill_then_name(folder, fill)? {
        Some(finished) => finished,
        None => {
            let new = Builder::new()
                .prefix(PREFIX)
                .permissions(Permissions::from_mode(NEW_FILE_MODE))
                .tempfile_in(folder)?;
            fill(new.as_file())?;
            new.into_temp_path()
        }
    };
    Ok(finished.persist(path)?)
}

/// Fills a file that has no name yet, so that even a killed process leaves nothing in the folder.
/// Gives `None` on a file system that has no such files.
#[cfg(target_os = "linux")]
fn fill_then_name(
    folder: &Path,
    fill: impl Fn(&File) -> io::Result<()>,
) -> io::Result<Option<TempPath>> {
    use std::os::fd::AsRawFd;
    use std::os::unix::fs::OpenOptionsExt;

    use rustix::fs::{AtFlags, CWD, linkat};

    let mut options = File::options();
    options.write(true).mode(NEW_FILE_MODE);
    let Ok(new) = options.custom_flags(libc::O_TMPFILE).open(folder) else {
        return Ok(None);
    };
    fill(&new)?;
    let descriptor = format!("/proc/self/fd/{}", new.as_raw_fd());
    let link = |name: &Path| {
        Ok(linkat(
            CWD,
            &descriptor,
            CWD,
            name,
            AtFlags::SYMLINK_FOLLOW,
        )?)
    };
    let named = Builder::new().prefix(PREFIX).make_in(folder, link);
    Ok(named.ok().map(tempfile::NamedTempFile::into_temp_path))
}

#[cfg(not(target_os = "linux"))]
fn fill_then_name(_: &Path, _: impl Fn(&File) -> io::Result<()>) -> io::Result<Option<TempPath>> {
    Ok(None)
}

/// Writes into the file itself. The part that makes it longer goes first: that is where a full disk
/// shows, and until then no old byte has changed.
fn overwrite(file: &File, path: &Path, content: &[u8]) -> io::Result<()> {
    let old = std::fs::read(path)?;
    let (start, growth) = content.split_at(old.len().min(content.len()));
    let written = (file.write_all_at(growth, start.len() as u64))
        .and_then(|()| file.sync_data())
        .and_then(|()| file.write_all_at(start, 0))
        .and_then(|()| file.set_len(content.len() as u64))
        .and_then(|()| file.sync_data());
    written.inspect_err(|_| {
        let _ = file.set_len(old.len() as u64);
        let _ = file.write_all_at(&old, 0);
    })
}
