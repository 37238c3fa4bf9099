//! Hovers.

use tower_lsp_server::jsonrpc::Result;
use tower_lsp_server::ls_types::{
    Hover, HoverContents, MarkupContent, MarkupKind, Position, Range, Uri,
};

use super::{answer, current};
use crate::ide;
use crate::lsp::plain_text;
use crate::lsp::workspace::Workspace;

pub(in crate::lsp) async fn at(
    workspace: &Workspace,
    uri: &Uri,
    position: Position,
) -> Result<Option<Hover>> {
    let hover = markup(workspace, uri, position).await?;
    Ok(hover.map(|(markup, range)| Hover {
        contents: HoverContents::Markup(markup),
        range: Some(range),
    }))
}

pub(super) async fn markup(
    workspace: &Workspace,
    uri: &Uri,
    position: Position,
) -> Result<Option<(MarkupContent, Range)>> {
    let analysis = current(workspace, uri).await;
    let shows_markdown = workspace.editor().capabilities.shows_markdown;
    let hover = answer(workspace, analysis, move |analysis, converter| {
        let position = converter.our_position(position);
        let hover = ide::hover(&analysis.snapshot, &analysis.report, position)?;
        let (kind, value) = if shows_markdown {
            (MarkupKind::Markdown, hover.markdown)
        } else {
            (
                MarkupKind::PlainText,
                plain_text::of_markdown(&hover.markdown),
            )
        };
        Some((MarkupContent { kind, value }, converter.range(hover.range)))
    });
    Ok(hover.await?.flatten())
}
