//! Having the editor make an edit, unless the document has changed since.

use serde::{Deserialize, Serialize};
use tower_lsp_server::jsonrpc::Result;
use tower_lsp_server::ls_types::{Uri, WorkspaceEdit};

use super::{current, not_open, refusal};
use crate::lsp::workspace::Workspace;

#[derive(Serialize, Deserialize)]
pub(super) struct OfferedEdit {
    pub uri: Uri,
    /// The version of the document that the edit fits.
    pub version: i32,
    pub edit: WorkspaceEdit,
}

pub(super) async fn apply_offered(workspace: &Workspace, offered: OfferedEdit) -> Result<()> {
    let analysis = current(workspace, &offered.uri)
        .await
        .ok_or_else(not_open)?;
    if analysis.version != offered.version {
        return Err(refusal(
            "The file has changed since this action was offered. Choose it again.",
        ));
    }
    let answer = workspace.editor().client.apply_edit(offered.edit).await?;
    if answer.applied {
        return Ok(());
    }
    let reason = answer.failure_reason.map(|reason| format!(": {reason}"));
    Err(refusal(format!(
        "The editor did not make the edit{}.",
        reason.unwrap_or_default()
    )))
}
