//! The `kernelLens/` requests behind the plugins' commands. docs/editors.md describes them.

use serde::Deserialize;
use serde_json::{Value, json};
use tower_lsp_server::jsonrpc::Result;
use tower_lsp_server::ls_types::{Range, TextDocumentIdentifier, TextDocumentPositionParams};

use super::{answer, current, not_open, refusal};
use crate::analysis::assembly::markers::MarkerStyle;
use crate::ide;
use crate::lsp::convert::Converter;
use crate::lsp::document::Analysis;
use crate::lsp::workspace::Workspace;
use crate::source::Line;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(in crate::lsp) struct DocumentParams {
    pub text_document: TextDocumentIdentifier,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(in crate::lsp) struct MarkerParams {
    text_document: TextDocumentIdentifier,
    range: Range,
    style: MarkerChoice,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum MarkerChoice {
    Bytes,
    Osaca,
    LlvmMca,
    None,
}

pub(in crate::lsp) async fn isa(
    workspace: &Workspace,
    place: TextDocumentPositionParams,
) -> Result<String> {
    let document = workspace.document(&place.text_document.uri);
    if let Some(disassembled) = document.map(|it| it.disassembled_analysis()) {
        disassembled.await;
    }
    command(workspace, &place.text_document, move |analysis, _| {
        ide::isa(
            &analysis.snapshot,
            &analysis.report,
            Line::from_index(place.position.line),
        )
    })
    .await
}

pub(in crate::lsp) async fn markers(
    workspace: &Workspace,
    parameters: MarkerParams,
) -> Result<Value> {
    let MarkerParams { range, style, .. } = parameters;
    let document = &parameters.text_document;
    command(workspace, document, move |analysis, converter| {
        let (snapshot, report) = (&analysis.snapshot, &analysis.report);
        let range = converter.our_range(range);
        let insert = |style| ide::markers::insert(snapshot, report, range, style);
        let marked = match style {
            MarkerChoice::Bytes => insert(MarkerStyle::Bytes),
            MarkerChoice::Osaca => insert(MarkerStyle::Osaca),
            MarkerChoice::LlvmMca => insert(MarkerStyle::LlvmMca),
            MarkerChoice::None => ide::markers::remove(snapshot, report, range.start.line),
        }?;
        Ok(json!({ "edit": converter.edit(marked.edits), "warning": marked.warning }))
    })
    .await
}

pub(in crate::lsp) async fn report(
    workspace: &Workspace,
    place: TextDocumentPositionParams,
) -> Result<Value> {
    command(workspace, &place.text_document, move |analysis, _| {
        Ok(json!(ide::panel(
            &analysis.snapshot,
            &analysis.report,
            Line::from_index(place.position.line)
        )))
    })
    .await
}

pub(in crate::lsp) async fn targets(
    workspace: &Workspace,
    parameters: DocumentParams,
) -> Result<Value> {
    command(workspace, &parameters.text_document, |analysis, _| {
        Ok(json!(ide::targets(&analysis.snapshot, &analysis.report)))
    })
    .await
}

async fn command<T: Send + 'static>(
    workspace: &Workspace,
    document: &TextDocumentIdentifier,
    work: impl FnOnce(&Analysis, &Converter) -> std::result::Result<T, String> + Send + 'static,
) -> Result<T> {
    let analysis = current(workspace, &document.uri).await;
    let answer = answer(workspace, analysis, work).await?;
    answer.ok_or_else(not_open)?.map_err(refusal)
}
