//! Requests, answered from a document's analysis: a file for each kind.

pub(super) mod actions;
pub(super) mod commands;
mod edits;
pub(super) mod hints;
pub(super) mod hover;
pub(super) mod profile;
pub(super) mod sweep;
pub(super) mod symbols;
pub(super) mod text_files;
pub(super) mod time;
pub(super) mod tuning;

use std::sync::Arc;

use tokio::sync::Semaphore;
use tower_lsp_server::jsonrpc::{Error, ErrorCode, Result};
use tower_lsp_server::ls_types::Uri;
use tower_lsp_server::ls_types::error_codes::REQUEST_FAILED;

use super::convert::Converter;
use super::document::Analysis;
use super::workspace::Workspace;

/// An answer keeps its permit until it is handed on. So while the editor reads nothing, only a few
/// of the waiting requests have an answer that takes memory.
static ANSWERS: Semaphore = Semaphore::const_new(16);

/// `None` for a document that is not open.
async fn current(workspace: &Workspace, uri: &Uri) -> Option<Arc<Analysis>> {
    let analysis = workspace.document(uri)?.analysis();
    analysis.await
}

/// Runs a feature off the protocol's thread, where a panic costs this request alone.
async fn answer<T: Send + 'static>(
    workspace: &Workspace,
    analysis: Option<Arc<Analysis>>,
    feature: impl FnOnce(&Analysis, &Converter) -> T + Send + 'static,
) -> Result<Option<T>> {
    let Some(analysis) = analysis else {
        return Ok(None);
    };
    let capabilities = workspace.editor().capabilities;
    let permit = ANSWERS.acquire().await;
    let work = move || {
        (
            feature(&analysis, &analysis.converter(capabilities)),
            permit,
        )
    };
    match tokio::task::spawn_blocking(work).await {
        Ok((answer, _permit)) => Ok(Some(answer)),
        Err(_) => Err(Error::internal_error()),
    }
}

/// An error whose message editors show to the user.
fn refusal(message: impl Into<String>) -> Error {
    Error {
        code: ErrorCode::ServerError(REQUEST_FAILED),
        message: message.into().into(),
        data: None,
    }
}

fn not_open() -> Error {
    refusal("This file is not open in kernel-lens.")
}
