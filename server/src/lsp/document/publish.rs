//! Sends a document's diagnostics, and its status to our plugins.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use tokio::sync::watch;
use tower_lsp_server::ls_types::notification::Notification;
use tower_lsp_server::ls_types::{Diagnostic, Uri};

use super::analysis::Analysis;
use super::input::Input;
use super::shared::Shared;
use crate::analysis::wording;
use crate::lsp::capabilities::Capabilities;
use crate::source::Remedy;

/// Diagnostics wait for this much quiet: a long list must not stand in front of the hints.
const QUIET: Duration = Duration::from_millis(30);

/// The `kernelLens/status` notification.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Status {
    uri: Uri,
    targets: Vec<String>,
    busy: bool,
    /// What is missing, when `doctor --install` can get it.
    missing_toolchain: Option<String>,
    wrong_tool: Option<WrongTool>,
    includes: Vec<String>,
    /// It changes with the text and with all else that the figures depend on, so that a plugin
    /// knows when to refresh its views.
    revision: u64,
}

/// A setting under `tools` that names no such tool.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct WrongTool {
    setting: String,
    message: String,
}

impl Notification for Status {
    type Params = Status;
    const METHOD: &'static str = "kernelLens/status";
}

impl Status {
    fn of(analysis: &Analysis) -> Status {
        let report = &analysis.report;
        let missing = (report.findings.iter()).find(|it| it.remedy() == Some(Remedy::Install));
        let text = |path: &PathBuf| path.to_string_lossy().into_owned();
        let wrong_tool = report
            .findings
            .iter()
            .find_map(|finding| match finding.remedy()? {
                Remedy::ToolSetting(name) => Some(WrongTool {
                    setting: format!("tools.{name}"),
                    message: wording::diagnostic(finding).message,
                }),
                Remedy::Install => None,
            });
        Status {
            wrong_tool,
            revision: analysis.revision,
            uri: analysis.uri.clone(),
            targets: report.targets.clone(),
            busy: analysis.awaits_hints,
            missing_toolchain: missing.map(|finding| wording::diagnostic(finding).message),
            includes: report.includes.iter().map(text).collect(),
        }
    }
}

/// Ends when the document's worker does.
pub(super) async fn run(
    shared: Arc<Shared>,
    uri: Uri,
    inputs: watch::Receiver<Input>,
    mut analyses: watch::Receiver<Option<Arc<Analysis>>>,
) {
    let editor = shared.editor();
    let mut sent = Vec::new();
    let mut settled_version = None;
    let mut sent_status = None;
    while let Some(analysis) = after_quiet(&mut analyses).await {
        let status = Status::of(&analysis);
        if editor.capabilities.is_plugin && sent_status.as_ref() != Some(&status) {
            sent_status = Some(status.clone());
            editor.client.send_notification::<Status>(status).await;
        }
        let problems = &analysis.snapshot.problems;
        shared.config_marks.update(editor, &uri, problems).await;
        let version = Some(analysis.version);
        // An unchanged list goes out once for each version, when its jobs have confirmed it.
        let confirms = !analysis.awaits_jobs && settled_version != version;
        let diagnostics = convert(analysis, editor.capabilities).await;
        // Closed meanwhile: if it was opened again, these would replace newer ones.
        if inputs.has_changed().is_err() {
            break;
        }
        if confirms {
            settled_version = version;
        }
        if confirms || diagnostics != sent {
            sent.clone_from(&diagnostics);
            (editor
                .client
                .publish_diagnostics(uri.clone(), diagnostics, version))
            .await;
        }
    }
    if !shared.is_open(&uri) && !shared.is_shut_down() {
        shared.config_marks.update(editor, &uri, &[]).await;
        (editor.client.publish_diagnostics(uri, Vec::new(), None)).await;
    }
}

async fn after_quiet(
    analyses: &mut watch::Receiver<Option<Arc<Analysis>>>,
) -> Option<Arc<Analysis>> {
    analyses.changed().await.ok()?;
    while let Ok(changed) = tokio::time::timeout(QUIET, analyses.changed()).await {
        changed.ok()?;
    }
    analyses.borrow_and_update().clone()
}

async fn convert(analysis: Arc<Analysis>, capabilities: Capabilities) -> Vec<Diagnostic> {
    let converted = tokio::task::spawn_blocking(move || {
        let converter = analysis.converter(capabilities);
        let diagnostics = analysis.report.diagnostics();
        diagnostics
            .iter()
            .map(|it| converter.diagnostic(it))
            .collect()
    });
    converted.await.unwrap_or_default()
}
