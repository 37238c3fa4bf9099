//! A thread that works for one document alone.
//!
//! glibc gives each thread a heap of its own. So one document's data does not lie among another's,
//! and whole pages become free when it is closed. On a pool's threads, every heap would in time grow
//! to the size of an analysis.

use std::sync::mpsc;
use std::thread;

use tokio::sync::oneshot;

use crate::toolchain::STACK_BYTES;

type Work = Box<dyn FnOnce() + Send>;

/// Dropping it ends the thread.
pub(super) struct OwnThread(mpsc::Sender<Work>);

impl OwnThread {
    pub fn start() -> OwnThread {
        let (sender, queue) = mpsc::channel::<Work>();
        let builder = thread::Builder::new().stack_size(STACK_BYTES);
        // If the system refuses a thread, the queue is dropped, and `run` finds it closed.
        drop(builder.spawn(|| queue.into_iter().for_each(|work| work())));
        OwnThread(sender)
    }

    /// Gives `None` if the work panics.
    pub async fn run<Done: Send + 'static>(
        &self,
        work: impl FnOnce() -> Done + Send + 'static,
    ) -> Option<Done> {
        let (sender, done) = oneshot::channel();
        let work = Box::new(move || drop(sender.send(work())));
        if let Err(mpsc::SendError(work)) = self.0.send(work) {
            tokio::task::spawn_blocking(work);
        }
        done.await.ok()
    }
}
