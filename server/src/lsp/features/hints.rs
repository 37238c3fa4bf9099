//! Inlay hints.

use serde::Deserialize;
use tokio::sync::Semaphore;
use tower_lsp_server::jsonrpc::Result;
use tower_lsp_server::ls_types::{
    InlayHint, InlayHintKind, InlayHintParams, InlayHintTooltip, TextDocumentIdentifier,
};

use super::{answer, current, hover};
use crate::ide;
use crate::lsp::workspace::Workspace;
use crate::source::{Line, Position};

/// Each excerpt holds a copy of its text until it is answered from, so they take turns.
static EXCERPTS: Semaphore = Semaphore::const_new(2);

pub(in crate::lsp) async fn list(
    workspace: &Workspace,
    parameters: InlayHintParams,
) -> Result<Option<Vec<InlayHint>>> {
    let (uri, range) = (&parameters.text_document.uri, parameters.range);
    let editor = &workspace.editor().capabilities;
    let lines = Line::from_index(range.start.line)..=Line::from_index(range.end.line);
    let turn = EXCERPTS.acquire().await;
    let excerpt = match workspace.document(uri) {
        Some(document) => document.excerpt(lines.clone()).await,
        None => None,
    };
    let _turn = excerpt.is_some().then_some(turn);
    let analysis = if excerpt.is_some() {
        excerpt
    } else if editor.refreshes_hints {
        current(workspace, uri).await
    } else if let Some(settled) = workspace.document(uri).map(|it| it.settled_analysis()) {
        settled.await
    } else {
        None
    };
    let data = (editor.resolves_hints).then(|| serde_json::json!(parameters.text_document));
    answer(workspace, analysis, move |analysis, converter| {
        let convert = |hint: ide::Hint| {
            Some(InlayHint {
                position: match hint.column {
                    Some(column) => converter.position(Position {
                        line: hint.line,
                        column,
                    }),
                    None => converter.line_end(hint.line)?,
                },
                label: hint.label.into(),
                // The protocol has only two kinds, and editors can colour them apart.
                kind: hint.is_headline.then_some(InlayHintKind::TYPE),
                text_edits: None,
                tooltip: None,
                padding_left: Some(true),
                padding_right: hint.column.map(|_| true),
                data: data.clone(),
            })
        };
        let hints = ide::hints(&analysis.snapshot, &analysis.report, &lines);
        hints.into_iter().filter_map(convert).collect()
    })
    .await
}

/// Pointing at a hint shows its line's hover.
pub(in crate::lsp) async fn resolve(
    workspace: &Workspace,
    mut hint: InlayHint,
) -> Result<InlayHint> {
    if let Some(Ok(document)) = hint.data.as_ref().map(TextDocumentIdentifier::deserialize) {
        let hover = hover::markup(workspace, &document.uri, hint.position).await?;
        hint.tooltip = hover.map(|(markup, _)| InlayHintTooltip::MarkupContent(markup));
    }
    Ok(hint)
}
