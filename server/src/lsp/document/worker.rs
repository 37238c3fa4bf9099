//! The task that keeps one document's analysis current.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::watch;
use tokio::time::Instant;

use super::analysis::{Analysis, Analyst, Identity, Round};
use super::input::{Cause, Input};
use super::jobs::Jobs;
use super::publish;
use super::shared::Shared;

/// How often the disk is asked about changes that the editor does not report.
const POLL_INTERVAL: Duration = Duration::from_millis(1500);

type Output = watch::Sender<Option<Arc<Analysis>>>;

pub(super) fn spawn(
    shared: Arc<Shared>,
    identity: Identity,
    input: watch::Receiver<Input>,
    output: Output,
) {
    let uri = identity.uri.clone();
    let publishing = publish::run(shared.clone(), uri, input.clone(), output.subscribe());
    tokio::spawn(publishing);
    tokio::spawn(run(shared, identity, input, output));
}

/// Ends when the document is closed. Edits that come during one analysis share the next.
async fn run(
    shared: Arc<Shared>,
    identity: Identity,
    mut inputs: watch::Receiver<Input>,
    output: Output,
) -> Option<()> {
    let mut jobs = Jobs::new(shared.clone(), identity.uri.clone());
    let mut analyst = Analyst::new(identity, shared.analyze);
    let mut finished = Vec::new();
    let mut analyzed_revision = 0;
    let mut was_outdated = false;
    loop {
        let layers = shared.settings.layers().await;
        let input = inputs.borrow_and_update().clone();
        let started = Instant::now();
        let is_typing = matches!(input.last_cause, Cause::Edited | Cause::IncludeEdited);
        let is_unannounced = input.unannounced_revision > analyzed_revision
            || !finished.is_empty()
            || std::mem::take(&mut was_outdated);
        let round = Round {
            input,
            layers,
            buffers: Arc::new(shared.buffers()),
            timings: shared.timings.borrow().clone(),
            finished: std::mem::take(&mut finished),
        };
        let analyzed = tokio::task::spawn_blocking(move || {
            let result = analyst.run(round);
            (analyst, result)
        });
        let (analysis, wanted);
        (analyst, (analysis, wanted)) = analyzed.await.ok()?;

        jobs.want(wanted);
        if analysis.revision > analyzed_revision {
            let pause = u64::from(analysis.snapshot.settings.debounce_ms) * u64::from(is_typing);
            jobs.hold(started, Duration::from_millis(pause));
            analyzed_revision = analysis.revision;
        }
        let analysis = Arc::new(analysis);
        output.send_replace(Some(analysis.clone()));
        if is_unannounced {
            shared.editor().refresh_hints();
        }

        tokio::select! {
            biased;
            changed = inputs.changed() => changed.ok()?,
            result = jobs.next() => finished.push(result),
            () = until_outdated(analysis) => was_outdated = true,
        }
    }
}

async fn until_outdated(analysis: Arc<Analysis>) {
    loop {
        tokio::time::sleep(POLL_INTERVAL).await;
        let analysis = analysis.clone();
        if let Ok(true) = tokio::task::spawn_blocking(move || analysis.is_outdated()).await {
            return;
        }
    }
}
