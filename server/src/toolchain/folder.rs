//! A temporary folder for tools. Neither it nor they stay, however this process ends.

use std::fs::{File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use tempfile::TempDir;

use super::process::{self, Group};

const PREFIX: &str = "kernel-lens-run-";

/// No code of ours runs after SIGKILL, but the system closes our pipes. The guard reads which
/// process groups start and end; when its input ends, it kills the rest and removes the folder.
const GUARD: &str = r#"
trap '' HUP INT TERM
groups=' '
while read -r event id; do
    case $event in
        start) groups="$groups$id " ;;
        end) groups="${groups%% $id *} ${groups#* $id }" ;;
    esac
done
for id in $groups; do kill -s KILL -- "-$id"; done
command -p rm -rf -- "$1"
"#;

pub(super) struct Folder {
    // Fields drop in this order: the guard outlasts the folder.
    folder: TempDir,
    /// Tells `sweep_up` in other processes that the folder is in use.
    _lock: File,
    /// `None` on a system with no shell.
    guard: Option<Guard>,
}

struct Guard(Child);

impl Folder {
    pub fn new() -> io::Result<Folder> {
        let folder = tempfile::Builder::new()
            .prefix(&format!("{PREFIX}{}-", std::process::id()))
            .permissions(Permissions::from_mode(0o700))
            .tempdir()?;
        let guard = Command::new("/bin/sh")
            .args(["-c", GUARD, "kernel-lens-guard"])
            .arg(folder.path())
            .env_clear()
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn();
        let lock = File::open(folder.path())?;
        // Some network file systems have no locks; then no sweep gets one either.
        let _ = lock.try_lock();
        Ok(Folder {
            folder,
            _lock: lock,
            guard: guard.ok().map(Guard),
        })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    /// Runs `wait`, during which our death kills the group.
    pub fn guarding<T>(&self, group: Group, wait: impl FnOnce() -> T) -> T {
        let tell = |event| {
            if let Some(mut pipe) = self.guard.as_ref().and_then(|guard| guard.0.stdin.as_ref()) {
                let _ = pipe.write_all(format!("{event} {}\n", group.0).as_bytes());
            }
        };
        tell("start");
        let result = wait();
        tell("end");
        result
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// Removes the folders of processes that were killed together with their guards.
pub(super) fn sweep_up(temporary: &Path) {
    let owner = |name: &str| name.strip_prefix(PREFIX)?.split_once('-')?.0.parse().ok();
    for entry in temporary.read_dir().into_iter().flatten().flatten() {
        let owner = entry.file_name().to_str().and_then(owner);
        // An owner in another container has an id that means nothing here, but holds the lock.
        let is_unlocked = || File::open(entry.path()).is_ok_and(|folder| folder.try_lock().is_ok());
        let is_folder = || entry.file_type().is_ok_and(|kind| kind.is_dir());
        if owner.is_some_and(|id| !process::exists(id)) && is_folder() && is_unlocked() {
            let _ = std::fs::remove_dir_all(entry.path());
        }
    }
}

/// Makes a symbolic link at `path` that leads to `target`.
pub(crate) fn link(target: &Path, path: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, path)
}
