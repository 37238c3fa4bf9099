//! The server's log, on standard error.

use std::io::{self, Write};
use std::sync::mpsc::{SyncSender, sync_channel};

const MOST_WAITING_LINES: usize = 1000;

/// A thread of its own writes the lines, as an editor that never reads them would stall any other.
pub(super) fn start() {
    let (sender, lines) = sync_channel::<Vec<u8>>(MOST_WAITING_LINES);
    std::thread::spawn(move || {
        lines
            .iter()
            .try_for_each(|line| io::stderr().write_all(&line))
    });
    // An error means that the caller has set a logger already.
    let _ = tracing_subscriber::fmt()
        .with_writer(move || Queue(sender.clone()))
        .with_max_level(tracing::Level::WARN)
        .with_target(false)
        .try_init();
}

/// It drops a line when too many are waiting.
struct Queue(SyncSender<Vec<u8>>);

impl Write for Queue {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        let _ = self.0.try_send(line.into());
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
