//! The memory of one large text, kept from key to key.
//!
//! Each key makes a new copy of its document. The system would hand out fresh pages for each copy,
//! which in a large file takes longer than the key's analysis.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// A smaller text is not worth keeping.
const LEAST_BYTES: usize = 256 << 10;
/// A text may grow by this much before it needs new memory.
const ROOM_BYTES: usize = 4 << 10;

/// It is `None` until a text is asked for, so that a process which edits nothing keeps nothing.
static SPARE: Mutex<Option<String>> = Mutex::new(None);

fn spare() -> MutexGuard<'static, Option<String>> {
    SPARE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// An empty text with room for this many bytes.
pub(super) fn take_text(bytes: usize) -> String {
    if bytes < LEAST_BYTES {
        return String::with_capacity(bytes);
    }
    let fits = |text: &String| (bytes..=2 * bytes).contains(&text.capacity());
    let kept = spare().replace(String::new()).filter(fits);
    kept.unwrap_or_else(|| String::with_capacity(bytes + ROOM_BYTES))
}

pub(super) fn offer_text(mut text: String) {
    if text.capacity() >= LEAST_BYTES
        && let Some(kept) = &mut *spare()
    {
        text.clear();
        *kept = text;
    }
}

pub(crate) fn free_spare_text() {
    *spare() = None;
}
