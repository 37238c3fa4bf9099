//! How the C library's allocator gets memory from the system, and returns it.

/// By itself glibc returns only the end of its heap. Other allocators need no telling.
pub(crate) fn give_memory_back() {
    // SAFETY: it touches only free memory, under the allocator's own lock.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    unsafe {
        libc::malloc_trim(0);
    }
}

/// glibc gives each thread a heap of its own, and each one grows to the size of an analysis as the
/// work moves among threads. Left to adapt its thresholds, it also keeps the large blocks of past
/// analyses in that heap, where they fragment it.
pub(crate) fn share_one_heap() {
    // SAFETY: it sets numbers, before any other thread starts.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, 1);
        libc::mallopt(libc::M_MMAP_THRESHOLD, 64 << 10);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 128 << 10);
        libc::mallopt(libc::M_MXFAST, 0);
    }
}
