//! Returns free memory to the system.

/// By itself glibc returns only the end of its heap. Other allocators need no telling.
pub(crate) fn give_memory_back() {
    // SAFETY: it touches only free memory, under the allocator's own lock.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    unsafe {
        libc::malloc_trim(0);
    }
}
