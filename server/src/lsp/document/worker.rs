//! The task that keeps one document's analysis current.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::watch;
use tokio::time::Instant;

use super::analysis::{Analysis, Analyst, Identity, Round};
use super::input::{Cause, Input};
use super::jobs::Jobs;
use super::own_thread::OwnThread;
use super::publish;
use super::shared::Shared;
use crate::source;
use crate::toolchain;

/// How often the disk is asked about changes that the editor does not report.
const POLL_INTERVAL: Duration = Duration::from_millis(1500);

/// While excerpts give the hints, the whole file waits for a pause this many times as long as its
/// last analysis took, or else for the debounce.
const PAUSE_PER_ANALYSIS: u32 = 10;

type Output = watch::Sender<Option<Arc<Analysis>>>;

pub(super) fn spawn(
    shared: Arc<Shared>,
    identity: Identity,
    input: watch::Receiver<Input>,
    awaited: watch::Receiver<u64>,
    output: Output,
) {
    let uri = identity.uri.clone();
    let publishing = publish::run(shared.clone(), uri, input.clone(), output.subscribe());
    let publishing = tokio::spawn(publishing);
    tokio::spawn(async move {
        run(shared, identity, input, awaited, output).await;
        // The publisher holds the last analysis until it ends.
        let _ = publishing.await;
        tokio::task::spawn_blocking(give_memory_back);
    });
}

/// Ends when the document is closed. Edits that come during one analysis share the next.
async fn run(
    shared: Arc<Shared>,
    identity: Identity,
    mut inputs: watch::Receiver<Input>,
    mut awaited: watch::Receiver<u64>,
    output: Output,
) -> Option<()> {
    let mut jobs = Jobs::new(shared.clone(), identity.uri.clone());
    let mut analyst = Analyst::new(identity, shared.analyze);
    let thread = OwnThread::start();
    let mut finished = Vec::new();
    let mut analyzed_revision = 0;
    let mut was_outdated = false;
    let mut last_key = None;
    loop {
        let layers = shared.settings.layers().await;
        let input = inputs.borrow_and_update().clone();
        let started = Instant::now();
        let is_typing = matches!(input.last_cause, Cause::Edited | Cause::IncludeEdited);
        let is_unannounced = input.unannounced_revision > analyzed_revision
            || !finished.is_empty()
            || std::mem::take(&mut was_outdated);
        let round = Round {
            finished: std::mem::take(&mut finished),
            ..shared.round(input, layers)
        };
        let analyzed = thread.run(move || {
            let result = analyst.run(round);
            (analyst, result)
        });
        let (analysis, wanted);
        (analyst, (analysis, wanted)) = analyzed.await?;

        jobs.want(wanted);
        let debounce = Duration::from_millis(analysis.snapshot.settings.debounce_ms.into());
        let changed_at = last_key.take().unwrap_or(started);
        if analysis.revision > analyzed_revision {
            jobs.hold(changed_at, debounce * u32::from(is_typing));
            analyzed_revision = analysis.revision;
        }
        let pause = debounce.min(started.elapsed() * PAUSE_PER_ANALYSIS);
        let pause = analysis.has_excerpts().then_some(pause);
        let analysis = Arc::new(analysis);
        let earlier = output.send_replace(Some(analysis.clone()));
        // An excerpt does not see that an include has changed on the disk.
        let has_given_excerpt = earlier.is_some_and(|it| it.has_given_excerpt());
        if is_unannounced || has_given_excerpt {
            shared.editor().refresh_hints();
        }
        // Typing has paused, so there is time to return what the earlier analysis took. The spare
        // text stays, for the next key.
        if has_given_excerpt {
            tokio::task::spawn_blocking(toolchain::give_memory_back);
        }

        tokio::select! {
            biased;
            changed = inputs.changed() => {
                changed.ok()?;
                if let Some(pause) = pause {
                    jobs.want(Vec::new());
                    let needed = until_needed(&mut inputs, &mut awaited, analyzed_revision, pause);
                    last_key = Some(needed.await?);
                }
            }
            result = jobs.next() => finished.push(result),
            () = until_outdated(analysis) => was_outdated = true,
        }
    }
}

/// Waits until the typing pauses, something else changes, or a request needs the whole file. It gives
/// the time of the last change.
async fn until_needed(
    inputs: &mut watch::Receiver<Input>,
    awaited: &mut watch::Receiver<u64>,
    analyzed_revision: u64,
    pause: Duration,
) -> Option<Instant> {
    loop {
        let changed_at = Instant::now();
        let is_only_typing = inputs.borrow().unannounced_revision <= analyzed_revision;
        let request = async { drop(awaited.wait_for(|&it| it > analyzed_revision).await) };
        tokio::select! {
            biased;
            () = request, if is_only_typing => {}
            changed = inputs.changed(), if is_only_typing => {
                changed.ok()?;
                continue;
            }
            () = tokio::time::sleep(pause), if is_only_typing => {}
            else => {}
        }
        return Some(changed_at);
    }
}

/// It also returns what the last edits freed, once the document has been left alone for a while.
async fn until_outdated(analysis: Arc<Analysis>) {
    tokio::time::sleep(POLL_INTERVAL).await;
    tokio::task::spawn_blocking(give_memory_back);
    loop {
        let analysis = analysis.clone();
        if let Ok(true) = tokio::task::spawn_blocking(move || analysis.is_outdated()).await {
            return;
        }
        tokio::time::sleep(POLL_INTERVAL).await;
    }
}

fn give_memory_back() {
    source::free_spare_text();
    toolchain::give_memory_back();
}
