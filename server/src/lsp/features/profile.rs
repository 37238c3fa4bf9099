//! The request `kernelLens/hottest`.

use serde_json::{Value, json};
use tower_lsp_server::jsonrpc::Result;
use tower_lsp_server::ls_types::Uri;

use super::commands::DocumentParams;
use super::{answer, not_open, refusal};
use crate::ide;
use crate::lsp::workspace::Workspace;

pub(in crate::lsp) async fn hottest(
    workspace: &Workspace,
    parameters: DocumentParams,
) -> Result<Value> {
    // A profile that was just named may still be being read.
    let document = workspace.document(&parameters.text_document.uri);
    let analysis = document
        .map(|it| it.settled_analysis())
        .ok_or_else(not_open)?
        .await;
    let listed = answer(workspace, analysis, |analysis, converter| {
        let lines = ide::hottest(&analysis.snapshot, &analysis.report)?.into_iter();
        let entries = lines.filter_map(|hot| {
            let uri = match hot.path == analysis.snapshot.path {
                true => converter.uri().clone(),
                false => Uri::from_file_path(&hot.path)?,
            };
            let (line, share, summary, text) = (hot.line.index(), hot.share, hot.summary, hot.text);
            Some(json!({ "uri": uri, "line": line, "share": share, "summary": summary, "text": text }))
        });
        Ok::<Value, String>(entries.collect())
    });
    listed.await?.ok_or_else(not_open)?.map_err(refusal)
}
