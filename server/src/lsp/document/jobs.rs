//! A document's background jobs: started after a pause, and cancelled when no longer wanted.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use rustc_hash::FxHashMap;
use tokio::task::{AbortHandle, JoinSet};
use tokio::time::{Instant, sleep_until};
use tower_lsp_server::ls_types::Uri;

use super::analysis::Finished;
use super::shared::Shared;
use crate::analysis::{Job, Urgency};
use crate::lsp::uri::{self, Key};
use crate::toolchain::Cancel;

/// Runs blocking work, and cancels it when the future is dropped. `None` after a panic.
pub(in crate::lsp) async fn run_cancellable<T: Send + 'static>(
    work: impl FnOnce(&Cancel) -> T + Send + 'static,
) -> Option<T> {
    struct CancelOnDrop(Cancel);
    impl Drop for CancelOnDrop {
        fn drop(&mut self) {
            self.0.cancel();
        }
    }
    let guard = CancelOnDrop(Cancel::default());
    let cancel = guard.0.clone();
    tokio::task::spawn_blocking(move || work(&cancel))
        .await
        .ok()
}

/// Dropping it cancels them all.
pub(super) struct Jobs {
    shared: Arc<Shared>,
    uri: Uri,
    /// The most urgent first.
    waiting: VecDeque<Job>,
    changed_at: Instant,
    pause: Duration,
    running: FxHashMap<u64, AbortHandle>,
    /// The key of the last job that was started, if that was a preview.
    preview: Option<u64>,
    tasks: JoinSet<Finished>,
}

impl Jobs {
    pub fn new(shared: Arc<Shared>, uri: Uri) -> Jobs {
        Jobs {
            shared,
            uri,
            waiting: VecDeque::new(),
            changed_at: Instant::now(),
            pause: Duration::ZERO,
            running: FxHashMap::default(),
            preview: None,
            tasks: JoinSet::new(),
        }
    }

    /// A running job whose key is still wanted goes on; any other is cancelled.
    pub fn want(&mut self, mut jobs: Vec<Job>) {
        self.running.retain(|&key, task| {
            let wanted = jobs.iter().any(|job| job.key == key);
            if !wanted {
                task.abort();
            }
            wanted
        });
        jobs.retain(|job| !self.running.contains_key(&job.key));
        self.waiting = jobs.into();
    }

    pub fn hold(&mut self, changed_at: Instant, pause: Duration) {
        (self.changed_at, self.pause) = (changed_at, pause);
    }

    /// A preview starts early. The others, which would slow it, give it one more pause to end.
    fn next_start(&self) -> Instant {
        let pause = match (self.waiting.front(), self.preview) {
            (Some(job), _) if job.urgency == Urgency::Preview => self.pause / 2,
            (_, Some(key)) if self.running.contains_key(&key) => self.pause * 2,
            _ => self.pause,
        };
        self.changed_at + pause
    }

    /// Starts the waiting jobs when their time comes, and gives the next result.
    pub async fn next(&mut self) -> Finished {
        loop {
            tokio::select! {
                () = sleep_until(self.next_start()), if !self.waiting.is_empty() => self.start_next(),
                Some(joined) = self.tasks.join_next_with_id() => {
                    // A job can end just before it is cancelled, and its key be running anew.
                    if let Ok((id, finished)) = joined
                        && self.running.get(&finished.key).is_some_and(|task| task.id() == id)
                    {
                        self.running.remove(&finished.key);
                        return finished;
                    }
                }
                else => std::future::pending().await,
            }
        }
    }

    fn start_next(&mut self) {
        let Some(job) = self.waiting.pop_front() else {
            return;
        };
        let key = job.key;
        self.preview = (job.urgency == Urgency::Preview).then_some(key);
        let document = Key::of(&self.uri);
        let (shared, file_name) = (self.shared.clone(), uri::file_name(&self.uri));
        let task = self.tasks.spawn(async move {
            let _place = shared.lanes.enter(document).await;
            let _progress = shared.editor().progress(job.title.clone(), file_name);
            let result = run_cancellable(|cancel| job.run(cancel)).await.flatten();
            Finished { key, result }
        });
        self.running.insert(key, task);
    }
}
