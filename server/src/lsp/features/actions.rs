//! Code actions. An editor that takes no action literals gets commands, and then the edit itself.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tower_lsp_server::jsonrpc::{Error, Result};
use tower_lsp_server::ls_types::{
    CodeAction, CodeActionKind, CodeActionOrCommand, CodeActionParams, CodeActionResponse, Command,
    Uri, WorkspaceEdit,
};

use super::{answer, current, not_open, refusal, sweep};
use crate::ide;
use crate::lsp::workspace::Workspace;

pub(in crate::lsp) const KIND: CodeActionKind = CodeActionKind::REFACTOR_REWRITE;
pub(in crate::lsp) const COMMAND: &str = "kernel-lens.edit";

/// The argument of [`COMMAND`].
#[derive(Serialize, Deserialize)]
struct OfferedEdit {
    uri: Uri,
    /// The version of the document that the edit fits.
    version: i32,
    edit: WorkspaceEdit,
}

pub(in crate::lsp) async fn list(
    workspace: &Workspace,
    parameters: CodeActionParams,
) -> Result<Option<CodeActionResponse>> {
    let is_ours = |kind: &CodeActionKind| {
        [CodeActionKind::EMPTY, CodeActionKind::REFACTOR, KIND].contains(kind)
    };
    if (parameters.context.only.as_ref()).is_some_and(|kinds| !kinds.iter().any(is_ours)) {
        return Ok(Some(Vec::new()));
    }
    let editor = workspace.editor().capabilities;
    let analysis = current(workspace, &parameters.text_document.uri).await;
    answer(workspace, analysis, move |analysis, converter| {
        let range = converter.our_range(parameters.range);
        let edits = ide::actions(&analysis.snapshot, &analysis.report, range).into_iter();
        let edits = edits.map(|action| (action.title, converter.edit(action.edits)));
        let sweeps = sweep::command(analysis, range.start.line).into_iter();
        if editor.takes_action_literals {
            let edits = edits.map(|(title, edit)| literal(title, Some(edit), None));
            let sweeps = sweeps.map(|command| literal(command.title.clone(), None, Some(command)));
            return edits.chain(sweeps).collect();
        }
        let command = |(title, edit)| {
            let (uri, version) = (analysis.uri.clone(), analysis.version);
            let argument = json!(OfferedEdit { uri, version, edit });
            Command::new(title, COMMAND.into(), Some(vec![argument]))
        };
        let edits = edits.filter(|_| editor.applies_edits).map(command);
        edits.chain(sweeps).map(Into::into).collect()
    })
    .await
}

fn literal(
    title: String,
    edit: Option<WorkspaceEdit>,
    command: Option<Command>,
) -> CodeActionOrCommand {
    CodeActionOrCommand::CodeAction(CodeAction {
        title,
        kind: Some(KIND),
        edit,
        command,
        ..CodeAction::default()
    })
}

/// Has the editor make the edit of a command that `list` offered.
pub(in crate::lsp) async fn apply(workspace: &Workspace, arguments: &[Value]) -> Result<()> {
    let Some(Ok(offered)) = arguments.first().map(OfferedEdit::deserialize) else {
        return Err(Error::invalid_params(format!(
            "{COMMAND} takes the argument of a code action"
        )));
    };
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
