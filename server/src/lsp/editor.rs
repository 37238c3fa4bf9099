//! The editor at the other end: what the server sends it unasked.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use tokio::sync::{Notify, oneshot};
use tokio::time::{sleep, timeout};
use tower_lsp_server::Client;
use tower_lsp_server::ls_types::{ProgressToken, Registration};

use super::capabilities::Capabilities;
use super::settings::SECTION;

/// Shorter work shows no progress, which would only flicker.
const PROGRESS_DELAY: Duration = Duration::from_millis(150);

/// How long an unanswered refresh holds back the next.
const REFRESH_PATIENCE: Duration = Duration::from_millis(500);

/// A file of any name may be included.
const WATCHED: [&str; 1] = ["**/*"];

pub(super) struct Editor {
    pub client: Client,
    pub capabilities: Capabilities,
    hints_changed: Arc<Notify>,
    progress_count: AtomicU64,
}

/// Shown in the editor until it is dropped.
pub(super) struct Progress {
    _ends_when_dropped: oneshot::Sender<()>,
}

impl Editor {
    pub fn new(client: Client, capabilities: Capabilities) -> Editor {
        let hints_changed = Arc::new(Notify::new());
        if capabilities.refreshes_hints {
            tokio::spawn(send_refreshes(client.clone(), hints_changed.clone()));
        }
        Editor {
            client,
            capabilities,
            hints_changed,
            progress_count: AtomicU64::new(0),
        }
    }

    /// Hints changed for a reason that the editor cannot know of. Calls close together send once.
    pub fn refresh_hints(&self) {
        self.hints_changed.notify_one();
    }

    pub fn watch_files(&self) {
        if !self.capabilities.watches_files {
            return;
        }
        let watchers = WATCHED.map(|glob| serde_json::json!({ "globPattern": glob }));
        let options = serde_json::json!({ "watchers": watchers });
        self.register("includes", "workspace/didChangeWatchedFiles", options);
    }

    /// An editor that is asked for its settings need not announce their changes unless we register.
    /// Our plugins announce them anyway.
    pub fn watch_settings(&self) {
        if self.capabilities.watches_settings && !self.capabilities.is_plugin {
            let options = serde_json::json!({ "section": SECTION });
            self.register("settings", "workspace/didChangeConfiguration", options);
        }
    }

    fn register(&self, id: &str, method: &str, options: serde_json::Value) {
        let registration = Registration {
            id: id.into(),
            method: method.into(),
            register_options: Some(options),
        };
        let client = self.client.clone();
        tokio::spawn(async move { client.register_capability(vec![registration]).await });
    }

    pub fn progress(&self, title: String, file_name: String) -> Progress {
        let (_ends_when_dropped, ended) = oneshot::channel();
        if self.capabilities.shows_progress {
            let number = self.progress_count.fetch_add(1, Ordering::Relaxed);
            let token = ProgressToken::String(format!("kernel-lens/{number}"));
            let client = self.client.clone();
            tokio::spawn(show_progress(client, token, title, file_name, ended));
        }
        Progress { _ends_when_dropped }
    }
}

/// In a task of its own, as `exit` would wait for a handler whose refresh is unanswered.
async fn send_refreshes(client: Client, hints_changed: Arc<Notify>) {
    loop {
        hints_changed.notified().await;
        let _ = timeout(REFRESH_PATIENCE, client.inlay_hint_refresh()).await;
    }
}

async fn show_progress(
    client: Client,
    token: ProgressToken,
    title: String,
    file_name: String,
    mut ended: oneshot::Receiver<()>,
) {
    let created = async {
        sleep(PROGRESS_DELAY).await;
        client.create_work_done_progress(token.clone()).await
    };
    tokio::select! {
        Ok(()) = created => {}
        _ = &mut ended => return,
    }
    let progress = client.progress(token, title).with_message(file_name);
    let shown = progress.begin().await;
    let _ = ended.await;
    shown.finish().await;
}
