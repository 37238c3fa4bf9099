//! An open document. Handlers change its text at once; a worker of its own analyses the latest
//! text, runs its jobs and publishes its diagnostics.

mod analysis;
mod config_marks;
mod input;
mod jobs;
mod lanes;
mod own_thread;
mod publish;
mod shared;
mod text;
mod worker;

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use tokio::sync::watch;
use tower_lsp_server::ls_types::{TextDocumentContentChangeEvent, TextDocumentItem};

pub(super) use analysis::{Analysis, Analyze};
pub(super) use input::Cause;
pub(super) use jobs::run_cancellable;
pub(super) use shared::Shared;

use self::input::Input;
use self::own_thread::OwnThread;
use self::text::Text;
use super::encoding::Encoding;
use crate::source::{Line, Severity};

/// The longest that hints wait for jobs, in an editor that cannot be told to ask again.
const HINT_PATIENCE: Duration = Duration::from_secs(5);

/// Dropping it ends its worker and cancels its jobs.
pub(super) struct Document {
    shared: Arc<Shared>,
    input: watch::Sender<Input>,
    /// The latest revision whose analysis a request has waited for.
    awaited: watch::Sender<u64>,
    output: watch::Receiver<Option<Arc<Analysis>>>,
    /// An excerpt must not wait for the worker's thread, which may be reading the whole file.
    excerpt_thread: LazyLock<OwnThread>,
}

impl Document {
    pub fn open(
        shared: &Arc<Shared>,
        item: TextDocumentItem,
        path: PathBuf,
        is_file: bool,
    ) -> Arc<Document> {
        let (input, worker_input) = watch::channel(Input {
            real_path: is_file.then(|| path.as_path().into()),
            text: Arc::new(Text::new(&item.text)),
            version: item.version,
            revision: 1,
            last_cause: Cause::Surroundings,
            unannounced_revision: 0,
            saved: None,
        });
        let (worker_output, output) = watch::channel(None);
        shared.add(&item.uri, worker_input.clone());
        let identity = analysis::Identity {
            uri: item.uri,
            path,
            language_id: item.language_id,
        };
        let (awaited, for_worker) = watch::channel(0);
        worker::spawn(
            shared.clone(),
            identity,
            worker_input,
            for_worker,
            worker_output,
        );
        let shared = shared.clone();
        Arc::new(Document {
            shared,
            input,
            awaited,
            output,
            excerpt_thread: LazyLock::new(OwnThread::start),
        })
    }

    pub fn edit(&self, version: i32, changes: &[TextDocumentContentChangeEvent], units: Encoding) {
        self.input.send_modify(|input| {
            input.text = Arc::new(input.text.edited(changes, units));
            input.version = version;
            input.advance(Cause::Edited);
        });
    }

    pub fn notify(&self, cause: Cause) {
        self.input.send_modify(|input| input.advance(cause));
    }

    /// The file was written, so whether the buffer differs from it must be found out again.
    pub fn compare_with_disk(&self) {
        self.input.send_if_modified(|input| {
            input.text = Arc::new(input.text.not_compared());
            false
        });
    }

    pub fn real_path(&self) -> Option<Arc<Path>> {
        self.input.borrow().real_path.clone()
    }

    pub fn set_real_path(&self, real_path: &Path) {
        self.input.send_if_modified(|input| {
            input.real_path = Some(real_path.into());
            false
        });
    }

    /// Before the first analysis ends, it may depend on anything.
    pub fn depends_on(&self, real_path: &Path) -> bool {
        let analysis = self.output.borrow();
        self.real_path().as_deref() != Some(real_path)
            && (analysis.as_ref()).is_none_or(|analysis| analysis.depends_on(real_path))
    }

    pub fn has_errors(&self) -> bool {
        let analysis = self.output.borrow();
        let mut findings = analysis.iter().flat_map(|it| &it.report.findings);
        findings.any(|finding| finding.severity == Severity::Error)
    }

    /// Gives an analysis that serves only for the hints on these lines, if the last one is behind
    /// by nothing but edits that it can follow.
    pub async fn excerpt(&self, lines: RangeInclusive<Line>) -> Option<Arc<Analysis>> {
        let whole = self.output.borrow().clone()?;
        let input = self.input.borrow().clone();
        let is_behind = (input.unannounced_revision..input.revision).contains(&whole.revision);
        if !is_behind || !whole.has_excerpts() || whole.awaits_hints {
            return None;
        }
        let layers = self.shared.settings.layers().await;
        let round = self.shared.round(input, layers);
        let excerpt = (self.excerpt_thread).run(move || whole.excerpt(&round, &lines));
        excerpt.await?.map(Arc::new)
    }

    /// The analysis of the text as it is now or later. It waits for the quick half alone.
    pub fn analysis(&self) -> impl Future<Output = Option<Arc<Analysis>>> + use<> {
        let revision = self.input.borrow().revision;
        self.awaited.send_replace(revision);
        let mut output = self.output.clone();
        async move {
            let is_current = |analysis: &Arc<Analysis>| analysis.revision >= revision;
            let current = output.wait_for(|analysis| analysis.as_ref().is_some_and(is_current));
            current.await.ok()?.clone()
        }
    }

    /// Like `analysis`, but it waits a while for the jobs that hints depend on.
    pub fn settled_analysis(&self) -> impl Future<Output = Option<Arc<Analysis>>> + use<> {
        self.analysis_when(|analysis| !analysis.awaits_hints)
    }

    /// Like `analysis`, but it waits a while for the SASS of a compile that has ended.
    pub fn disassembled_analysis(&self) -> impl Future<Output = Option<Arc<Analysis>>> + use<> {
        self.analysis_when(|analysis| {
            let mut kernels = analysis.report.kernels();
            let has_ptx = kernels.next().is_some_and(|it| it.usage.listing.is_ptx());
            !has_ptx || analysis.awaits_hints || !analysis.awaits_jobs
        })
    }

    fn analysis_when(
        &self,
        is_settled: fn(&Arc<Analysis>) -> bool,
    ) -> impl Future<Output = Option<Arc<Analysis>>> + use<> {
        let current = self.analysis();
        let deadline = tokio::time::Instant::now() + HINT_PATIENCE;
        let mut output = self.output.clone();
        async move {
            current.await?;
            let settled = output.wait_for(|analysis| analysis.as_ref().is_some_and(is_settled));
            drop(tokio::time::timeout_at(deadline, settled).await);
            output.borrow().clone()
        }
    }
}
