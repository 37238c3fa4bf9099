//! How the C library's allocator gets memory from the system, and returns it.

/// By itself glibc returns only the end of its heap. Other allocators need no telling.
pub(crate) fn give_memory_back() {
    // SAFETY: it touches only free memory, under the allocator's own lock.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    unsafe {
        libc::malloc_trim(0);
    }
}

/// Left to adapt its thresholds, glibc keeps the large blocks of past analyses in its heaps, where
/// they fragment them.
pub(crate) fn keep_heaps_compact() {
    // SAFETY: it sets numbers, before any other thread starts.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 64 << 10);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 128 << 10);
        libc::mallopt(libc::M_MXFAST, 0);
    }
}
