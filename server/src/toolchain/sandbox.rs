//! The system calls that prepare a process for code that nobody has vouched for, and that shut it in.

use std::io::{Error, Result};
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

/// Zeroed words that a process shares with those that it forks.
pub(crate) fn shared_words(count: usize) -> Result<&'static [AtomicU64]> {
    let address = map(0, 8 * count as u64, libc::PROT_WRITE, libc::MAP_SHARED)?;
    // SAFETY: the mapping is that long, aligned and zeroed, and it is never unmapped.
    Ok(unsafe { std::slice::from_raw_parts(address as *const AtomicU64, count) })
}

/// Maps whole pages at their own addresses. It never replaces what is already there.
pub(crate) fn map_at(pages: &Range<u64>, is_code: bool) -> Result<()> {
    let access = libc::PROT_WRITE | if is_code { libc::PROT_EXEC } else { 0 };
    match map(
        pages.start,
        pages.end - pages.start,
        access,
        libc::MAP_PRIVATE,
    )? {
        address if address == pages.start => Ok(()),
        _ => Err(Error::other("the addresses for the code are taken")),
    }
}

fn map(hint: u64, length: u64, access: i32, sharing: i32) -> Result<u64> {
    let (access, flags) = (access | libc::PROT_READ, sharing | libc::MAP_ANONYMOUS);
    // SAFETY: without `MAP_FIXED`, the call changes no existing mapping.
    match unsafe { libc::mmap(hint as *mut _, length as usize, access, flags, -1, 0) } {
        libc::MAP_FAILED => Err(Error::last_os_error()),
        address => Ok(address as u64),
    }
}

/// The processors that this process may run on, one for each core. A hybrid chip lists its
/// performance cores first.
pub(crate) fn allowed_processors() -> Vec<usize> {
    let allowed = rustix::thread::sched_getaffinity(None).unwrap_or_default();
    let mut cores = std::collections::HashSet::new();
    let is_new_core = |processor: &usize| {
        let siblings =
            format!("/sys/devices/system/cpu/cpu{processor}/topology/thread_siblings_list");
        std::fs::read_to_string(siblings).map_or(true, |list| cores.insert(list))
    };
    let all = (0..rustix::thread::CpuSet::MAX_CPU).filter(|&it| allowed.is_set(it));
    all.filter(is_new_core).collect()
}

/// If this fails, the process may move between cores, which only costs samples.
pub(crate) fn pin_to(processor: usize) {
    let mut only = rustix::thread::CpuSet::new();
    only.set(processor);
    let _ = rustix::thread::sched_setaffinity(None, &only);
}

/// The word that gets the address of a faulting instruction.
static FAULT_WORD: AtomicU64 = AtomicU64::new(0);

/// A fault then ends the process, with the signal's number as its status.
pub(crate) fn record_faults_in(word: &'static AtomicU64) {
    extern "C" fn record(signal: i32, _: *mut libc::siginfo_t, context: *mut libc::ucontext_t) {
        // SAFETY: the kernel passes a valid context, and `FAULT_WORD` was set before the handler.
        unsafe {
            let address = (*context).uc_mcontext.gregs[libc::REG_RIP as usize] as u64;
            let word = FAULT_WORD.load(Ordering::Relaxed) as *const AtomicU64;
            (*word).store(address, Ordering::Relaxed);
            libc::_exit(signal)
        }
    }
    FAULT_WORD.store(std::ptr::from_ref(word) as u64, Ordering::Relaxed);
    // The timed code may use the stack pointer as it likes, so the handler needs its own stack.
    let stack = vec![0u8; 1 << 16].leak();
    let stack = libc::stack_t {
        ss_sp: stack.as_mut_ptr().cast(),
        ss_flags: 0,
        ss_size: stack.len(),
    };
    // SAFETY: zeroes are a valid `sigaction`, and the pointers are to live values.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        action.sa_sigaction = record as *const () as usize;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK;
        libc::sigaltstack(&stack, std::ptr::null_mut());
        for signal in [
            libc::SIGILL,
            libc::SIGSEGV,
            libc::SIGBUS,
            libc::SIGFPE,
            libc::SIGTRAP,
        ] {
            libc::sigaction(signal, &action, std::ptr::null_mut());
        }
    }
}

/// From now on, any system call but the one that exits kills the process with `SIGSYS`. The strict
/// mode of seccomp would not do, as it also takes away the time stamp counter.
pub(crate) fn forbid_system_calls() -> Result<()> {
    const X86_64: u32 = 0xc000_003e;
    let step = |code: u32, skipped_if_false, k| libc::sock_filter {
        code: code as u16,
        jt: 0,
        jf: skipped_if_false,
        k,
    };
    let (load, test) = (
        libc::BPF_LD | libc::BPF_W | libc::BPF_ABS,
        libc::BPF_JMP | libc::BPF_JEQ,
    );
    let mut filter = [
        step(
            load,
            0,
            std::mem::offset_of!(libc::seccomp_data, arch) as u32,
        ),
        step(test, 3, X86_64),
        step(load, 0, std::mem::offset_of!(libc::seccomp_data, nr) as u32),
        step(test, 1, libc::SYS_exit_group as u32),
        step(libc::BPF_RET, 0, libc::SECCOMP_RET_ALLOW),
        step(libc::BPF_RET, 0, libc::SECCOMP_RET_KILL),
    ];
    let program = libc::sock_fprog {
        len: filter.len() as u16,
        filter: filter.as_mut_ptr(),
    };
    // Some kernels make a filtered process wait for all earlier stores before each load, unless it
    // asks them not to. Sandboxes that lack the flag lack that habit too.
    let install = |flags: libc::c_ulong| {
        // SAFETY: the program and its filter outlive the call.
        unsafe {
            libc::syscall(
                libc::SYS_seccomp,
                libc::SECCOMP_SET_MODE_FILTER,
                flags,
                &program,
            ) == 0
        }
    };
    rustix::thread::set_no_new_privs(true)?;
    match install(libc::SECCOMP_FILTER_FLAG_SPEC_ALLOW) || install(0) {
        true => Ok(()),
        false => Err(Error::last_os_error()),
    }
}

/// Why a process ended before its work did.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Signal {
    IllegalInstruction,
    Arithmetic,
    SystemCall,
    Killed,
    Other,
}

impl Signal {
    /// From what `Process::end` gave. Code that exits early has made a system call too.
    pub fn of(end: i32) -> Signal {
        match end {
            libc::SIGILL => Signal::IllegalInstruction,
            libc::SIGFPE => Signal::Arithmetic,
            libc::SIGSYS | 0 => Signal::SystemCall,
            libc::SIGKILL => Signal::Killed,
            _ => Signal::Other,
        }
    }
}

/// A forked process.
pub(crate) struct Process(libc::pid_t);

impl Process {
    /// `work` gives the status. The caller must be the process's only thread.
    pub fn fork(work: impl FnOnce() -> i32) -> Result<Process> {
        // SAFETY: with one thread, the copy holds no lock that another thread would have released.
        match unsafe { libc::fork() } {
            -1 => Err(Error::last_os_error()),
            // SAFETY: neither call takes a pointer.
            0 => unsafe {
                libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
                libc::_exit(work())
            },
            id => Ok(Process(id)),
        }
    }

    /// Its status or the signal that killed it, if it has ended.
    pub fn end(&self) -> Option<i32> {
        let mut status = 0;
        // SAFETY: `status` is writable, and outlives the call.
        let has_ended = unsafe { libc::waitpid(self.0, &mut status, libc::WNOHANG) } != 0;
        has_ended.then(|| match libc::WIFSIGNALED(status) {
            true => libc::WTERMSIG(status),
            false => libc::WEXITSTATUS(status),
        })
    }

    /// Call it only while `end` has given nothing, as the id is free for others after that.
    pub fn kill(&self) {
        // SAFETY: the call takes no pointer.
        unsafe { libc::kill(self.0, libc::SIGKILL) };
        std::thread::sleep(Duration::from_millis(1));
    }
}
