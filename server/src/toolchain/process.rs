//! The system calls that confine a tool and end it.

use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};

use super::limits::Limits;

/// How far below our own priority tools run: the editor wins, and a busy machine starves no tool.
pub(super) const NICENESS: i32 = 5;

/// A tool and all that it has started. The id is safe to use until the tool is reaped.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Group(pub libc::pid_t);

impl Group {
    pub fn led_by(child: &Child) -> Group {
        Group(child.id() as libc::pid_t)
    }

    pub fn kill(&self) {
        // SAFETY: the call takes no pointer.
        unsafe { libc::killpg(self.0, libc::SIGKILL) };
    }

    /// Blocks until the leader ends, and leaves it unreaped, so that its id is not yet given away.
    pub fn wait_for_leader(self) {
        let mut info = std::mem::MaybeUninit::<libc::siginfo_t>::zeroed();
        let flags = libc::WEXITED | libc::WNOWAIT;
        // SAFETY: `info` is writable, and outlives the call.
        while unsafe { libc::waitid(libc::P_PID, self.0 as libc::id_t, info.as_mut_ptr(), flags) }
            != 0
            && io::Error::last_os_error().kind() == io::ErrorKind::Interrupted
        {}
    }
}

pub(crate) fn exists(process: libc::pid_t) -> bool {
    // SAFETY: signal 0 only asks whether there is such a process.
    let answer = unsafe { libc::kill(process, 0) };
    answer == 0 || io::Error::last_os_error().raw_os_error() != Some(libc::ESRCH)
}

/// Makes the command start in a group of its own, at low priority, under the limits.
pub(super) fn confine(command: &mut Command, limits: Limits) {
    let resources = [
        // Not the address space: GPU drivers reserve terabytes that they never touch.
        (libc::RLIMIT_DATA, limits.memory_bytes),
        (libc::RLIMIT_FSIZE, limits.output_bytes),
        (libc::RLIMIT_CORE, 0),
    ];
    let in_child = move || {
        // SAFETY: each pointer is to a live local. A call that fails leaves a tighter limit in place.
        unsafe {
            for (resource, most) in resources {
                let most = most as libc::rlim_t;
                libc::setrlimit(
                    resource,
                    &libc::rlimit {
                        rlim_cur: most,
                        rlim_max: most,
                    },
                );
            }
            libc::nice(NICENESS);
            // This covers the moment before the folder's guard has heard of the tool.
            #[cfg(target_os = "linux")]
            libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
        }
        Ok(())
    };
    // SAFETY: the closure only makes system calls; it neither allocates nor locks.
    unsafe { command.process_group(0).pre_exec(in_child) };
}
