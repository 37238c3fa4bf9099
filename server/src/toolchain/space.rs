//! Telling a full temporary folder from a fault in the user's code.

use std::io::{self, ErrorKind, Read};
use std::path::Path;

/// How the C library words the two errors, which tools put at the end of their own messages.
const FULL_MESSAGES: [&str; 2] = [": No space left on device", ": Disk quota exceeded"];

/// Whether the tool that just ended in `folder` ran out of room. Its messages go to that folder
/// too, so they may be cut short or missing, even after a success. A trial write shows that.
pub(super) fn ran_out(folder: &Path, success: bool, stderr: &str) -> bool {
    // A compiler quotes source lines indented, and those may hold any text.
    let says_so = |line: &str| {
        let message = line.trim_end_matches(['\'', '.', ')']);
        !line.starts_with(' ') && FULL_MESSAGES.iter().any(|full| message.ends_with(full))
    };
    // A tool that fails removes its half-written output, which frees that much room again.
    let trial_bytes = match (success, stderr.is_empty()) {
        (true, _) => 8 << 10,
        (false, false) => 256 << 10,
        (false, true) => 32 << 20,
    };
    !success && stderr.lines().any(says_so) || !has_room(folder, trial_bytes)
}

fn has_room(folder: &Path, bytes: u64) -> bool {
    let trial = tempfile::tempfile_in(folder)
        .and_then(|mut file| io::copy(&mut io::repeat(0).take(bytes), &mut file));
    !trial.is_err_and(|error| {
        matches!(
            error.kind(),
            ErrorKind::StorageFull | ErrorKind::QuotaExceeded
        )
    })
}
