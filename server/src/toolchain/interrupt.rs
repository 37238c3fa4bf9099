//! Ending long work in good order when the user interrupts it.

use tokio::signal::unix::{SignalKind, signal};

use super::cancel::Cancel;

pub(crate) fn cancel_on_signal() -> std::io::Result<Cancel> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?;
    let (mut interrupt, mut terminate) = {
        let _context = runtime.enter();
        (
            signal(SignalKind::interrupt())?,
            signal(SignalKind::terminate())?,
        )
    };
    let cancel = Cancel::default();
    let token = cancel.clone();
    std::thread::spawn(move || {
        runtime.block_on(async {
            tokio::select! {
                _ = interrupt.recv() => token.cancel(),
                _ = terminate.recv() => token.cancel(),
            }
        });
    });
    Ok(cancel)
}
